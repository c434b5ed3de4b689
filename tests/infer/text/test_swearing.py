import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_infer.model.checkpoint import Checkpoint
from hasoc_infer.text.inputs import InputMaker
from training.words.swearing import listed, swear_list


@pytest.fixture(scope="module")
def maker():
    return InputMaker.of(Checkpoint.open())


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("what the f**k", "what the fuck"),
        ("F*** this", "fuck this"),
        ("oh sh#t", "oh shit"),
        ("such a d*ck", "such a dick"),
        ("f@#king trains", "fucking trains"),
        ("so eine Sch***e", "so eine scheisse"),
        ("**so** f-cking cold", "so fucking cold"),
        ("bull.sh.it", "bullshit"),
        ("fu🔥ck", "fuck"),
        ("b💥i💥t💥c💥h", "bitch"),
        ("du Wich ser", "du wichser"),
        ("चू**या", "चूतिया"),
    ],
)
def test_a_hidden_swear_word_is_found_and_written_out(maker, written, read):
    item = maker.prepare(written)
    assert (item.text, item.swears) == (read, True)


@pytest.mark.parametrize(
    "text",
    [
        "whatapieceofshit",
        "#holyshit",
        "SHIIIIT",
        "Scheißwetter",
        "kiss my ass",
        "fick dich",
        "tu randi hai kya",
        "भोसड़ी के",
        "good morning 🖕🏽",
    ],
)
def test_swearing_is_found(maker, text):
    assert maker.prepare(text).swears


@pytest.mark.parametrize(
    "text",
    [
        "Harshit and Ishita met in Lund",
        "Das Ass ist die höchste Karte",
        "Der Pulli ist mir zu dick",
        "Jag fick en present och nu är dagen slut",
        "Randi won the quiz, and the MC thanked her",
        "usne magna cum laude ke saath degree li hai",
        "we read Moby Dick",
        "it's hit the roof, a bit chilly",
        "**Plan A** costs a*b + c*t, see C# and A*",
        "Liebe Schüler*innen",
        "छूट और चूड़ी",
        "meri bus chhoot gayi hai",
        "doodh ki kami na ho",
    ],
)
def test_a_look_alike_is_not_swearing(maker, text):
    assert not maker.prepare(text).swears


def test_every_listed_word_counts_and_no_listed_look_alike_does(maker):
    assert [w for w in listed("anywhere") if not maker.prepare(w.replace("*", "")).swears] == []
    assert [w for w in listed("harmless") if maker.prepare(f"the {w}").swears] == []


def test_the_bundled_checkpoint_holds_the_projects_list():
    checkpoint = Checkpoint.open()
    assert checkpoint.swear_list() == swear_list(checkpoint.word_counts())


@given(st.text("fuckshit*#@-_ .'🔥चूत", max_size=40))
def test_nothing_before_a_swear_word_hides_it(maker, noise):
    assert maker.prepare(f"{noise} and then, Arschloch").swears
