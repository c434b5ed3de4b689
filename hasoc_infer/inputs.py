"""Turn texts into what the network reads. Training and serving both come through here."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import regex
from tokenizers import Encoding, Tokenizer

from hasoc_infer.checkpoint import Architecture
from hasoc_infer.emojis import describe
from hasoc_infer.hashtags import HashtagSegmenter
from hasoc_infer.preprocess import preprocess

TokenIds = tuple[int, ...]

# The words of further tags are still read, as part of the text.
_MOST_HASHTAG_VECTORS = 16
# Tokenizers read these as spaces, which would cut a word in two.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\ufffd]+")
# At least a dozen characters, so that an abbreviation is not taken for a sentence.
_SENTENCE = regex.compile(r"(?s)\S.{12,}?[.!?।](?=\s)|\S.*")
_LONGEST_SENTENCE = 40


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
        self._tokenizer.no_truncation()
        self._room = architecture.window - self._tokenizer.num_special_tokens_to_add(False)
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

    def tokens(self, text: str) -> TokenIds:
        """As much of the text as one window holds."""
        encoding = self._encode(text)
        encoding.truncate(self._room)
        return tuple(self._tokenizer.post_process(encoding).ids)

    def windows(self, text: str) -> list[TokenIds]:
        """The whole text in one window if it fits, else each distinct sentence in its own.

        A full window of harmless prose would drown one abusive sentence.
        """
        encoding = self._encode(text)
        if len(encoding) <= self._room:
            return [tuple(self._tokenizer.post_process(encoding).ids)]
        windows: dict[TokenIds, None] = {}
        longest = min(_LONGEST_SENTENCE, self._room)
        for sentence in dict.fromkeys(_SENTENCE.findall(text)):
            encoding = self._encode(sentence)
            encoding.truncate(longest, stride=longest // 4)
            first = self._tokenizer.post_process(encoding)
            windows.update(dict.fromkeys(tuple(part.ids) for part in (first, *first.overflowing)))
        return list(windows)

    def _encode(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, phrases)))
