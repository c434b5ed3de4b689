"""Turn texts into what the network reads. Training and serving both come through here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import regex
from tokenizers import Tokenizer

from hasoc_infer.checkpoint import Architecture
from hasoc_infer.emojis import describe
from hasoc_infer.hashtags import HashtagSegmenter
from hasoc_infer.preprocess import preprocess

TokenIds = tuple[int, ...]

# The words of further tags are still read, as part of the text.
_MOST_HASHTAG_VECTORS = 16
# Tokenizers read these as spaces, which would cut a word in two.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\ufffd]+")


class Input(NamedTuple):
    """All that a score depends on: tweets with equal inputs get equal scores."""

    text: str
    emojis: tuple[str, ...]
    hashtags: tuple[str, ...]


NOTHING = Input("", (), ())


class InputMaker:
    def __init__(
        self, tokenizer_json: str, word_counts: Mapping[str, int], architecture: Architecture
    ) -> None:
        self._architecture = architecture
        self.segmenter = HashtagSegmenter(word_counts)
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(architecture.window, stride=architecture.window // 8)
        self._tokenizer.encode_special_tokens = True

    def prepare(self, text: str) -> Input:
        architecture = self._architecture
        tweet = preprocess(text, self.segmenter, spell_out_hashtags=architecture.spell_out_hashtags)
        if tweet.is_empty:
            return NOTHING
        emojis = map(describe, tweet.emojis) if architecture.emoji == "encoder" else tweet.emojis
        hashtags = _distinct(" ".join(words) for words in tweet.segments)
        return Input(
            tweet.cleaned if tweet.cleaned.isascii() else _INVISIBLE.sub("", tweet.cleaned),
            _distinct(emojis) if architecture.emoji else (),
            hashtags[:_MOST_HASHTAG_VECTORS] if architecture.hashtags else (),
        )

    def windows(self, text: str) -> list[TokenIds]:
        """Overlapping runs of tokens that cover the whole text."""
        first = self._tokenizer.encode(text)
        return [tuple(window.ids) for window in (first, *first.overflowing)]

    def first_windows(self, texts: Sequence[str]) -> list[TokenIds]:
        return [self.windows(text)[0] for text in texts]


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, phrases)))
