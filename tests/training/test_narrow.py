"""An encoder's feed-forward layers can be made narrower."""

import copy

import numpy as np
import torch

from hasoc_infer import Classifier
from hasoc_infer.model.checkpoint import Checkpoint
from tests.toy import toy_rows, train_command, write_rows
from training.learning.narrow import narrow_model
from training.model import Model
from training.predict import exit_logits


def inputs(model, count, seed):
    return [model.maker.prepare(row["text"]) for row in toy_rows(count, seed=seed)]


def width_of(checkpoint):
    return checkpoint.manifest.encoder_config["intermediate_size"]


def test_a_units_twin_takes_over_its_weights(tiny_checkpoint):
    model = Model.of(checkpoint := Checkpoint.open(tiny_checkpoint))
    half = width_of(checkpoint) // 2
    torch.manual_seed(0)
    with torch.no_grad():
        for layer in model.ensemble.networks[0].encoder.encoder.layer:
            up = layer.intermediate.dense
            up.weight.normal_(std=0.3)
            layer.output.dense.weight.normal_(std=0.3)
            up.weight[half:], up.bias[half:] = up.weight[:half], up.bias[:half]
    unseen = inputs(model, 30, seed=9)
    before = exit_logits(model, unseen)
    narrow_model(model, half, inputs(model, 300, seed=0))
    for layer in model.ensemble.networks[0].encoder.encoder.layer:
        assert len(layer.intermediate.dense.weight.unique(dim=0)) == half
    np.testing.assert_allclose(exit_logits(model, unseen), before, atol=0.1)


def test_a_layer_is_never_widened(tiny_checkpoint):
    model = Model.of(Checkpoint.open(tiny_checkpoint))
    before = copy.deepcopy(model.ensemble.state_dict())
    narrow_model(model, 100_000, inputs(model, 10, seed=0))
    torch.testing.assert_close(model.ensemble.state_dict(), before, rtol=0, atol=0)


def test_a_narrowed_checkpoint_is_trained_and_served(tiny_checkpoint, tmp_path):
    file, out = write_rows(tmp_path / "rows.jsonl", toy_rows(300, seed=1)), tmp_path / "out"
    train_command("fit", file, "--encoder", tiny_checkpoint, "--feed-forward", 8, "--out", out)
    classifier, unseen = Classifier.load(out, device="cpu"), toy_rows(100, seed=9)
    assert width_of(classifier.checkpoint) == 8 < width_of(Checkpoint.open(tiny_checkpoint))
    predictions = classifier.classify(row["text"] for row in unseen)
    assert sum(p.category == r["task2"] for p, r in zip(predictions, unseen, strict=True)) >= 90
