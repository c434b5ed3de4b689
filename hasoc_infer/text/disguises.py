"""Undo the spellings that people use to slip past a filter."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping

import regex

from hasoc_infer.memo import Memo
from hasoc_infer.text.hashtags import LONGEST_RUN, HashtagSegmenter

# Joiners and selectors that follow a picture are part of an emoji.
_INVISIBLE = regex.compile(
    r"\p{Default_Ignorable_Code_Point}"
    r"(?<![\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\U000e0020-\U000e007f].)"
)
# Marks that belong to no script. An umlaut's dots stay, and so do Devanagari's signs.
_DECORATION = re.compile(
    "[\u0300-\u0307\u0309-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f]"
)
# Each of these Arabic signs would unfold into a whole phrase.
_HONORIFIC = re.compile("[\ufdfa\ufdfb]")
_STRAY_DOTS = re.compile("\u0308(?<![aouAOU].)")
_LOOK_ALIKES = str.maketrans(
    "авсԁеԍһніјкӏмпорԛгѕтѵԝхуАВСЕНІЈКМОРЅТХУαβϲεηικνορτυχγωΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɑɡոսօᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
    "abcdeghhijklmnopqrstvwxyABCEHIJKMOPSTXYabcenikvoptuxywABEZHIKMNOPTYXiagnuoabcdefghijklmnoprstuvwyz",
)
_OTHER_LETTER = re.compile("[\u0131\u0250-\u02af\u0370-\u058f\u1d00-\u1d2b\ua730\ua731]")
_MIXED_WORD = regex.compile(r"(?<!\w)(?=\w*?[A-Za-z])\w++")
_LETTER = r"(?:[^\W_]\p{M}*|\p{M})"
_SPACED = regex.compile(rf"(?<![\w'’]){_LETTER}([ .*_-]){_LETTER}(?:\1{_LETTER}(?![\w'’]))++")
_SPACED_PAIR = regex.compile(rf"(?<![\w'’]){_LETTER}([ .*_-]){_LETTER}(?![\w'’])")
_TWO_LETTERS = r"[A-Za-z\u0904-\u0939][\u093e-\u094d]?[A-Za-z\u0904-\u0939]"
_MAYBE_SPACED = re.compile(rf"([ .*_-])\S[\u0900-\u097f]{{0,2}}\1(?!{_TWO_LETTERS})")
_DIGIT_READINGS = {"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g"}
_READINGS = _DIGIT_READINGS | {"$": "s", "@": "a", "!": "i"}
_STAND_IN = re.compile(r"[\d$@!](?:(?<!!)|[a-z])")
_WITH_STAND_INS = re.compile(r"[a-zäöü\d$@]++(?:(?<=[a-z])!(?=[a-z])[a-zäöü\d$@]++)*+")
_INSIDE_A_WORD = re.compile(r"[a-z][\d$@!]+[a-z]")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_RUN = re.compile(r"(.)\1*")
_WITHOUT_DOTS = str.maketrans("äöü", "aou")
_OUTLINE = (
    str.maketrans({sign: own[0] for sign, own in _DIGIT_READINGS.items()} | {"l": "i"})
    | _WITHOUT_DOTS
)
_REPEATED = re.compile(r"(.)(?=\1)")
_MAYBE_DISTORTED = re.compile(r"[äöü]|(.)(?=\1).*?(.)\2")
_MOST_READINGS = 64
# A stretched letter more often stands for a double one than frequency suggests: "as", "ass".
_DOUBLE_LETTER_BONUS = 100
_COMMON_SHARE = 5e-5


def plain_letters(text: str) -> str:
    """This comes first, so that disguised links and handles are found."""
    if text.isascii():
        return text
    text = _HONORIFIC.sub(" ", text)
    text = _DECORATION.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKD", text)))
    return _latinise(unicodedata.normalize("NFC", _STRAY_DOTS.sub("", text)))


def outline(text: str) -> str:
    """What a lower-case word shares with each reading of its digits and its stretched letters."""
    return _REPEATED.sub("", text.translate(_OUTLINE))


class Unmasker:
    """Reads a doubtful word as the likeliest one in a checkpoint's word counts."""

    def __init__(self, counts: Mapping[str, int], segmenter: HashtagSegmenter) -> None:
        self._counts = counts
        self._common = _COMMON_SHARE * sum(counts.values())
        self._segmenter = segmenter
        self._mended, self._readings = Memo(self._mend), Memo(self._reading, 10_000)

    def closed_up(self, text: str) -> str:
        """With spaced-out letters side by side."""
        if not _MAYBE_SPACED.search(text):
            return text
        closed = _SPACED.sub(self._close_up, text)
        # Two letters in a row are no disguise, unless much of the text is spaced out too.
        is_spaced_out = len(text) - len(closed) > len(text) // 5
        return _SPACED_PAIR.sub(self._close_up, closed) if is_spaced_out else closed

    def words(self, text: str) -> list[str]:
        """The words in lower case, without stand-ins for letters and without stretching."""
        text = text.casefold()
        if _STAND_IN.search(text):
            text = self._read_stand_ins(text)
        return list(self._mended.each(text.split()))

    def _close_up(self, match: regex.Match[str]) -> str:
        letters = match[0].split(match[1])
        # Many Hindi words are one syllable long.
        if sum(map(str.isdigit, letters)) * 2 > len(letters) or all(
            not letter.isascii() and self._counts.get(letter, 0) > self._common
            for letter in letters
        ):
            return match[0]
        run = "".join(letters).casefold()
        if any(map(str.isdigit, run)):
            return run
        parts = (run[start : start + LONGEST_RUN] for start in range(0, len(run), LONGEST_RUN))
        return " ".join(word for part in parts for word in self._segmenter.words(part))

    def _read_stand_ins(self, text: str) -> str:
        doubtful = [word for word in _WITH_STAND_INS.findall(text) if not word.isalpha()]
        known = {word: reading for word in doubtful if (reading := self._readings[word])}
        # "A55" and "50" are a phone and a number, unless the rest of the text is disguised too.
        readings = {word: reading for word, reading in known.items() if _is_plain_disguise(word)}
        if len(readings) > 1:
            guesses = {
                word: "".join(_READINGS.get(sign, sign)[0] for sign in word)
                for word in doubtful
                if not word.isdigit()
            }
            readings = guesses | known
        if not readings:
            return text
        return _WITH_STAND_INS.sub(lambda match: readings.get(match[0], match[0]), text)

    def _reading(self, word: str) -> str | None:
        return self._likeliest(_READINGS.get(sign, sign) for sign in word)

    def _likeliest(self, choices: Iterable[Iterable[str]]) -> str | None:
        """The most frequent known word that takes one of each of `choices`, in order."""
        readings = map("".join, itertools.islice(itertools.product(*choices), _MOST_READINGS))
        return max(filter(self._counts.__contains__, readings), key=self._weight, default=None)

    def _weight(self, word: str) -> int:
        doubled = any(a == b for a, b in itertools.pairwise(word))
        return self._counts[word] * (_DOUBLE_LETTER_BONUS if doubled else 1)

    def _mend(self, token: str) -> str:
        if token in self._counts or not _MAYBE_DISTORTED.search(token):
            return token
        return _WORD.sub(self._unstretch_word, token)

    def _unstretch_word(self, match: regex.Match[str]) -> str:
        word = match[0]
        if word in self._counts:
            return word
        runs = [run[0] for run in _RUN.finditer(word)]
        # One double letter in an unknown word is more likely a name than a disguise.
        # Hindi's "chh" is a single sound.
        if len(word) - len(runs) - (runs[:2] == ["c", "hh"]) > 1:
            shortest = "".join(run[0] if len(run) > 2 else run for run in runs)
            return self._likeliest(dict.fromkeys((r[0], r[:2])) for r in runs) or shortest
        undotted = word.translate(_WITHOUT_DOTS)
        return undotted if undotted in self._counts else word


def _is_plain_disguise(word: str) -> bool:
    has_letters = sum(map(str.isalpha, word))
    return bool(_INSIDE_A_WORD.search(word)) or (len(word) > 3 and has_letters > 1) or "$$" in word


def _latinise(text: str) -> str:
    """Real Greek or Russian has letters that look like no Latin one, and is left as it is."""
    if not _OTHER_LETTER.search(text):
        return text
    if not _OTHER_LETTER.search(latin := text.translate(_LOOK_ALIKES)):
        return latin
    return _MIXED_WORD.sub(lambda match: match[0].translate(_LOOK_ALIKES), text)
