"""The project's swear words, as a checkpoint stores them."""

import fnmatch
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from hasoc_infer.text.swearing import SwearList

_FILE: dict[str, Any] = tomllib.loads((files(__package__) / "swearing.toml").read_text("utf-8"))
# About the count of wordfreq's rarest words.
_UNSEEN_COUNT = 100


def entries(kind: str) -> dict[str, list[str]]:
    """Per language, the words and phrases of one kind."""
    return {
        language: [entry.replace("_", " ") for entry in lists[kind].split()]
        for language, lists in _FILE.items()
        if isinstance(lists, dict)
    }


def listed(kind: str) -> list[str]:
    return [entry for own in entries(kind).values() for entry in own]


def swear_list(counts: Mapping[str, int]) -> SwearList:
    """With each known word that a pattern matches, so that a masked one can be read."""
    patterns = [entry for entry in listed("anywhere") if "*" in entry]
    words = {
        entry.strip("*") for entry in listed("anywhere") if "*" not in entry or entry.isascii()
    }
    words.update(word for pattern in patterns for word in fnmatch.filter(counts, pattern))
    words.difference_update(listed("harmless"))
    return SwearList(
        words=sorted(words),
        patterns=patterns,
        at_home={word: language for language, own in entries("at_home").items() for word in own},
        if_masked=listed("doubtful"),
        signs=entries("signs"),
        harmless=listed("harmless"),
        emoji=_FILE["emoji"],
    )


def with_swear_words(counts: Mapping[str, int]) -> dict[str, int]:
    """Disguises are undone, and hashtags split, only into words that have a count."""
    words = (entry for entry in listed("anywhere") if "*" not in entry and " " not in entry)
    return dict.fromkeys((word for word in words if len(word) > 4), _UNSEEN_COUNT) | dict(counts)
