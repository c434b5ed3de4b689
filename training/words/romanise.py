"""Hindi as people type it in Latin letters, and the table that reads it back."""

import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain

import regex
import wordfreq

from hasoc_infer.text.hinglish import sound_keys


def _table(letters: str, sounds: str) -> dict[str, str]:
    return dict(zip(letters, sounds.split(), strict=True))


_CONSONANTS = _table(
    "कखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसह",
    "k kh g gh n ch chh j jh n t th d dh n t th d dh n p ph b bh m y r l l v sh sh s h",
)
_VOWELS = _table("अआइईउऊऋएऐओऔऑ", "a aa i i u oo ri e ai o au o")
_SIGNS = _table("ािीुूृेैोौॉ", "a i i u oo ri e ai o au o") | {"्": ""}
_LONG_SIGNS = _SIGNS | {"ा": "aa", "ू": "u"}
_DOUBLED = regex.compile(r"aa(?=.)|([^aeiou])\1")
_VERB_ENDINGS = ("नी", "ने", "ता", "ती", "ते", "ूंगा", "ेंगे")
_SYLLABLE = regex.compile(
    f"(?:([{''.join(_CONSONANTS)}])़?([{''.join(_SIGNS)}])?|([{''.join(_VOWELS)}]))([ंँ])?"
)
_HINDI_WORD = regex.compile(r"[\u0900-\u0963]+")
_SHORTEST_LOOSE_KEY = 4
_ENGLISH_SHARE = 4e-6
_HINDI_MAJORITY = 8


def romanise(text: str) -> str:
    return _HINDI_WORD.sub(lambda match: _romanise_word(match[0]), text).replace("।", ".")


def _romanise_word(word: str, signs: Mapping[str, str] = _SIGNS) -> str:
    syllables = _SYLLABLE.findall(unicodedata.normalize("NFD", word).replace("ज्ञ", "ग्य"))
    vowels = [_VOWELS.get(vowel) or signs.get(sign, "a") for _, sign, vowel, _ in syllables]
    # The built-in "a" is silent at the end, and between two spoken syllables.
    for place in range(len(syllables) - 1, 0, -1):
        is_built_in = not any(syllables[place][1:])
        is_last = place == len(syllables) - 1
        if is_built_in and (
            is_last or (vowels[place - 1] and vowels[place + 1] and syllables[place + 1][0])
        ):
            vowels[place] = ""
    return "".join(
        _CONSONANTS.get(consonant, "") + vowel + "n" * bool(nasal)
        for (consonant, _, _, nasal), vowel in zip(syllables, vowels, strict=True)
    )


def hindi_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """The table that `Hinglish` reads. Of words that sound alike, the most frequent wins."""
    spellings: dict[str, str] = {}
    words = sorted(filter(_HINDI_WORD.fullmatch, counts), key=lambda word: -counts[word])
    for word in chain(words, _verb_forms(counts)):
        close, loose = sound_keys(_romanise_word(word))
        if (winner := spellings.setdefault(close, word)) != word:
            # A doubled letter tells "maar" (hit) from "mar" (die), and "sunni" from "suni".
            own, other = (_romanise_word(each, _LONG_SIGNS) for each in (word, winner))
            if len(_DOUBLED.findall(own)) > len(_DOUBLED.findall(other)):
                spellings.setdefault(f"={regex.sub('aa$', 'a', own)}", word)
        if word in counts and len(loose) >= _SHORTEST_LOOSE_KEY:
            spellings.setdefault(loose, word)
    for word in words:
        if word[1:].endswith("नी") and word[:-1] + "े" in counts:
            roman = _romanise_word(word)
            if spellings.get(f"={roman}", spellings[sound_keys(roman)[0]]) != word:
                spellings.setdefault(f">{roman}", word)
    hindi = wordfreq.get_frequency_dict("hi", "small")
    for word, share in wordfreq.get_frequency_dict("en", "small").items():
        rival = next(filter(None, map(spellings.get, sound_keys(word))), None)
        if rival and share > max(_ENGLISH_SHARE, hindi.get(rival, 0) / _HINDI_MAJORITY):
            spellings[f"={word}"] = word
    return spellings


def _verb_forms(counts: Mapping[str, int]) -> Iterator[str]:
    """Word lists lack the rarer forms of common verbs, the future tense of threats among them."""
    for word in counts:
        stem = word.removesuffix("ना")
        if stem != word and stem + "ने" in counts and stem[-1:] in _CONSONANTS:
            yield from (form for end in _VERB_ENDINGS if (form := stem + end) not in counts)
