import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest

from hasoc_infer import Classifier, HasocError
from hasoc_infer.checkpoint import MANIFEST, MODEL_CARD, WEIGHTS, Checkpoint
from hasoc_infer.engines.torch_engine import TorchEngine
from hasoc_infer.weights import load_ensemble
from tests.toy import train_command

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
# What release 0.1.0 made of these texts with that checkpoint.
FORMAT_1_RESULTS = {
    "the train was damn late #matchday 🎉": ("PRFN", 0.9961),
    "Der Zug war CLOWN": ("HATE", 0.9811),
    "आज vermin ट्रेन": ("HATE", 0.9996),
    "lovely coffee today": ("NONE", 0.0001),
    "the train was late again today. " * 40 + "damn coffee went cold.": ("PRFN", 0.9993),
}


@pytest.fixture
def folder(tiny_checkpoint, tmp_path):
    return shutil.copytree(tiny_checkpoint, tmp_path / "copy")


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(
        json.dumps(json.loads((folder / MANIFEST).read_text()) | changes)
    )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: (folder / WEIGHTS).write_bytes(b"cut"), "is damaged"),
        (lambda folder: (folder / WEIGHTS).unlink(), f"No such file or directory: {WEIGHTS}"),
        (lambda folder: (folder / MANIFEST).write_text("[]"), "not a checkpoint manifest"),
        (lambda folder: edit_manifest(folder, format_version=99), "upgrade hasoc"),
    ],
)
def test_an_unreadable_checkpoint_is_refused_with_its_cause(folder, damage, words):
    damage(folder)
    with pytest.raises(HasocError, match=words):
        Checkpoint.open(folder)


def test_a_format_1_checkpoint_scores_as_it_did_on_both_engines_and_exported_anew(tmp_path):
    old = Checkpoint.open(FORMAT_1)
    train_command("export", FORMAT_1, "--out", tmp_path)
    for classifier in (
        Classifier.load(FORMAT_1, device="cpu"),
        Classifier(old, TorchEngine(load_ensemble(old), "cpu")),
        Classifier.load(tmp_path, device="cpu"),
    ):
        assert [(p.category, p.hof_score) for p in classifier.classify(FORMAT_1_RESULTS)] == [
            (category, pytest.approx(score, abs=0.003))
            for category, score in FORMAT_1_RESULTS.values()
        ]


def test_the_fingerprint_follows_what_is_served(folder, tiny_checkpoint):
    original = Checkpoint.open(tiny_checkpoint).model_id
    (folder / MODEL_CARD).write_text("Notes.")
    assert Checkpoint.open(folder).model_id == original
    edit_manifest(folder, threshold=0.123)
    assert Checkpoint.open(folder).model_id != original


def test_a_hub_id_is_downloaded(folder, monkeypatch):
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda name, **_: {"team/tiny": folder}[name]
    )
    assert Checkpoint.open("team/tiny").folder == folder
    with pytest.raises(HasocError, match="neither a folder nor"):
        Checkpoint.open("team/absent")


def test_a_checkpoint_holds_no_pickle_and_no_local_path(tiny_checkpoint):
    for path in tiny_checkpoint.iterdir():
        assert path.suffix in (".json", ".onnx", ".safetensors", ".md")
        assert str(tiny_checkpoint.parents[1]).encode() not in path.read_bytes()
        assert b"site-packages" not in path.read_bytes()
