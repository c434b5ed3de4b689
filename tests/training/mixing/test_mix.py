import json
import random
from pathlib import Path

import pytest

from tests.toy import toy_rows, train_command, write_rows
from training.data.examples import Example
from training.mixing import lexicon
from training.mixing.labels import digest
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


def mixed(folder, mixture, *more, status=0):
    (folder / "mix.toml").write_text(mixture)
    options = ["--data", folder, "--out", folder / "out", *more]
    return train_command("mix", folder / "mix.toml", *options, status=status)


def test_an_output_drawn_alone_is_the_one_drawn_among_all(tmp_path):
    for name in ("a.jsonl", "retweets.jsonl"):
        write_rows(tmp_path / name, toy_rows(100))
    mixed(tmp_path, MIXTURE, "--only", "train")
    alone = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    mixed(tmp_path, MIXTURE)
    assert alone == {"train.jsonl": (tmp_path / "out" / "train.jsonl").read_text()}
    refused = mixed(tmp_path, MIXTURE, "--only", "test", status=1)
    assert "has no output test" in refused.stderr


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
        ("corrections = ['mix.toml']\n[outputs]\nx = []", "not a readable TSV file"),
        ("[outputs]\nx = [{ file = 'absent.csv' }]", "absent.csv"),
    ],
)
def test_a_faulty_mixture_is_refused_with_its_cause(tmp_path, mixture, words):
    assert words in mixed(tmp_path, mixture, status=1).stderr


def labels_in(folder, output="train"):
    rows = map(json.loads, (folder / "out" / f"{output}.jsonl").read_text().splitlines())
    return {row["text"]: (row["task1"], row["task2"], row["threat"]) for row in rows}


def test_a_sources_own_columns_become_labels(tmp_path):
    (tmp_path / "own.csv").write_text(
        "text,Rude,racist,violent\na,0,0,0\nb,true,0.7,0\nc,1,,\nd,0,0,0.5\ne,0.2,0,0\n"
    )
    mixture = """
    [labels."own.csv"]
    HATE = ["racist"]
    OFFN = ["rude"]
    threat = "violent"
    otherwise_harmless = true
    [outputs]
    train = [{ file = "own.csv", only = "labelled" }]
    """
    mixed(tmp_path, mixture)
    assert labels_in(tmp_path) == {
        "a": ("NOT", "NONE", False),
        "b": ("HOF", "HATE", False),
        "c": ("HOF", "OFFN", None),
        "d": ("HOF", None, True),
    }
    assert "no column angry" in mixed(tmp_path, mixture.replace("rude", "angry"), status=1).stderr


def test_corrections_and_swearing_overrule_a_sources_labels(tmp_path):
    texts = ["RT @a: See you soon!", "oh sh*t", "a train"]
    write_rows(tmp_path / "a.jsonl", [{"text": text, "task1": "NOT"} for text in texts])
    (tmp_path / "c.tsv").write_text(
        f"digest\tcategory\tthreat\n{digest('see you soon')}\tOFFN\t1\n"
    )
    outputs = """[outputs]
    train = [{ file = 'a.jsonl' }]
    few = [{ file = 'a.jsonl', only = 'corrected' }]"""
    mixed(tmp_path, f"swear_words = true\ncorrections = ['c.tsv']\n{outputs}")
    assert [labels_in(tmp_path)[text] for text in texts] == [
        ("HOF", "OFFN", True),
        ("HOF", "PRFN", False),
        ("NOT", "NONE", None),
    ]
    assert list(labels_in(tmp_path, "few")) == texts[:1]


def test_one_side_of_a_translation_is_read_in_its_language(tmp_path):
    write_rows(
        tmp_path / "pairs.jsonl",
        [{"en": "Good morning", "de": "Guten Morgen"}, {"en": "No", "de": "Nein"}],
    )
    mixed(tmp_path, "[outputs]\ntrain = [{ file = 'pairs.jsonl', side = 'de', matching = '^G' }]")
    row = json.loads((tmp_path / "out/train.jsonl").read_text())
    assert (row["text"], row["lang"]) == ("Guten Morgen", "de")


def test_a_written_set_of_contrasts_is_held_out_whole(tmp_path):
    rows = [{"set": f"s{n // 2}", "text": f"row {n}", "task1": "NOT"} for n in range(100)]
    write_rows(tmp_path / "a.jsonl", rows)
    mixed(
        tmp_path, "held_out = { 'a.jsonl' = 0.3 }\n[outputs]\nvalidation = [{ file = 'a.jsonl' }]"
    )
    held_out = {int(text.split()[1]) for text in labels_in(tmp_path, "validation")}
    assert 10 < len(held_out) < 50
    assert held_out == {n ^ 1 for n in held_out}


def test_the_bundled_mixture_reads_no_test_set():
    mixture = Mixture.read(Path(lexicon.__file__).with_name("bundled.toml"))
    assert not [p.file for p in mixture.parts() if ".test." in p.file or "check" in p.file]


def test_a_row_that_is_not_hate_counts_as_harmless_only_without_a_rude_word(vary):
    rows = [
        Example(text, "en", fields={"hateful": False})
        for text in ("a clown", "a fucking train", "a train")
    ]
    assert vary("settle-not-hateful", rows) == [Example("a train", "en", "NOT", "NONE")]
    assert vary("keep-friendly", rows) == [Example("a train", "en", "NOT", "NONE")]


def test_each_group_is_swapped_in_and_mentioned(vary):
    plurals = {group["en"][0] for group in LISTS["groups"]}
    swapped = vary("swap-groups", [Example("Muslims rock", "en", "NOT")] * 1000)
    mentioned = vary("mention-groups", [Example("people rock", "en"), Example("rock", "en")] * 1000)
    assert {row.text.lower().removesuffix(" rock") for row in swapped} == plurals
    assert {row.text.removesuffix(" rock") for row in mentioned} > plurals
    assert len(mentioned) == 1000


def test_words_are_swapped_for_others_of_their_kind_and_the_label_stays(vary):
    rows = [Example("Czechs are not vermin, @czechs", "en", "NOT"), Example("a train", "en", "NOT")]
    swapped = vary("swap-alike", rows * 500)
    assert [row.task1 for row in swapped] == ["NOT"] * 500
    assert all(row.text.endswith(", @czechs") for row in swapped)
    groups, pests = zip(*(row.text.split(" are not ") for row in swapped), strict=True)
    assert {"swedes", "deaf people"} < set(groups)
    assert "scum, @czechs" in pests
    assert "wonderful, @czechs" not in pests


def test_harmless_rows_gain_an_oath_or_keep_only_their_emoji(vary):
    rows = [Example("nice 🌷 day 🎉", "en", "NOT", "NONE"), Example("clown 🤡", "en", "HOF")]
    (sworn,) = vary("add-swear-word", rows)
    assert sworn.text.replace(rows[0].text, "").strip() in LISTS["oaths"]["en"]
    assert (sworn.task1, sworn.task2) == ("HOF", "PRFN")
    assert vary("keep-emoji", rows) == [Example("🌷🎉", "en", "NOT", "NONE")]


def test_tags_are_added_beside_the_text_and_keep_its_label(vary):
    rows = vary("add-tags", [Example("you clown", "en", "HOF", "OFFN")] * 50)
    assert all("you clown" in row.text and row.task2 == "OFFN" for row in rows)
    assert 25 < sum("#" in row.text for row in rows) < 50


def test_chatter_is_friendly_names_no_group_and_keeps_the_label(vary):
    harmless = [Example(text, "en", "NOT") for text in ("a train", "Muslims rock", "a clown")]
    rows = vary("add-chatter", [*harmless, *[Example("you clown", "en", "HOF", "OFFN")] * 20])[3:]
    assert {row.text.replace("you clown", "").strip(" .,") for row in rows} == {"a train"}
    assert {row.task2 for row in rows} == {"OFFN"}
    assert {row.text.startswith("you") for row in rows} == {True, False}


def test_a_typo_is_one_slip_inside_the_text_and_keeps_the_label(vary):
    rows = vary("add-typo", [Example("clown car", "en", "HOF"), Example("no", "en", "NOT")] * 60)
    assert {row.text for row in rows} == {"clwn car", "cloown car", "clwon car", "clowncar"}
    assert {row.task1 for row in rows} == {"HOF"}


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("split-sentences", ["No. It is late!|LBR|Come back"], {"It is late!", "Come back"}),
        ("keep-span", ["go away", ""], {"go", "away", "go away"}),
        ("splice", ["cats are cute", "rats are vile"], {"cats are vile", "rats are cute"}),
        ("swap-word", ["I love you all", "I hate you"], {"I hate you all", "I love you"}),
    ],
)
def test_recombined_texts_carry_no_label(vary, name, texts, expected):
    rows = vary(name, [Example(text, "en", "HOF", "OFFN", threat=True) for text in texts] * 20)
    assert set(rows) == {Example(text, "en") for text in expected}


def test_a_pattern_reads_several_files_as_one(tmp_path):
    for name in ("a1", "a2", "b1"):
        write_rows(tmp_path / f"{name}.jsonl", [{"text": name, "task1": "NOT"}])
    mixed(tmp_path, "[outputs]\ntrain = [{ file = 'a?.jsonl' }]")
    assert labels_in(tmp_path).keys() == {"a1", "a2"}


def test_a_translation_keeps_the_label_and_the_group(vary):
    (row,) = vary("to-hindi", [Example("We love the refugees", "en", "NOT")])
    assert (row.text.split(), row.lang, row.task1) == (
        ["हम", "प्यार", "शरणार्थी", "लोग"],
        "hi",
        "NOT",
    )
