"""`hasoc-train evaluate`."""

import dataclasses
import functools
import json
from pathlib import Path

import click
from rich.console import Console

from hasoc_infer import Classifier
from training.commands.common import (
    FILE,
    device_option,
    progress_bars,
    require_train_extra,
    with_reader,
)
from training.data.examples import DataReader
from training.evaluation.tables import verdict_tables
from training.evaluation.verdict import judge


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--model", envvar="HASOC_MODEL", help="The checkpoint. Default: the bundled one.")
@click.option("--against", help="A second checkpoint to show beside it, or `bundled`.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Default: each checkpoint's own.")
@click.option("--caution", default=1.0, help="How sure a text must be to stop early; inf: never.")
@click.option("--disguises", is_flag=True, help="Also disguise the flagged posts, and try again.")
@click.option("--html", "html_path", type=FILE, help="Write a self-contained report here.")
@click.option("--json", "json_path", type=FILE, help="Write JSON here; - is standard output.")
@device_option
@with_reader
def evaluate(
    files: tuple[Path, ...],
    model: str | None,
    against: str | None,
    threshold: float | None,
    caution: float,
    disguises: bool,
    html_path: Path | None,
    json_path: Path | None,
    device: str,
    reader: DataReader,
) -> None:
    """Judge a checkpoint on FILES, through the engine that serves it."""
    if html_path:
        require_train_extra()
    examples = [example for path in files for example in reader.read(path)]
    verdicts = []
    with progress_bars() as progress:
        for name in [model, against] if against else [model]:
            classifier = Classifier.load(name, device=device, threshold=threshold, caution=caution)
            bar = progress.add_task("Labelling", total=len(examples))
            advance = functools.partial(progress.advance, bar)
            verdicts.append(judge(classifier, examples, advance, disguises))
    if str(json_path) != "-":
        Console().print(*verdict_tables(verdicts))
    if json_path:
        with click.open_file(json_path, "w", "utf-8") as file:
            print(json.dumps([dataclasses.asdict(v) for v in verdicts], indent=2), file=file)
    if html_path:
        from training.evaluation.report import html_report

        html_path.write_text(html_report(verdicts, [path.name for path in files]), "utf-8")
