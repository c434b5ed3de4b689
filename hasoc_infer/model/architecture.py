"""The choices that shape the network and its input."""

from dataclasses import dataclass
from typing import Literal

from hasoc_infer.prediction import HOF_CATEGORIES


@dataclass(frozen=True)
class Architecture:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    pooling: Literal["mean", "first", "mean+max"] = "mean"
    emoji: Literal["encoder", "word2vec"] | None = "encoder"
    hashtags: Literal["encoder", "frozen-copy"] | None = "encoder"
    spell_out_hashtags: bool = True
    head_width: int = 128
    """Hidden units of each head; 0 makes the heads linear."""
    window: int = 128
    """The most tokens in one encoder pass."""
    respell: bool = False
    """Read text in lower case, with disguises undone and Hindi in Devanagari."""
    exits: tuple[int, ...] = ()
    """The layers after which a text may leave. They cut the encoder into blocks."""
    threats: bool = False
    """The second stage also scores whether a text threatens."""

    @property
    def blocks(self) -> int:
        return len(self.exits) + 1

    @property
    def scores(self) -> int:
        """How many a text gets: HOF, each category, and perhaps a threat."""
        return 1 + len(HOF_CATEGORIES) + (1 if self.threats else 0)

    def depths(self, layers: int, has_ngrams: bool) -> list[int]:
        """The encoder layers that a text has taken by each exit."""
        return [0, *self.exits, layers] if has_ngrams else [*self.exits, layers]
