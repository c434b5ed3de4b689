"""Find the swear words of a checkpoint's list, also masked, split up or run together."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress, count, groupby, takewhile

import regex
from pydantic import BaseModel, ConfigDict

from hasoc_infer.memo import Memo
from hasoc_infer.text.hashtags import LONGEST_RUN, HashtagSegmenter

_WORD = re.compile(r"[a-zà-öø-ÿ\u0900-\u0963]+(?:\d*['’][a-z]{1,2}\b)?")
MASK = "[*#@$%&_•-]"
_MAYBE_MASKED = re.compile(rf"[a-z\u0900-\u0963]{MASK}")
_MASKED = regex.compile(rf"(?<![\w*#@$%&•-])[\p{{L}}\p{{M}}]++(?:{MASK}++[\p{{L}}\p{{M}}]*+)++")
_MASK_RUN = re.compile(f"{MASK}+")
_EMPHASIS = re.compile(r"(?<!\S)(\*\*?)(\w[^*]{0,200})\1(?![\w*])")
_COMMON_SHARE = 1e-5
_ONE_LETTER_WORDS = {"a", "i", "u"}


class SwearList(BaseModel):
    """Words are in lower case, and a phrase has a space between its words."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    words: list[str]
    """These count in any text."""
    patterns: list[str] = []
    """So do these, where * stands for any letters."""
    at_home: dict[str, str] = {}
    """These count only in a text of the language given."""
    if_masked: list[str] = []
    """These have a plain sense too, but nobody masks that."""
    signs: dict[str, list[str]] = {}
    """Per language, the words that show a text to be in it."""
    harmless: list[str] = []
    emoji: list[str] = []
    """The beginnings of emoji names."""


class SwearFinder:
    def __init__(
        self, listed: SwearList, counts: Mapping[str, int], segmenter: HashtagSegmenter
    ) -> None:
        self._counts, self._segmenter = counts, segmenter
        self._common = _COMMON_SHARE * sum(counts.values())
        self._words = {word for word in listed.words if " " not in word}
        self._at_home, self._emoji = listed.at_home, tuple(listed.emoji)
        self._signs = {language: set(signs) for language, signs in listed.signs.items()}
        phrases = [word for word in listed.words if " " in word]
        self._phrases, self._last_words = _any_of(phrases), {p.split()[-1] for p in phrases}
        self._harmless = _any_of(listed.harmless)
        self._harmless_ends = {phrase.split()[-1] for phrase in listed.harmless}
        self._pattern = wildcards(listed.patterns)
        self._if_masked = {*listed.at_home, *listed.if_masked}
        readings = dict.fromkeys([*listed.words, *listed.at_home, *listed.if_masked])
        self._readings = "\n".join(
            sorted((w for w in readings if " " not in w), key=lambda word: -counts.get(word, 0))
        )
        long = sorted(word for word in self._words if len(word) > 3)
        self._beginnings = {word[:end] for word in long for end in range(1, len(word) + 1)}
        self._inside = wildcards(long)
        self._is_swear_word = Memo(self._look_up)

    def read(self, text: str, emojis: Iterable[str], is_foreign: bool) -> tuple[str, bool]:
        """The lower-case text with its hidden swear words written out, and whether it swears."""
        swears = any(map(self.is_rude_emoji, emojis))
        if _MAYBE_MASKED.search(text):
            plain = _EMPHASIS.sub(r"\2", text)
            masked = {word: self.unmask(word) for word in _MASKED.findall(plain)}
            if readings := {word: reading for word, reading in masked.items() if reading}:
                text = _MASKED.sub(lambda match: readings.get(match[0], match[0]), plain)
                swears |= not self._if_masked.isdisjoint(readings.values())
        words = _WORD.findall(text)
        if not is_foreign and self.may_be_cut_up(words):
            written, text = text, self.rejoined(text)
            words = words if text == written else _WORD.findall(text)
        return text, swears or bool(self._places(" ".join(words), is_foreign))

    def is_rude_emoji(self, name: str) -> bool:
        return name.startswith(self._emoji)

    def places(self, words: Sequence[str], is_foreign: bool) -> set[int]:
        """Which of a swearing text's words, already written out, are the swear words."""
        pieces = [(place, own) for place, word in enumerate(words) for own in _WORD.findall(word)]
        listed = self._places(" ".join(piece for _, piece in pieces), is_foreign)
        return {pieces[place][0] for place in listed} or {
            place for place, piece in pieces if piece in self._if_masked
        }

    def may_be_cut_up(self, words: Sequence[str]) -> bool:
        return bool(self._openings(words))

    def _openings(self, words: Sequence[str]) -> list[int]:
        """The places of the words that begin a swear word together with the next one."""
        begins = self._beginnings.__contains__
        places = compress(range(len(words) - 1), map(begins, words))
        return [place for place in places if begins(words[place] + words[place + 1])]

    def _places(self, line: str, is_foreign: bool) -> list[int]:
        line = in_one_spelling(line)
        if not self._listed(line, is_foreign):
            return []
        return self._listed(" ".join(self.without_harmless(line.split())), is_foreign)

    def without_harmless(self, words: list[str]) -> list[str]:
        """With a dash for each word of a harmless look-alike."""
        if self._harmless_ends.isdisjoint(words):
            return words
        line = " ".join(words)
        return self._harmless.sub(lambda match: "- " * len(match[0].split()), line).split()

    def _listed(self, line: str, is_foreign: bool) -> list[int]:
        words = line.split()
        places = list(compress(count(), self._is_swear_word.each(words)))
        for word in () if is_foreign else self._at_home.keys() & words:
            if self._is_in(self._at_home[word], words):
                places += compress(count(), map(word.__eq__, words))
        if not self._last_words.isdisjoint(words):
            first = position = 0
            for match in self._phrases.finditer(line):
                first, position = first + line.count(" ", position, match.start()), match.start()
                places += range(first, first + len(match[0].split()))
        return places

    def _look_up(self, word: str) -> bool:
        if len(word) > LONGEST_RUN:
            return False
        word = word.partition("'")[0]
        if word in self._words or self._pattern.fullmatch(word):
            return True
        if word in self._counts or not self._inside.search(word):
            return False
        # Run together, as in "pieceofshit". A name such as Harshit leaves a scrap that is no word.
        parts = self._segmenter.words(word)
        others = [part for part in parts if part not in self._words]
        if len(others) == len(parts):
            return False
        if any(len(part) > 3 for part in others):
            others = [part for part in others if part not in _ONE_LETTER_WORDS]
        return all(map(self._stands_alone, others))

    def _stands_alone(self, part: str) -> bool:
        if len(part) > 3:
            return self._counts.get(part, 0) > (self._common if len(part) < 6 else 0)
        return len(part) > 1 and any(part in signs for signs in self._signs.values())

    def _is_in(self, language: str, words: Sequence[str]) -> bool:
        signs = {name: len(own.intersection(words)) for name, own in self._signs.items()}
        own = signs.pop(language, 0)
        return own > max(signs.values(), default=0) or (language == "en" and len(words) == 1)

    def unmask(self, word: str, sought: Container[str] = ()) -> str | None:
        if len(word) > LONGEST_RUN:
            return None
        for pattern in _mask_patterns(in_one_spelling(word)):
            if found := re.search(f"(?m)^{pattern}$", self._readings):
                return found[0]
        if word.count("*") != 1 or word[-1] == "*" or len(word) < 4:
            return None
        # People hide the vowel of other words too, as in "k*ll".
        guesses = [word.replace("*", vowel) for vowel in "uieoa"]
        known = [guess for guess in guesses if guess in self._counts or self._is_swear_word[guess]]
        return max(known, key=lambda own: (own in sought, self._counts.get(own, 0)), default=None)

    def rejoined(self, text: str) -> str:
        """Close up a swear word that spaces, punctuation or emoji have cut into pieces."""
        words = self.without_harmless(_WORD.findall(text))
        openings = [first for first in self._openings(words) if self._may_spell_one(words, first)]
        if not openings:
            return text
        pieces, kept, position, last = list(_WORD.finditer(text)), [], 0, -1
        for first in openings:
            if first > last and (last := self._last_piece(pieces, first)) > first:
                word = "".join(piece[0] for piece in pieces[first : last + 1])
                kept += [text[position : pieces[first].start()], word]
                position = pieces[last].end()
        return "".join([*kept, text[position:]])

    def _may_spell_one(self, words: Sequence[str], first: int) -> bool:
        runs = accumulate(words[place] for place in range(first, len(words)))
        return not self._words.isdisjoint(takewhile(self._beginnings.__contains__, runs))

    def _last_piece(self, pieces: Sequence[re.Match[str]], first: int) -> int:
        word, last, all_are_words = "", first, True
        for place in range(first, len(pieces)):
            word += (piece := pieces[place][0])
            gap = pieces[place].string[pieces[max(place - 1, first)].end() : pieces[place].start()]
            if word not in self._beginnings or len(gap) > 3 or any(map(str.isalnum, gap)):
                break
            if place == first and word in self._words:
                break
            all_are_words &= self._is_word(piece)
            if word in self._words and len(word) > 3 and not all_are_words:
                last = place
        return last

    def _is_word(self, piece: str) -> bool:
        if len(piece) == 1:
            return piece in _ONE_LETTER_WORDS
        return self._counts.get(piece, 0) > self._common * (1 if len(piece) > 2 else 20)


def wildcards(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches any of these, where * stands for any letters."""
    return re.compile(_as_a_tree(patterns, star=".*") or "(?!)")


def _as_a_tree(words: Iterable[str], star: str) -> str:
    """`re` tries alternatives one by one, so those that begin alike share their beginning.

    A word is tried before those that it begins with.
    """
    branches = [
        (star if first == "*" else re.escape(first))
        + (_as_a_tree([own[1:] for own in alike], star) if first else "")
        for first, alike in groupby(sorted(words, reverse=True), lambda own: own[:1])
    ]
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)


def blank_emphasis(text: str) -> str:
    """With spaces for the stars around *emphasised words*, which mask nothing."""
    return _EMPHASIS.sub(lambda match: match[0].replace("*", " "), text) if "*" in text else text


def in_one_spelling(text: str) -> str:
    """People leave out the nukta, and write either nasal sign."""
    return text.replace("\u093c", "").replace("\u0901", "\u0902").replace("’", "'")


def _mask_patterns(word: str) -> Iterator[str]:
    """What a masked word may stand for: first with a letter per sign, then with any number."""
    letters = _MASK_RUN.split(word)
    shown, hidden = sum(map(len, letters)), len(word) - sum(map(len, letters))
    is_open_ended = not letters[-1]
    if is_open_ended and "**" not in word and hidden < 3:
        return
    # One hyphen or underscore mostly joins two words, unless it stands for the only vowel.
    if hidden == 1 and (shown < 3 or (("-" in word or "_" in word) and len(letters[0]) > 2)):
        return
    yield re.sub(MASK, "(?:ss|.)", word)  # ß has become ss by now.
    if hidden > 1 and "*" in word and (shown > 2 or not is_open_ended or hidden > 3):
        yield ".+".join(letters)


def _any_of(phrases: Sequence[str]) -> re.Pattern[str]:
    tree = _as_a_tree(phrases, star=re.escape("*")) or "(?!)"
    return re.compile(rf"(?<!\S){tree}(?!\S)")
