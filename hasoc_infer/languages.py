"""Tell whether a checkpoint knows a text's language."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

# ISO 639's and Twitter's codes for "undetermined" and "no language".
_NO_LANGUAGE = {"", "und", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst"}


def primary_language(tag: str | None) -> str | None:
    """`de` for `de-AT`, `DE` or `de_DE`; None for a tag that names no language."""
    primary = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return None if primary in _NO_LANGUAGE else primary


@lru_cache(maxsize=8192)
def _script(character: str) -> str | None:
    letter = unicodedata.normalize("NFKC", character)[0]
    return unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else None


def count_scripts(text: str) -> Counter[str]:
    """The number of letters per script, as Unicode names them: LATIN, DEVANAGARI, ..."""
    return Counter(filter(None, map(_script, text)))


def is_foreign_tag(tag: str | None, known: Collection[str]) -> bool:
    language = primary_language(tag)
    return bool(known) and language is not None and language not in known


def is_foreign_script(text: str, known: Collection[str]) -> bool:
    """Whether most of the letters are in scripts other than the known ones."""
    if text.isascii() and "LATIN" in known:
        return False
    letters = count_scripts(text)
    return 2 * sum(letters[script] for script in known) < letters.total()
