"""Ways to vary rows, so that a model cannot get by on a shortcut."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files

import regex
import wordfreq

from hasoc_infer.text.emojis import extract_emojis
from hasoc_infer.text.romanise import romanise
from training.data.examples import Example
from training.mixing.lexicon import LANGUAGES, LISTS, WORD, Lexicon, words_in
from training.mixing.recombine import keep_span, splice, split_sentences, swap_word

type Rows = Iterable[Example]
type Variation = Callable[[Rows, Lexicon, random.Random], Rows]

_SWAPPED_SHARE = 0.35
_PLURAL, _ADJECTIVE, _OBLIQUE = range(3)
_MIDDLE_FINGERS = ["🖕"] * 5 + ["🖕🏻", "🖕🏼", "🖕🏽", "🖕🏾", "🖕🏿"]
_COMMON_WORDS = 3000
_LONGEST_CHATTER = 50
_EVERYDAY_EMOJI = "😂🤣😊🙂😍😘😉😎😭🙏👍👏🎉✨🔥💯💕🌹"
_ARTICLES = {"a", "an", "the"}
_TYPO_PLACE = regex.compile(r"(?<=\p{Latin}{2})(?:\p{Latin}(?=\p{Latin}{2})| (?=\p{Latin}{2}))")


def settle_not_hateful(rows: Rows, lexicon: Lexicon, _: random.Random) -> Iterator[Example]:
    """A row that is only known not to be hate is NOT, unless it has a rude word."""
    for row in rows:
        if row.task1:
            yield row
        elif row.fields.get("hateful") is False and _is_free_of(lexicon.rude, row, lexicon):
            yield _harmless(row)


def keep_friendly(rows: Rows, lexicon: Lexicon, _: random.Random) -> Iterator[Example]:
    """Rows without an unfriendly word, as NOT. They stay harmless whoever they are about."""
    for row in rows:
        unfriendly = lexicon.unfriendly.get(row.lang or "")
        if row.task1 != "HOF" and unfriendly and _is_free_of(unfriendly, row, lexicon):
            yield _harmless(row)


def swap_groups(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Make some rows speak of another group, so that each group is seen on both sides."""
    for row in rows:
        if row.lang in LANGUAGES and dice.random() < _SWAPPED_SHARE:
            forms = dice.choice(LISTS["groups"])[row.lang]
            swaps = {term: forms[form] for term, (_, form) in _group_terms(row.lang).items()}
            row = replace(row, text=_swap(row.text, swaps))
        yield row


def swap_alike(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Rows with listed words replaced by others of their kind, which teaches the rarer ones."""
    for row in rows:
        if row.lang not in LANGUAGES:
            continue
        alike = _alike(row.lang)
        if found := _any_of(tuple(alike)).findall(row.text.lower()):
            swaps = {term: dice.choice(alike[term]) for term in found if term in alike}
            yield replace(row, text=_swap(row.text, swaps))


def mention_groups(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Rows about people, rewritten to be about the people of some group."""
    for row in rows:
        if row.lang not in LANGUAGES:
            continue
        forms = dice.choice(LISTS["groups"])[row.lang]
        people, person = LISTS["people"][row.lang], LISTS["person"][row.lang]
        if match := _any_of((*people, *person)).search(row.text):
            term = f"{forms[_ADJECTIVE]} {match[0]}"
            if _any_of(tuple(people)).fullmatch(match[0]) and dice.random() < 0.6:
                term = forms[_OBLIQUE if match[0].endswith("ों") else _PLURAL]
            yield replace(row, text=row.text[: match.start()] + term + row.text[match.end() :])


def translate(language: str, rows: Rows, lexicon: Lexicon, _: random.Random) -> Iterator[Example]:
    """English rows word by word in another language: poor grammar, but the right vocabulary."""
    dictionary = lexicon.dictionary(language) | dict.fromkeys(_ARTICLES, "")
    terms = {
        term: LISTS["groups"][group][language][form]
        for term, (group, form) in _group_terms("en").items()
    }
    kept = words_in(" ".join(terms.values()))
    dictionary = {word: other for word, other in dictionary.items() if word not in kept}
    for row in rows:
        text = _swap(row.text.lower().replace("’", "'"), terms)
        text = WORD.sub(lambda match: dictionary.get(match[0], match[0]), text)
        yield replace(row, text=text, lang=language)


def in_latin_letters(rows: Rows, _: Lexicon, __: random.Random) -> Iterator[Example]:
    return (replace(row, text=romanise(row.text)) for row in rows)


def add_innocent_word(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    for row in rows:
        if innocent := LISTS["innocent"].get(row.lang):
            words = row.text.split()
            words.insert(dice.randint(0, len(words)), dice.choice(innocent))
            yield replace(row, text=" ".join(words))


def add_swear_word(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Harmless rows with an oath before or after them, as PRFN."""
    for row in rows:
        if row.task1 == "NOT" and (oaths := LISTS["oaths"].get(row.lang)):
            text = " ".join(dice.sample([row.text, dice.choice(oaths)], 2))
            yield replace(row, text=text, task1="HOF", task2="PRFN")


def add_tags(rows: Rows, lexicon: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Rows with hashtags, stray words or an emoji beside them, which must change no label."""
    for row in rows:
        words = wordfreq.top_n_list(dice.choice(["en", row.lang or "en"]), _COMMON_WORDS, "small")
        drawn = [w for w in dice.sample(words, dice.choice([1, 1, 2, 4])) if w not in lexicon.rude]
        tags, joined = " ".join(f"#{word}" for word in drawn), "#" + "".join(map(str.title, drawn))
        extra = dice.choice([tags, tags, joined, " ".join(drawn), dice.choice(_EVERYDAY_EMOJI)])
        parts = [extra, row.text] if dice.random() < 0.15 else [row.text, extra]
        yield replace(row, text=" ".join(parts).strip())


def add_chatter(rows: Rows, lexicon: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Rows with a friendly one of their language before or after them, which must hide nothing."""
    rows, chatter = list(rows), defaultdict(list)
    for row in keep_friendly((row for row in rows if row.task1 == "NOT"), lexicon, dice):
        terms = tuple(_group_terms(row.lang)) if row.lang in LANGUAGES else ()
        # Beside a group's name, an insult would become hate.
        if terms and len(row.text) <= _LONGEST_CHATTER and not _any_of(terms).search(row.text):
            chatter[row.lang].append(row.text)
    for row in rows:
        if own := chatter[row.lang]:
            first, second = dice.sample([row.text, dice.choice(own)], 2)
            stop = dice.choice([".", ".", ",", ""]) if first[-1:].isalnum() else ""
            yield replace(row, text=f"{first}{stop} {second}")


def add_typo(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    """Rows with a letter of a long word dropped, doubled or moved, or with two words joined."""
    for row in rows:
        if places := [match.start() for match in _TYPO_PLACE.finditer(row.text)]:
            text, at = row.text, dice.choice(places)
            first, second = text[at], text[at + 1]
            slips = [second, first * 2 + second, second + first] if first != " " else [second]
            yield replace(row, text=text[:at] + dice.choice(slips) + text[at + 2 :])


def keep_emoji(rows: Rows, _: Lexicon, __: random.Random) -> Iterator[Example]:
    """The emoji of harmless rows without their words, so that a bare emoji is no sign of abuse."""
    for row in rows:
        if row.task1 == "NOT" and (emojis := extract_emojis(row.text)[1]):
            yield replace(row, text="".join(emojis))


def add_middle_finger(rows: Rows, _: Lexicon, dice: random.Random) -> Iterator[Example]:
    for row in rows:
        words = row.text.split()[: dice.choice([0, 2, 4, 8, 30])]
        text = " ".join([*words, dice.choice(_MIDDLE_FINGERS)])
        yield replace(row, text=text, task1="HOF", task2="PRFN")


VARIATIONS: dict[str, Variation] = {
    "settle-not-hateful": settle_not_hateful,
    "keep-friendly": keep_friendly,
    "swap-groups": swap_groups,
    "swap-alike": swap_alike,
    "mention-groups": mention_groups,
    "to-german": partial(translate, "de"),
    "to-hindi": partial(translate, "hi"),
    "romanise": in_latin_letters,
    "add-innocent-word": add_innocent_word,
    "add-swear-word": add_swear_word,
    "add-tags": add_tags,
    "add-chatter": add_chatter,
    "add-typo": add_typo,
    "keep-emoji": keep_emoji,
    "add-middle-finger": add_middle_finger,
    "split-sentences": split_sentences,
    "keep-span": keep_span,
    "splice": splice,
    "swap-word": swap_word,
}


def _is_free_of(words: set[str], row: Example, lexicon: Lexicon) -> bool:
    return words.isdisjoint(words_in(row.text)) and not lexicon.swears(row.text)


def _harmless(row: Example) -> Example:
    return replace(row, task1="NOT", task2="NONE")


@cache
def _group_terms(language: str) -> dict[str, tuple[int, int]]:
    """Each term's group and form."""
    return {
        term.lower(): (group, form)
        for group, terms in reversed(list(enumerate(LISTS["groups"])))
        for form, term in reversed(list(enumerate(terms[language])))
    }


@cache
def _alike(language: str) -> dict[str, list[str]]:
    """Each listed term, in lower case, with all the terms of its kind."""
    lists = tomllib.loads((files(__package__) / "alike.toml").read_text("utf-8"))[language]
    kinds = [[term.replace("_", " ") for term in kind.split()] for kind in lists.values()]
    return {term.lower(): kind for kind in kinds for term in kind}


@cache
def _any_of(terms: tuple[str, ...]) -> regex.Pattern[str]:
    return regex.compile(r"(?i)(?<![@#\w])\L<terms>(?!\w)", terms=terms)


def _swap(text: str, swaps: Mapping[str, str]) -> str:
    return _any_of(tuple(swaps)).sub(lambda match: swaps.get(match[0].lower(), match[0]), text)
