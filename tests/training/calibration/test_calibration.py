import math

import numpy as np
import pytest

from hasoc_infer.scoring.scores import sigmoid
from hasoc_infer.text.inputs import Input
from training.calibration.calibrate import calibrate
from training.data.examples import Example
from training.evaluation.gate import judge_gate
from training.learning.ngram_fit import blank_ngrams, fit_ngrams, ngram_logits

DEPTHS = [0, 4, 12]


def simulated(count, seed, noise=(2, 1, 0)):
    """Each exit sees the true log-odds through less noise, and is twice too sure of itself."""
    dice = np.random.default_rng(seed)
    truth = dice.normal(-1, 3, count)
    is_hof = dice.random(count) < sigmoid(truth)
    logits = np.zeros((count, len(DEPTHS), 4))
    logits[:, :, 0] = 2 * (truth[:, None] + dice.normal(0, noise, (count, len(DEPTHS))))
    return [Example("", "en", "HOF" if hof else "NOT") for hof in is_hof], logits, is_hof


def calibrated(examples, logits):
    return calibrate(examples, logits, np.zeros(len(logits), bool), DEPTHS)


def replay(calibration, logits, caution=1):
    return calibration.replay(logits, np.zeros(len(logits), bool), caution)


def test_on_unseen_rows_the_cascade_is_calibrated_short_and_hardly_worse():
    calibration = calibrated(*simulated(3000, 0)[:2])
    _, logits, is_hof = simulated(20_000, 1)
    (scores, stops), (in_full, _) = (replay(calibration, logits, c) for c in (1, math.inf))
    early, full = (((s[:, 0] >= calibration.threshold) == is_hof).mean() for s in (scores, in_full))
    assert judge_gate(is_hof, scores[:, 0], 0.5).calibration_error < 0.03
    assert np.take(DEPTHS, stops).mean() < 6
    assert early == pytest.approx(full, abs=0.007)


def test_a_smaller_exit_loss_takes_more_layers_and_changes_fewer_labels():
    examples, logits, _ = simulated(3000, 0)
    _, unseen, _ = simulated(20_000, 1)
    layers, changed = [], []
    for exit_loss in (1, 0.3, 0.05):
        calibration = calibrate(examples, logits, np.zeros(3000, bool), DEPTHS, exit_loss)
        (scores, stops), (in_full, _) = (replay(calibration, unseen, c) for c in (1, math.inf))
        early, full = (s[:, 0] >= calibration.threshold for s in (scores, in_full))
        layers.append(np.take(DEPTHS, stops).mean())
        changed.append((early != full).mean())
    assert layers[0] < layers[1] < layers[2]
    assert changed[0] > changed[1] > changed[2]


def test_no_text_stops_at_an_exit_that_knows_nothing():
    examples, logits, _ = simulated(3000, 0, noise=(1000, 0.5, 0))
    assert (replay(calibrated(examples, logits), logits)[1] == 0).mean() < 0.01


def test_a_text_that_swears_stops_once_its_category_is_sure():
    examples, logits, _ = simulated(3000, 0)
    swears = np.arange(3000) < 600
    # The first exits cannot tell the second group's category from the third's.
    logits[:600], logits[200:600, :2], logits[400:600, 2] = [9, 0, 0, 9], [9, 0, 0, 0], [9, 0, 9, 0]
    examples[:600] = [Example("", "en", "HOF", "PRFN" if n < 400 else "OFFN") for n in range(600)]
    _, taken = calibrate(examples, logits, swears, DEPTHS).replay(logits, swears)
    assert (set(taken[:200]), set(taken[200:600])) == ({0}, {2})


def test_a_few_rows_calibrate_nothing(caplog):
    examples, logits, _ = simulated(50, 0)
    scores, stops = replay(calibrated(examples, logits), logits)
    assert scores[:, 0] == pytest.approx(sigmoid(logits[:, -1, 0]))
    assert set(stops) == {2}
    assert "no text leaves early" in caplog.text


def test_ngrams_that_are_continued_keep_what_they_knew():
    clown, lovely, vermin, sunny = (
        Input(w, (), ()) for w in ("clown", "lovely", "vermin", "sunny")
    )
    targets = np.array([[1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0]] * 20, np.float32)
    first = fit_ngrams(blank_ngrams([clown, lovely], 4), [clown, lovely] * 20, targets)
    second = fit_ngrams(first, [vermin, sunny] * 20, targets)
    logits = ngram_logits(second, [clown, vermin, lovely, sunny])
    assert (logits[:, 0] > 0).tolist() == [True, True, False, False]
    assert logits[0, 1:].argmax() == 1
