"""Cut work into portions by its size, since a count of texts does not bound memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def portions(
    items: Iterable[Item], size: Callable[[Item], int], limit: int
) -> Iterator[list[Item]]:
    """The items in order, in lists within the limit. A larger item gets a list of its own."""
    portion: list[Item] = []
    filled = 0
    for item in items:
        filled += (own := size(item))
        if portion and filled > limit:
            yield portion
            portion, filled = [], own
        portion.append(item)
    if portion:
        yield portion
