"""The order in which an epoch sees its examples."""

import random
from collections import defaultdict
from collections.abc import Sequence

from training.data.examples import Example
from training.recipe import Recipe

_BATCHES_SORTED_TOGETHER = 24


def epoch_batches(
    examples: Sequence[Example], lengths: Sequence[int], recipe: Recipe, epoch: int
) -> list[list[int]]:
    """Random batches of rows of similar length, so that little work goes into padding."""
    shuffler = random.Random(f"{recipe.seed}/{epoch}")
    if recipe.balance == "sampling":
        rows = _balanced(examples, shuffler)
    else:
        rows = list(range(len(examples)))
    shuffler.shuffle(rows)
    size, stretch = recipe.batch_size, recipe.batch_size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(rows), stretch):
        rows[start : start + stretch] = sorted(
            rows[start : start + stretch], key=lengths.__getitem__
        )
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    shuffler.shuffle(batches)
    return batches


def _balanced(examples: Sequence[Example], shuffler: random.Random) -> list[int]:
    """As many rows as there are examples, with an equal share from each class."""
    classes: dict[object, list[int]] = defaultdict(list)
    for row, example in enumerate(examples):
        classes[example.task2].append(row)
    decks = [shuffler.sample(rows, len(rows)) for rows in classes.values()]
    turns = (divmod(draw, len(decks)) for draw in range(len(examples)))
    return [decks[deck][turn % len(decks[deck])] for turn, deck in turns]
