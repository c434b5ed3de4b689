"""The word statistics that segment hashtags."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import regex
import wordfreq

from hasoc_infer.text.hashtags import HashtagSegmenter
from hasoc_infer.text.preprocess import preprocess

_DEFAULT_LANGUAGES = ("en", "de", "hi")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_STRETCHED = regex.compile(r"(.)\1\1")
_SCALE = 10**8
# Rarer words are mostly typing slips and names of private people.
_FEWEST_SIGHTINGS = 4


def count_words(texts: Iterable[str], languages: Iterable[str]) -> dict[str, int]:
    """wordfreq's lists, plus the tweets' own words: these bring slang and romanised Hindi."""
    counts: Counter[str] = Counter()
    for language in sorted({*_DEFAULT_LANGUAGES, *languages}):
        counts.update(_published_counts(language))
    segmenter = HashtagSegmenter(dict(counts))
    seen: Counter[str] = Counter()
    for text in dict.fromkeys(
        preprocess(t, segmenter, spell_out_hashtags=False).cleaned for t in texts
    ):
        seen.update(_WORD.findall(text.casefold()))
    weight = _SCALE / max(seen.total(), 10**6)
    for word, times in seen.items():
        if times >= _FEWEST_SIGHTINGS and not _STRETCHED.search(word):
            counts[word] += round(times * weight)
    return dict(counts.most_common())


@cache
def _published_counts(language: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    if language in wordfreq.available_languages("small"):
        for word, share in wordfreq.get_frequency_dict(language, "small").items():
            # Tags cannot hold apostrophes.
            if _WORD.fullmatch(bare := word.replace("'", "")):
                counts[bare] += round(share * _SCALE)
    return counts
