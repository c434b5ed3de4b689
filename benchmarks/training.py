"""Time `hasoc-train fit`, as the rows that it learns from each second."""

import random
import time

import click
from rich.progress import Progress

from training.data.examples import DataReader
from training.fit import fit
from training.recipe import DEFAULT_ENCODER, DEFAULT_STUDENT, Recipe
from training.runtime import Runtime


class StepTimes(Progress):
    def __init__(self):
        super().__init__(disable=True)
        self.times = []

    def advance(self, *_):
        self.times.append(time.perf_counter())


@click.command(help=f"{__doc__} FILES hold labelled tweets.")
@click.argument("files", nargs=-1, required=True)
@click.option("--rows", default=1600)
@click.option("--device", default="cpu")
def main(files, rows, device):
    examples = [example for file in files for example in DataReader().read_labelled(file)]
    *sample, held_out = random.Random(0).sample(examples, rows + 1)
    for encoder, dropout in (
        (DEFAULT_STUDENT, False),
        (DEFAULT_STUDENT, True),
        (DEFAULT_ENCODER, True),
    ):
        recipe, steps = Recipe(encoder=encoder, epochs=1, encoder_dropout=dropout), StepTimes()
        fit(Runtime(steps, device), recipe, sample, [held_out])
        rate = recipe.batch_size * (len(steps.times) - 1) / (steps.times[-1] - steps.times[0])
        click.echo(f"{encoder}, dropout {'on' if dropout else 'off'}: {rate:.0f} rows/s")


if __name__ == "__main__":
    main()
