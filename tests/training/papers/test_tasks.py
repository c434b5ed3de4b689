"""What makes the two-stage network a model of one task, and keeps an ensemble sound."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from rich.progress import Progress
from torch.nn.functional import cross_entropy, logsigmoid

from hasoc_infer.prediction import CATEGORIES
from tests.toy import toy_rows
from training import fit
from training.data.examples import Example
from training.learning.loss import TwoStageLoss
from training.recipe import Recipe
from training.runtime import Runtime
from training.tasks import judged, labelled_for

CONTRADICTING = [Example("", "en", "NOT", "HATE"), Example("", "en", "HOF", "NONE")]
ROWS = [*CONTRADICTING, Example("", "en", "HOF", "OFFN"), Example("", "en", "HOF", "PRFN")]


def loss_of(logits, **settings):
    recipe = Recipe(balance=None, **settings)
    rows = [labelled_for(recipe.task, row) for row in ROWS]
    return TwoStageLoss(rows, recipe, torch.device("cpu"))(logits[:, None], [0, 1, 2, 3])


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_task_b_has_the_loss_of_a_four_way_classifier(smoothing):
    logits = torch.randn(4, 4, generator=torch.manual_seed(0))
    gate, shares = logits[:, :1], logits[:, 1:].log_softmax(1)
    four_way = torch.cat([logsigmoid(gate) + shares, logsigmoid(-gate)], 1)
    truths = torch.tensor([CATEGORIES.index(row.task2) for row in ROWS])
    expected = cross_entropy(four_way, truths, label_smoothing=smoothing)
    assert loss_of(logits, task="B", label_smoothing=smoothing) == pytest.approx(expected.item())


def test_task_a_learns_nothing_of_the_categories():
    logits = torch.zeros(4, 4, requires_grad=True)
    loss_of(logits, task="A").backward()
    assert logits.grad[:, 0].sign().tolist() == [1, -1, -1, -1]
    assert not logits.grad[:, 1:].any()


def test_task_b_takes_the_likeliest_of_four_classes_and_not_the_gates_word():
    chances = np.array(
        [[0.6, 0.9, 0.05, 0.05], [0.6, 0.4, 0.3, 0.3], [0.9, 0, 1, 0], [0.9, 0, 0, 1]]
    )
    (alone,) = judged("B", ROWS, chances).values()
    assert alone["en"].macro_f1 == 100
    assert judged(None, ROWS, chances)["B"]["en"].macro_f1 < 100


def test_a_fold_that_collapsed_is_left_out(tiny_encoder, monkeypatch):
    train = fit._train

    def second_collapses(runtime, recipe, start, fold, *rows):
        member = train(runtime, recipe, start, fold, *rows)
        return replace(member, logits=member.logits * 0) if fold == 1 else member

    monkeypatch.setattr(fit, "_train", second_collapses)
    rows = [Example(r["text"], r["lang"], r["task1"], r["task2"]) for r in toy_rows(450)]
    recipe = Recipe(encoder=str(tiny_encoder), folds=3, epochs=6, batch_size=16, calibrate=False)
    fitted = fit.fit(Runtime(Progress(disable=True)), recipe, rows)
    assert len(fitted.model.ensemble.networks) == 2
    assert len(fitted.rows) == pytest.approx(300, abs=5)
