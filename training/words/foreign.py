"""The common words of languages that a checkpoint does not know, to tell its texts from theirs."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

import wordfreq

from hasoc_infer.text.languages import ForeignWords, count_scripts, own_share, unlisted_evidence

_WORDS_PER_LANGUAGE = 1000


def foreign_words(
    counts: Mapping[str, int], languages: Collection[str], scripts: Collection[str]
) -> ForeignWords:
    """Per word and language: how much more it speaks for that language than if it were unlisted."""
    table: ForeignWords = defaultdict(dict)
    total = sum(counts.values()) / max(len(languages), 1)
    for language in sorted(_other_languages(languages)):
        for word, share in _common_words(language).items():
            if word.isalpha() and count_scripts(word).keys() <= set(scripts):
                own = own_share(counts, word, total)
                table[word][language] = round(math.log(share / own) - unlisted_evidence(own))
    return table


def _other_languages(languages: Collection[str]) -> set[str]:
    """Rows without a language leave it open which ones the checkpoint knows."""
    return set(wordfreq.available_languages("small")) - set(languages) if languages else set()


@cache
def _common_words(language: str) -> dict[str, float]:
    shares = wordfreq.get_frequency_dict(language, "small")
    common = wordfreq.top_n_list(language, _WORDS_PER_LANGUAGE, "small")
    return {word: shares[word] for word in common}
