import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_infer import Classifier, HasocError
from hasoc_infer.scoring.ngrams import buckets_of
from training.data.examples import DataReader
from worker.commands.demo import SAMPLE

TEXTS = list(DataReader().texts(SAMPLE))


def run(bundled, **options):
    classifier = Classifier(bundled.checkpoint, bundled.engine, **options)
    return classifier.classify(TEXTS), classifier.mean_layers


def test_caution_sets_the_depth_and_the_default_keeps_the_labels(bundled):
    (_, rash), (usual, depth), (full, deepest) = (run(bundled, caution=c) for c in (0, 1, math.inf))
    assert 0 == rash < depth < deepest == bundled.checkpoint.manifest.depths[-1]
    assert np.mean([a.label == b.label for a, b in zip(usual, full, strict=True)]) >= 0.95


def test_a_score_does_not_depend_on_the_threshold(bundled):
    (low, _), (high, _) = (run(bundled, threshold=threshold) for threshold in (0, 0.9))
    assert [p.hof_score for p in low] == [p.hof_score for p in high]
    assert all(sum(p.category_scores.values()) > 0.99 for p in low if "no_text" not in p.flags)


@pytest.mark.parametrize("caution", [-1, math.nan])
def test_a_senseless_caution_is_refused(bundled, caution):
    with pytest.raises(HasocError, match="0 or more"):
        run(bundled, caution=caution)


@given(st.lists(st.text(max_size=12), min_size=1, max_size=5))
def test_the_ngrams_of_a_text_do_not_depend_on_its_neighbours(texts):
    buckets, starts = buckets_of(texts)
    together = [own.tolist() for own in np.split(buckets, starts[1:-1])]
    assert together == [buckets_of([text])[0].tolist() for text in texts]
    assert all(together)
