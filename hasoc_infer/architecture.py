"""The choices that shape the network and its input."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Architecture:
    """The defaults are what a checkpoint means when it leaves a field out."""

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
    """The layers after which a text may leave. They cut the encoder into legs."""
    threats: bool = False
    """The second stage also scores whether a text threatens."""

    @property
    def legs(self) -> int:
        return len(self.exits) + 1

    def depths(self, layers: int, has_ngrams: bool) -> list[int]:
        """The encoder layers that a text has taken by each step of the cascade."""
        return [*[0] * has_ngrams, *self.exits, layers]
