import math
import random
import tracemalloc

import emoji
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hasoc_infer import BadRecordError, Classifier
from hasoc_infer.model.checkpoint import BUNDLED
from tests.toy import toy_rows

INSULT = "Shut up, you fucking idiot."
SUBJECTS = [
    "The council",
    "Our school",
    "My neighbour",
    "The museum",
    "A local club",
    "The library",
]
DEEDS = ["opened", "repaired", "painted", "photographed", "described", "visited", "planned"]
THINGS = ["the old bridge", "a small garden", "the town hall", "a cycle path", "the harbour"]


def harmless(characters):
    dice, text = random.Random(0), ""
    while len(text) < characters:
        text += f"{dice.choice(SUBJECTS)} {dice.choice(DEEDS)} {dice.choice(THINGS)} in May. "
    return text


def test_the_second_stage_runs_only_behind_the_gate(bundled, monkeypatch):
    second_stage, rows = bundled.engine.second_stage, []

    def counted(features, block):
        rows.append(len(features))
        return second_stage(features, block)

    monkeypatch.setattr(bundled.engine, "second_stage", counted)
    classifier = Classifier(bundled.checkpoint, bundled.engine, caution=math.inf)
    kind, rude, _ = classifier.classify(["Have a lovely day", INSULT, "See you on Monday"])
    assert sum(rows) == 1
    assert (kind.label, kind.category, kind.category_scores) == ("NOT", "NONE", None)
    assert rude.label == "HOF"
    assert rude.category == max(rude.category_scores, key=rude.category_scores.get)
    assert sum(rude.category_scores.values()) == pytest.approx(1, abs=1e-3)


def test_a_score_does_not_depend_on_the_batch():
    texts = [row["text"] for row in toy_rows(40)] + [harmless(900)]
    together = Classifier.load(device="cpu").classify(texts)
    fresh = Classifier.load(device="cpu")
    alone = [fresh.classify([text])[0].hof_score for text in texts]
    assert [prediction.hof_score for prediction in together] == pytest.approx(alone, abs=1.1e-4)


@pytest.mark.parametrize(
    "text", ["", " \n", "@a", "https://example.org/x", "RT @a: @b, https://t.co/x"]
)
def test_nothing_to_score_is_not_abuse_at_any_threshold(bundled, text):
    (prediction,) = Classifier(bundled.checkpoint, bundled.engine, threshold=0).classify([text])
    assert (prediction.label, prediction.hof_score, prediction.flags) == ("NOT", 0, ("no_text",))


def test_emoji_alone_and_hashtags_alone_are_scored(bundled):
    finger, flower, rude, kind = bundled.classify(["🖕", "🌷", "#fuckyou", "#goodmorning"])
    assert finger.flags == rude.flags == ()
    assert [p.label for p in (finger, flower, rude, kind)] == ["HOF", "NOT", "HOF", "NOT"]


@pytest.mark.parametrize(
    "text",
    [
        "We drove from Shitterton to Wetwang for the weekend",
        "Reading Woodcock on the habits of the bushtit",
        "Der Schnee bei Warschkow ist schon ganz verharscht",
        "Our Muslim neighbours invited us to dinner",
        "Meine schwulen Freunde heiraten im Mai",
    ],
)
def test_innocent_words_and_the_names_of_groups_pass(bundled, text):
    assert bundled.classify([text])[0].label == "NOT"


def test_half_an_emoji_harms_neither_its_text_nor_its_batch(bundled):
    cut, whole = bundled.classify([f"{INSULT} \ud83d", INSULT])
    assert cut.hof_score == whole.hof_score


def test_a_long_text_is_scored_to_its_end_without_a_false_alarm(bundled):
    calm, insulting = bundled.classify([harmless(20_000), harmless(20_000) + INSULT])
    assert (calm.label, insulting.label) == ("NOT", "HOF")


def test_only_a_few_of_hundreds_of_hashtags_get_a_vector_but_all_are_read(bundled):
    classifier = Classifier(bundled.checkpoint, bundled.engine, caution=math.inf)
    tags = " ".join(f"#day{number}" for number in range(400))
    calm, rude = classifier.classify([tags, f"{tags} #fuckyou #fuckingidiot"])
    assert classifier.side_vectors.lookups["computed"] == 16
    assert rude.hof_score > calm.hof_score


@settings(max_examples=40)
@given(
    st.from_regex(r"\w{1,15}", fullmatch=True, alphabet=st.characters(codec="ascii")),
    st.text("abc/?=&#_()-%ü"),
)
def test_a_handle_or_link_never_changes_a_score(bundled, handle, path):
    texts = [
        f"@{h} what a mess https://example.org/{p} @{h}" for h, p in ((handle, path), ("a", ""))
    ]
    changed, original = bundled.classify(texts)
    assert changed == original


@pytest.mark.parametrize("part", ["https://example.org/a-f-u-c-k", "@f_u_c_k", "www.s.h.i.t.com/a"])
def test_a_link_or_handle_is_not_respelt_into_words(bundled, part):
    changed, original = bundled.classify([f"nice photo {part}", "nice photo"])
    assert changed == original


@pytest.mark.parametrize("copies", [1, 3])
def test_many_sentences_with_many_emoji_take_little_memory(bundled, copies):
    emojis = " ".join([symbol for symbol in emoji.EMOJI_DATA if len(symbol) < 3][:1500])
    texts = [
        "".join(f"It is day {number} of {copy}. " for number in range(1000)) + emojis
        for copy in range(copies)
    ]
    classifier = Classifier(bundled.checkpoint, bundled.engine, caution=0)
    tracemalloc.start()
    classifier.classify(texts)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("text", "lang", "is_foreign"),
    [
        ("bonjour", "fr", True),
        ("bonjour", None, False),
        ("hello", "und", False),
        ("servus", "de-AT", False),
        ("hello", "EN", False),
        ("доброе утро всем", None, True),
        ("今日はいい天気ですね", "en", True),
        ("सुप्रभात friends", None, False),
        ("𝐠𝐨𝐨𝐝 𝐦𝐨𝐫𝐧𝐢𝐧𝐠", None, False),
    ],
)
def test_an_unknown_language_is_flagged_by_tag_or_script(bundled, text, lang, is_foreign):
    assert ("unsupported_language" in bundled.classify([text], [lang])[0].flags) == is_foreign


def test_misuse_is_refused(bundled):
    assert bundled.classify([]) == []
    with pytest.raises(TypeError, match="list of texts"):
        bundled.classify("hello")
    with pytest.raises(BadRecordError, match="limit is 50,000"):
        bundled.classify(["a" * 50_001])


def test_the_bundled_checkpoint_stays_under_48_mb():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 48e6
