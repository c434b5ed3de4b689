"""Check that parsing, preprocessing and tokenizing take linear time, on the worst texts found."""

import json
import random
import time

import click

from hasoc_infer.checkpoint import Checkpoint
from hasoc_infer.inputs import InputMaker
from hasoc_infer.posts import MAX_CHARACTERS, parse_post

PIECES = [
    *"aA1 .,!-_/:;)@#&=\n",
    "la",
    "hai ",
    "а",
    "$",
    "ß",
    "क",
    "ि",
    "\u0301",
    "\u200d",
    "🙂",
    "🇩",
    "\ud83d",
    "http://",
    "www.",
    "&amp;",
]


def seconds(maker, make_text, length):
    """The best of two different texts, since the segmenter remembers."""
    times = []
    for _ in range(2):
        value = json.dumps({"text": make_text(length)[:length]}).encode()
        start = time.process_time()
        maker.windows(maker.prepare(parse_post(value).text).text)
        times.append(time.process_time() - start)
    return min(times)


@click.command(help=__doc__)
@click.option("--patterns", default=200)
@click.option("--seed", default=1)
def main(patterns, seed):
    checkpoint, dice = Checkpoint.open(), random.Random(seed)
    maker = InputMaker.of(checkpoint)

    def distinct_tags(length):
        return " ".join("#" + "".join(dice.choices("aeinrst", k=48)) for _ in range(length // 50))

    def spaced_letters(length):
        return " ".join(dice.choices("aeinrst", k=length // 2))

    cases = {"distinct 48-letter hashtags": distinct_tags, "spaced letters": spaced_letters}
    for _ in range(patterns):
        prefix, unit = dice.choice(PIECES), "".join(dice.choices(PIECES, k=dice.randint(1, 4)))
        cases[ascii((prefix, unit))] = lambda n, prefix=prefix, unit=unit: (
            prefix + unit * (n // len(unit))
        )
    results = []
    for name, make_text in cases.items():
        whole, quarter = (seconds(maker, make_text, MAX_CHARACTERS // part) for part in (1, 4))
        results.append((whole, whole / quarter, name))
    click.echo("At the limit, and against a quarter of it (4 is linear, 16 quadratic):")
    for whole, growth, name in sorted(results, reverse=True)[:5]:
        click.echo(f"{whole * 1000:6.0f} ms  x{growth:.1f}  {name}")


if __name__ == "__main__":
    main()
