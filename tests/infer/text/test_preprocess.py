import unicodedata

import emoji
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_infer.model.checkpoint import Checkpoint
from hasoc_infer.text.hashtags import HashtagSegmenter
from hasoc_infer.text.preprocess import preprocess

SEGMENTER = HashtagSegmenter(Checkpoint.open().word_counts())


def parts(text):
    return preprocess(text, SEGMENTER)


def test_a_tweet_is_taken_apart():
    tweet = parts("RT @club_news: 3 goals in 90 minutes :) #MatchDay 🎉 https://example.org/live.")
    assert tweet.cleaned == "3 goals in 90 minutes :) match day"
    assert (tweet.reserved_words, tweet.mentions) == (["RT"], ["@club_news"])
    assert (tweet.hashtags, tweet.segments) == (["#MatchDay"], [["match", "day"]])
    assert (tweet.emojis, tweet.urls) == (["🎉"], ["https://example.org/live"])
    assert (tweet.numbers, tweet.smileys) == (["3", "90"], [":)"])


@pytest.mark.parametrize(
    "text",
    [
        "Übermäßig süße Brötchen",
        "बच्चे मैदान में खेल रहे हैं",
        "पक्\u200dका वादा",
        "she’s “fine”",
        "mail desk@example.com first",
        "Hinweis:Der Zug fällt aus",
        "RTX cards and F# code @ home",
        "the 3rd exploding boxplot",
        "we are #1",
        "f@ck and sh#t",
    ],
)
def test_what_only_looks_like_markup_stays_text(text):
    tweet = parts(text)
    assert tweet.cleaned == text
    assert tweet.mentions + tweet.hashtags + tweet.urls + tweet.emojis == []
    assert tweet.smileys + tweet.numbers + tweet.reserved_words == []


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("one\ntwo\tthree", "one two three"),
        ("fish &amp; chips &lt;3", "fish & chips <3"),
        ("@someone:Super idea", "Super idea"),
        ("@someone.bsky.social and @other@example.social agree", "and agree"),
        ("see www.example.org/a or pic.twitter.com/abc now", "see or now"),
        ("@nameतुम सही हो", "तुम सही हो"),
        ("cut \ud83d", "cut \ufffd"),
    ],
)
def test_cleaning(text, cleaned):
    assert parts(text).cleaned == cleaned


def test_a_links_fragment_and_trailing_marks_are_not_hashtags_or_address():
    tweet = parts("see https://example.org/doc#top" + "?" * 40)
    assert (tweet.urls, tweet.hashtags) == (["https://example.org/doc#top"], [])


@pytest.mark.parametrize(
    ("text", "emojis"),
    [
        ("🫠🇮🇳👋🏾🧑\u200d🚀", ["🫠", "🇮🇳", "👋🏾", "🧑\u200d🚀"]),
        ("*️⃣ 7️⃣ #️⃣", ["*️⃣", "7️⃣", "#️⃣"]),
        ("\u200d☀️\u200d hot", ["☀️"]),
        ("🐶\u200d🐱", ["🐶", "🐱"]),
    ],
)
def test_emoji_are_found_whole(text, emojis):
    tweet = parts(text)
    assert (tweet.emojis, tweet.hashtags, tweet.numbers) == (emojis, [], [])


def test_every_known_emoji_is_found():
    assert [e for e in emoji.EMOJI_DATA if parts(f"a {e} b").emojis != [e]] == []


@pytest.mark.parametrize(
    ("tag", "words"),
    [
        ("#savethebees", "save the bees"),
        ("#SAVETHEBEES", "save the bees"),
        ("#Sundaybreakfast", "sunday breakfast"),
        ("#mehrÖkostrom", "mehr ökostrom"),
        ("#großeFüße", "große füße"),
        ("#ApnaTimeAayega", "apna time aayega"),
        ("#NASALaunch2030", "nasa launch 2030"),
        ("#नया_साल", "नया साल"),
        ("#हमारादेश", "हमारा देश"),
    ],
)
def test_hashtags_are_split_into_words(tag, words):
    tweet = parts(tag)
    assert (tweet.hashtags, tweet.cleaned) == ([tag], words)


def test_hashtags_without_a_space_between_are_told_apart():
    assert parts("#one#two").hashtags == ["#one", "#two"]


@pytest.mark.parametrize(
    "unit",
    [
        "la",
        ".",
        "a.",
        "1",
        "1,",
        "!",
        ":)",
        "@",
        "@a",
        "@a.",
        "#",
        "#a",
        "&#9",
        "🙃\u200d",
        "\u0301",
        "a-",
    ],
)
@pytest.mark.parametrize("prefix", ["", "#", "@", "https://example.org/"])
def test_a_run_up_to_the_limit_ends(prefix, unit):
    """Backtracking would hang here. benchmarks/scaling.py measures how the time grows."""
    tweet = parts(f"{prefix}{unit * (49_900 // len(unit))}x fine")
    assert tweet.cleaned.endswith("fine")
    ending = parts(f"{tweet.cleaned} :) 42")
    assert (ending.smileys[-1], ending.numbers[-1]) == (":)", "42")


@given(st.text("abcxyzäöüßÄÖÜ कखगि्ँोी।.,!?'", max_size=200))
def test_no_letter_of_german_or_hindi_is_lost(text):
    assert parts(text).cleaned == " ".join(text.split())


@given(
    st.text(
        st.characters(categories=["Lu", "Ll", "Lo", "Mn", "Mc", "Nd"], max_codepoint=0x97F),
        max_size=80,
    )
)
def test_a_hashtags_words_spell_the_tag(name):
    def letters(text):
        return unicodedata.normalize("NFD", text.casefold())

    assert letters("".join(SEGMENTER.words(f"#{name}"))) == letters(name)


@given(
    st.lists(st.text() | st.sampled_from(["@a", "#", "http://", "&amp;", "\ud83d", "🎉", "\u200d"]))
)
def test_any_text_gives_a_tweet_that_utf8_can_carry(pieces):
    tweet = parts("".join(pieces))
    assert tweet.cleaned.encode().decode() == tweet.cleaned
    assert len(tweet.segments) == len(tweet.hashtags)
