"""Hindi as people type it in Latin letters, and the table that reads it back."""

import unicodedata
from collections.abc import Mapping

import regex
import wordfreq

from hasoc_infer.hinglish import sound_keys


def _table(letters: str, sounds: str) -> dict[str, str]:
    return dict(zip(letters, sounds.split(), strict=True))


_CONSONANTS = _table(
    "कखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसह",
    "k kh g gh n ch chh j jh n t th d dh n t th d dh n p ph b bh m y r l l v sh sh s h",
)
_VOWELS = _table("अआइईउऊऋएऐओऔऑ", "a aa i i u oo ri e ai o au o")
_SIGNS = _table("ािीुूृेैोौॉ", "a i i u oo ri e ai o au o") | {"्": ""}
_SYLLABLE = regex.compile(
    f"(?:([{''.join(_CONSONANTS)}])़?([{''.join(_SIGNS)}])?|([{''.join(_VOWELS)}]))([ंँ])?"
)
_HINDI_WORD = regex.compile(r"[\u0900-\u0963]+")
_SHORTEST_LOOSE_KEY = 4
_ENGLISH_SHARE = 4e-6
_HINDI_MAJORITY = 8


def romanise(text: str) -> str:
    return _HINDI_WORD.sub(lambda match: _romanise_word(match[0]), text).replace("।", ".")


def _romanise_word(word: str) -> str:
    syllables = _SYLLABLE.findall(unicodedata.normalize("NFD", word).replace("ज्ञ", "ग्य"))
    vowels = [_VOWELS.get(vowel) or _SIGNS.get(sign, "a") for _, sign, vowel, _ in syllables]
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
    for word in sorted(filter(_HINDI_WORD.fullmatch, counts), key=lambda word: -counts[word]):
        close, loose = sound_keys(_romanise_word(word))
        spellings.setdefault(close, word)
        if len(loose) >= _SHORTEST_LOOSE_KEY:
            spellings.setdefault(loose, word)
    hindi = wordfreq.get_frequency_dict("hi", "small")
    for word, share in wordfreq.get_frequency_dict("en", "small").items():
        rival = next(filter(None, map(spellings.get, sound_keys(word))), None)
        if rival and share > max(_ENGLISH_SHARE, hindi.get(rival, 0) / _HINDI_MAJORITY):
            spellings[f"={word}"] = word
    return spellings
