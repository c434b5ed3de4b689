import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_infer.model.checkpoint import Checkpoint
from hasoc_infer.text.inputs import InputMaker
from hasoc_infer.text.romanise import romanise
from training.evaluation.disguises import DISGUISES, disguised


@pytest.fixture(scope="module")
def maker():
    return InputMaker.of(Checkpoint.open())


@pytest.mark.parametrize("name", DISGUISES)
@pytest.mark.parametrize("text", ["shut your stupid mouth", "du bist ein blödes arschloch"])
def test_a_disguise_is_undone(maker, text, name):
    assert disguised(text, name) != text
    assert maker.prepare(disguised(text, name)).text == text


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("b1tch", "bitch"),
        ("sh!t, a$$", "shit, ass"),
        ("you i.d.i.o.t", "you idiot"),
        ("s h u t u p i d i o t", "shut up idiot"),
        ("asssss", "ass"),
        ("stúpíd", "stupid"),
        ("the prophet \ufdfa said", "the prophet said"),
        ("क ु त ् त ा", "कुत्ता"),
        ("@\u200bsomeone ｈｔｔｐｓ://example.org/x hello", "hello"),
    ],
)
def test_a_single_disguised_word_is_read(maker, written, read):
    assert maker.prepare(written).text == read


@pytest.mark.parametrize(
    "text",
    [
        "schöne grüsse für die bären",
        "है कि वो भी तो ज़रा हिंदी में लिखें",
        "galaxy a55 for $50 at 5pm on the 1st, 3 2 1",
        "wow!great",
        "привет, как дела",
        "the men log in to me",
        "mein hund war so ein guter",
    ],
)
def test_ordinary_text_is_left_as_it_is(maker, text):
    assert maker.prepare(text).text == text


def test_joined_emoji_stay_whole(maker):
    assert maker.prepare("👨‍👩‍👧 ❤️‍🔥").emojis == ("family man woman girl", "heart on fire")


@pytest.mark.parametrize(
    "hindi",
    [
        "आज मौसम बहुत अच्छा है",
        "किराए में छूट मिल रही है",
        "यह काम नहीं छोड़ूंगा",
        "सरकार को किसानों की मदद करनी चाहिए",
        "सरकार को किसानों की बात सुननी चाहिए",
        "सरकार को किसानों की बात समझनी चाहिए",
    ],
)
def test_romanised_hindi_is_read_in_devanagari(maker, hindi):
    assert romanise(hindi).isascii()
    assert maker.prepare(romanise(hindi)).text == hindi


def test_english_words_stay_english_within_hindi(maker):
    assert maker.prepare("yeh movie bahut boring hai").text == "यह movie बहुत boring है"


@given(st.text("aAsß1$@! .-_\u0308\u200bаकि्#🙂", max_size=30))
def test_any_text_can_be_respelt_and_comes_out_in_lower_case(maker, text):
    read = maker.prepare(text).text
    assert read == read.lower()
