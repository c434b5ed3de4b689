"""Checkpoints that were trained from one start can be averaged."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hasoc_infer import Classifier, HasocError
from hasoc_infer.model.checkpoint import Checkpoint
from tests.toy import toy_rows, train_command, write_rows
from training.export.average import mean_model
from training.model import Model


def weights(model):
    return torch.cat([p.detach().flatten() for p in model.ensemble.parameters()])


def test_the_network_and_the_ngrams_are_both_averaged(tiny_checkpoint):
    first, second = (Model.of(Checkpoint.open(tiny_checkpoint)) for _ in range(2))
    before = weights(first)
    with torch.no_grad():
        for parameter in second.ensemble.parameters():
            parameter += 2
    second = replace(second, ngrams=replace(second.ngrams, weights=second.ngrams.weights + 2))
    mean = mean_model([first, second])
    torch.testing.assert_close(weights(mean), before + 1)
    np.testing.assert_allclose(mean.ngrams.weights, first.ngrams.weights + 1, atol=1e-5)


def test_unrelated_checkpoints_are_refused(tiny_checkpoint):
    tiny = Model.of(Checkpoint.open(tiny_checkpoint))
    of_other_texts = replace(tiny, ngrams=replace(tiny.ngrams, rarity=tiny.ngrams.rarity + 1))
    for other in (of_other_texts, replace(tiny, ngrams=None), Model.of(Checkpoint.open())):
        with pytest.raises(HasocError, match="continue the same one"):
            mean_model([tiny, other])


def test_export_averages_a_checkpoint_with_its_continuation(tiny_checkpoint, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", toy_rows(400, seed=1))
    continued, out = tmp_path / "continued", tmp_path / "mean"
    train_command("fit", rows, "--encoder", tiny_checkpoint, "--epochs", 1, "--out", continued)
    command = ["export", tiny_checkpoint, continued, "--out", out]
    assert "needs --validation" in train_command(*command, status=2).stderr
    train_command(*command, "--validation", rows)

    heads = [
        next(Model.of(Checkpoint.open(folder)).ensemble.networks[0].gate.parameters())
        for folder in (tiny_checkpoint, continued, out)
    ]
    assert not torch.allclose(heads[0], heads[1])
    torch.testing.assert_close(heads[2], (heads[0] + heads[1]) / 2)
    unseen = toy_rows(50, seed=2)
    labels = [p.label for p in Classifier.load(out).classify([row["text"] for row in unseen])]
    assert np.mean(np.array(labels) == [row["task1"] for row in unseen]) > 0.9
