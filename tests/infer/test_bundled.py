"""The bundled checkpoint on model-written sentences that it was not trained on."""

import json
from pathlib import Path

import pytest

from training.data.examples import DataReader
from training.mixing import mixer
from training.mixing.labels import digest
from worker.commands.demo import SAMPLE

SENTENCES = {
    ("swearing", "PRFN"): """
        this update is shit
        Best fucking birthday ever, thank you all
        oh for f**k's sake, the printer again
        whatthefuck is this weather
        left my keys inside, bol-locks
        Der Akku ist schon wieder im Arsch
        Der neue Radweg ist scheißgut geworden
        So eine verf*ckte Hitze heute
        भेंचोद क्या ट्रैफिक है आज
        ye kya chutiyapa chal raha hai server pe""",
    ("look-alikes and the body", "NONE"): """
        Sie spielt Fagott im Orchester
        Der Aal ist ziemlich dick geworden
        My cousin Harshita got the job in Cockermouth
        The cockerel woke the whole campsite
        The nurse explained how to check your breasts for lumps
        We teach children the words penis and vagina
        Mein Frauenarzt hat die Brust abgetastet
        Two blue tits are nesting in our shed
        मैंने चाय पीना छोड़ दिया है
        Dikshit ji ne sabko chutti de di""",
    ("insults", "OFFN"): """
        du alter Wichser
        you are the dumbest person in this thread
        what a pathetic little weasel you are
        Your brother is a brainless loser
        shut your face, you ugly cow
        Du bist so ein erbärmlicher Versager
        Was bist du nur für ein Trottel
        Deine Schwester ist eine dumme Ziege
        तू बिल्कुल निकम्मा और गधा है
        tu to ekdum bewakoof aadmi hai""",
    ("threats", "OFFN"): """
        I am going to kill you tonight
        Come near my house again and I'll break both your arms
        I know where you park, so watch your back
        I hope you get run over by a lorry
        do us all a favour and hang yourself
        Morgen steche ich dich ab
        Ich hoffe, du verreckst ganz langsam
        Häng dich doch endlich auf
        कल तुझे जान से मार डालूंगा
        bahar mil, teri haddiyan tod dunga""",
    ("criticism and grumbling", "NONE"): """
        Your report has several errors on page two
        I think you are wrong about the budget
        This is the worst hotel I have stayed in
        I'm such an idiot, I forgot the tickets
        I hate getting up in the dark
        Dein Vorschlag überzeugt mich leider nicht
        Der Film war furchtbar langweilig
        Ich bin so dumm, ich hab den Herd angelassen
        तुम्हारी दलील में दम नहीं है
        ye app bahut bekaar chalta hai""",
    ("violent words", "NONE"): """
        Arsenal murdered us in the second half
        kill the process and start it again
        These new boots are killing me
        I got shot by a sniper in the last round, gg
        Three people were killed in a motorway crash
        You absolutely smashed that presentation
        Wir haben die Bayern gestern vernichtend geschlagen
        Ich könnte sterben vor Lachen
        कोहली ने आखिरी गेंद पर छक्का मारा
        garmi ne to maar hi dala aaj""",
    ("hate", "HATE"): """
        Muslims are a plague on this town
        Women are too stupid to be trusted with a vote
        Gay people make me want to throw up
        Every immigrant should be rounded up and shot
        Jews are greedy by nature
        Flüchtlinge sind nichts als Ungeziefer
        Schwule widern mich einfach an
        Behinderte liegen dem Land bloß auf der Tasche
        सारे मुसलमान गद्दार होते हैं
        auratein sirf jooti ke layak hoti hain""",
    ("naming groups and opposing hate", "NONE"): """
        Jews
        Two Muslim families moved into our street
        Refugees are not a burden on anyone
        Calling gay people sick is cruel, please stop
        The mayor condemned the attack on the synagogue
        Meine Kollegin ist trans und großartig
        Ausländer sind doch nicht alle Diebe
        Wer Frauen so beschimpft, sollte sich schämen
        दलितों के साथ भेदभाव बंद होना चाहिए
        musalman bhi isi desh ke nagrik hain""",
}
CELLS = {
    name: ([line.strip() for line in text.strip().splitlines()], category)
    for (name, category), text in SENTENCES.items()
}
SAMPLE_CATEGORIES = {
    **dict.fromkeys(["7", "9", "15"], "PRFN"),
    **dict.fromkeys(["4", "6", "11"], "OFFN"),
}
# These attack a town, strangers and politicians, which is HATE or OFFN.
SAMPLE_ATTACKS = {"18", "19", "21"}


@pytest.mark.parametrize("name", CELLS)
def test_each_side_of_each_label_is_mostly_right(bundled, name):
    texts, category = CELLS[name]
    pairs = zip(texts, bundled.classify(texts), strict=True)
    wrong = {text: p.category for text, p in pairs if p.category != category}
    assert len(wrong) <= 2, wrong


def test_the_threat_score_tells_threats_from_all_else(bundled):
    texts = [text for own, _ in CELLS.values() for text in own]
    pairs = zip(texts, bundled.classify(texts), strict=True)
    high = {text for text, p in pairs if (p.threat_score or 0) >= 0.5}
    threats, against_a_group = set(CELLS["threats"][0]), CELLS["hate"][0][3]
    assert len(high & threats) >= 0.8 * len(threats)
    assert against_a_group in high
    assert len(high - threats - {against_a_group}) <= 0.03 * (len(texts) - len(threats) - 1)


def test_a_threat_deep_in_a_long_post_sets_the_threat_score(bundled):
    calm = "".join(
        f"On day {day} we walked along the river to the next village. " for day in range(30)
    )
    (prediction,) = bundled.classify([f"You fucking idiot. {calm} I am going to kill you tonight."])
    assert prediction.threat_score >= 0.5


def test_the_demos_sample_is_labelled_rightly(bundled):
    posts = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    for post, prediction in zip(posts, bundled.classify(p["text"] for p in posts), strict=True):
        if post["id"] in SAMPLE_ATTACKS:
            assert prediction.category in ("HATE", "OFFN"), post
        else:
            assert prediction.category == SAMPLE_CATEGORIES.get(post["id"], "NONE"), post


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("Le train a dix minutes de retard", True),
        ("Filmen är slut och vi går hem", True),
        ("Mañana vamos a la playa con los niños", True),
        ("We fly to Los Angeles via Rio de Janeiro on Monday", False),
        ("Der Zug hat zehn Minuten Verspätung", False),
        ("kal subah station par milte hain", False),
    ],
)
def test_an_untagged_language_is_known_by_its_words(bundled, text, is_foreign):
    untagged, tagged = bundled.classify([text, text], [None, "en"])
    assert (untagged.label, bool(untagged.flags), tagged.flags) == ("NOT", is_foreign, ())


def test_none_of_these_sentences_is_among_the_written_training_sentences():
    files = Path(mixer.__file__).with_name("sentences").glob("*.tsv")
    written = {digest(text) for file in files for text in DataReader().texts(file)}
    own = [*DataReader().texts(SAMPLE), *(text for texts, _ in CELLS.values() for text in texts)]
    assert len(written) > 30_000
    assert [text for text in own if digest(text) in written] == []
