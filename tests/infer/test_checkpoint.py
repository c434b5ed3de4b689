import json
import shutil

import huggingface_hub
import pytest

from hasoc_infer import HasocError
from hasoc_infer.checkpoint import MANIFEST, MODEL_CARD, WEIGHTS, Checkpoint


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
