"""Emoji vectors from a binary word2vec file, such as emoji2vec's."""

from pathlib import Path

import emoji
import numpy as np

from hasoc_infer.arrays import Floats
from hasoc_infer.errors import HasocError


def read_emoji_vectors(path: Path) -> dict[str, Floats]:
    """A vector under every spelling of each emoji, with and without the variation selector."""
    header, _, body = path.read_bytes().partition(b"\n")
    vectors: dict[str, Floats] = {}
    try:
        count, width = map(int, header.split())
        start = 0
        for _row in range(count):
            gap = body.index(b" ", start)
            word = body[start:gap].decode().strip()
            vectors[_bare(word)] = np.frombuffer(body, "<f4", width, gap + 1)
            start = gap + 1 + 4 * width
    except ValueError as error:
        raise HasocError(f"{path} is not a binary word2vec file.") from error
    table = {e: vectors[_bare(e)] for e in emoji.EMOJI_DATA if _bare(e) in vectors}
    if not table:
        raise HasocError(f"{path} holds no emoji.")
    return table


def _bare(symbol: str) -> str:
    return symbol.replace("\ufe0f", "")
