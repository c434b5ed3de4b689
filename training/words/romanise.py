"""The table that reads romanised Hindi back."""

from collections.abc import Iterator, Mapping
from itertools import chain

import regex
import wordfreq

from hasoc_infer.text.hinglish import sound_keys
from hasoc_infer.text.romanise import CONSONANTS, HINDI_WORD, SIGNS, romanise_word
from hasoc_infer.text.swearing import in_one_spelling
from training.words.swearing import listed

_LONG_SIGNS = SIGNS | {"ा": "aa"}
_DOUBLED = regex.compile(r"aa(?=.)|([^aeiou])\1")
_VERB_ENDINGS = ("नी", "ने", "ता", "ती", "ते", "ूंगा", "ेंगे")
_SHORTEST_LOOSE_KEY = 4
_ENGLISH_SHARE = 4e-6
_HINDI_MAJORITY = 8


def hindi_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """The table that `Hinglish` reads. Of words that sound alike, the most frequent wins."""
    spellings: dict[str, str] = {}
    words = sorted(filter(HINDI_WORD.fullmatch, counts), key=lambda word: -counts[word])
    for word in chain(words, _verb_forms(counts)):
        close, loose = sound_keys(romanise_word(word))
        if (winner := spellings.setdefault(close, word)) != word:
            # A doubled letter tells "maar" (hit) from "mar" (die), and "chhoot" from a swear word.
            own, other = (romanise_word(each, _LONG_SIGNS) for each in (word, winner))
            if len(_DOUBLED.findall(own)) > len(_DOUBLED.findall(other)):
                for typed in (own, own.replace("oo", "u")):
                    spellings.setdefault(f"={regex.sub('aa$', 'a', typed)}", word)
        if word in counts and len(loose) >= _SHORTEST_LOOSE_KEY:
            spellings.setdefault(loose, word)
    for word in words:
        if word[1:].endswith("नी") and word[:-1] + "े" in counts:
            roman = romanise_word(word)
            if spellings.get(f"={roman}", spellings[sound_keys(roman)[0]]) != word:
                spellings.setdefault(f">{roman}", word)
    return spellings | {f"={word}": word for word in _english_words(spellings)}


def _english_words(spellings: Mapping[str, str]) -> Iterator[str]:
    """Those that stay English, though a Hindi word sounds like them."""
    hindi, swear_words = wordfreq.get_frequency_dict("hi", "small"), set(listed("anywhere"))
    for word, share in wordfreq.get_frequency_dict("en", "small").items():
        rival = next(filter(None, map(spellings.get, sound_keys(word))), None)
        if rival in swear_words or (
            rival and share > max(_ENGLISH_SHARE, hindi.get(rival, 0) / _HINDI_MAJORITY)
        ):
            yield word


def _verb_forms(counts: Mapping[str, int]) -> Iterator[str]:
    """Word lists lack the rarer forms of common verbs, the future tense of threats among them."""
    for word in counts:
        stem = word.removesuffix("ना")
        if stem != word and stem + "ने" in counts and in_one_spelling(stem)[-1:] in CONSONANTS:
            yield from (form for end in _VERB_ENDINGS if (form := stem + end) not in counts)
