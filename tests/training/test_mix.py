import json
import random
from pathlib import Path

import pytest

from tests.toy import toy_rows, train_command, write_rows
from training.data import Example
from training.mixing import lexicon
from training.mixing.lexicon import LISTS, Lexicon
from training.mixing.mixture import Mixture
from training.mixing.variations import VARIATIONS

MIXTURE = """
held_out = { "a.jsonl" = 0.2 }
[outputs]
validation = [{ file = "a.jsonl" }]
train = [
  { file = "a.jsonl" },
  { file = "retweets.jsonl", repeat = 2 },
  { file = "a.jsonl", rows = 7, vary = ["add-middle-finger"] },
]
"""


@pytest.fixture
def vary(tiny_encoder, monkeypatch):
    monkeypatch.setattr(lexicon, "DEFAULT_STUDENT", str(tiny_encoder))
    monkeypatch.setattr(lexicon, "_WORDS_PER_LANGUAGE", 100)
    known = Lexicon([[Example(r["text"], r["lang"], r["task1"]) for r in toy_rows(200)]])
    return lambda name, rows: list(VARIATIONS[name](rows, known, random.Random(0)))


def mixed(folder, mixture, status=0):
    (folder / "mix.toml").write_text(mixture)
    options = ["--data", folder, "--out", folder / "out"]
    return train_command("mix", folder / "mix.toml", *options, status=status)


def test_no_held_out_tweet_reaches_training_even_as_a_retweet(tmp_path):
    rows = toy_rows(300)
    write_rows(tmp_path / "a.jsonl", rows)
    write_rows(tmp_path / "retweets.jsonl", [r | {"text": f"RT @a: {r['text']}"} for r in rows])
    mixed(tmp_path, MIXTURE)
    validation, train = (
        [json.loads(line)["text"] for line in (tmp_path / "out" / name).read_text().splitlines()]
        for name in ("validation.jsonl", "train.jsonl")
    )
    assert 30 < len(validation) < 90
    assert len(train) == 3 * (300 - len(validation)) + 7
    assert not set(validation) & {text.removeprefix("RT @a: ") for text in train}


@pytest.mark.parametrize(
    ("mixture", "words"),
    [
        ("outputs = [", "not a readable TOML file"),
        ("[outputs]\nx = [{ fiel = 'a' }]", "outputs.x.0.file"),
        ("[outputs]\nx = [{ file = 'a', vary = ['shout'] }]", "shout is none of"),
        ("[outputs]\n'../x' = []", "not a plain file name"),
        ("[outputs]\nx = [{ file = 'absent.csv' }]", "absent.csv"),
    ],
)
def test_a_faulty_mixture_is_refused_with_its_cause(tmp_path, mixture, words):
    assert words in mixed(tmp_path, mixture, status=1).stderr


def test_the_bundled_mixture_reads_no_test_set():
    mixture = Mixture.read(Path(lexicon.__file__).with_name("bundled.toml"))
    assert not [p.file for p in mixture.parts() if ".test." in p.file or "check" in p.file]


def test_a_row_that_is_not_hate_counts_as_harmless_only_without_a_rude_word(vary):
    rows = [Example(text, "en", fields={"hateful": False}) for text in ("a clown", "a train")]
    assert vary("settle-not-hateful", rows) == [Example("a train", "en", "NOT", "NONE")]
    assert vary("keep-friendly", rows) == [Example("a train", "en", "NOT", "NONE")]


def test_each_group_is_swapped_in_and_mentioned(vary):
    plurals = {group["en"][0] for group in LISTS["groups"]}
    swapped = vary("swap-groups", [Example("Muslims rock", "en", "NOT")] * 1000)
    mentioned = vary("mention-groups", [Example("people rock", "en"), Example("rock", "en")] * 1000)
    assert {row.text.lower().removesuffix(" rock") for row in swapped} == plurals
    assert {row.text.removesuffix(" rock") for row in mentioned} > plurals
    assert len(mentioned) == 1000


def test_a_translation_keeps_the_label_and_the_group(vary):
    (row,) = vary("to-hindi", [Example("We love the refugees", "en", "NOT")])
    assert (row.text.split(), row.lang, row.task1) == (
        ["हम", "प्यार", "शरणार्थी", "लोग"],
        "hi",
        "NOT",
    )
