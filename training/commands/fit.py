"""`hasoc-train fit`."""

from dataclasses import replace
from pathlib import Path

import click
from rich.console import Console

from hasoc_infer.engines import choose_device
from training.commands.common import (
    FILE,
    FOLDER,
    device_option,
    progress_bars,
    require_train_extra,
    with_reader,
)
from training.data import DataReader
from training.evaluation.tables import scores_table
from training.recipe import DEFAULT_ENCODER, Recipe

_POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--out", required=True, type=FOLDER, help="The checkpoint folder to write.")
@click.option(
    "--encoder",
    help=f"A Hugging Face encoder, a checkpoint folder to continue from, or `bundled`. "
    f"Default: {DEFAULT_ENCODER}.",
)
@click.option("--epochs", type=_POSITIVE, help="Default: 3.")
@click.option("--batch-size", type=_POSITIVE, help="Default: 32.")
@click.option(
    "--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="Default: by encoder width."
)
@click.option("--folds", type=_POSITIVE, help="Train an ensemble of this many folds.")
@click.option("--seed", type=click.IntRange(0, 2**32), help="Default: 42.")
@click.option(
    "--validation", multiple=True, type=FILE, help="Rows to validate on. Default: a tenth of FILES."
)
@click.option("--corpus", multiple=True, type=FILE, help="More tweets for the hashtag word counts.")
@click.option("--name", help="The name in each event's `model`. Default: the folder's.")
@device_option
@with_reader
def fit(
    files: tuple[Path, ...],
    out: Path,
    validation: tuple[Path, ...],
    corpus: tuple[Path, ...],
    name: str | None,
    device: str,
    reader: DataReader,
    **changes: object,
) -> None:
    """Fine-tune an encoder on labelled FILES. If it is interrupted, the same command resumes it."""
    sources = {path: reader.read_labelled(path) for path in files}
    held_out = [example for path in validation for example in reader.read_labelled(path)]
    require_train_extra()
    from training.export.save import STATE_FOLDER, check_destination, save_checkpoint
    from training.fit import Workshop
    from training.model_card import model_card

    check_destination(out)
    recipe, name = Recipe().changed(**changes), name or out.resolve().name
    with progress_bars() as progress:
        workshop = Workshop(progress, choose_device(device), out / STATE_FOLDER)
        fitted = workshop.fit(
            recipe,
            [example for examples in sources.values() for example in examples],
            held_out,
            (text for path in corpus for text in reader.texts(path)),
        )
        progress.add_task("Exporting", total=None)
        model = replace(fitted.model, card=model_card(name, recipe, sources, fitted))
        checkpoint = save_checkpoint(model, out, name)
    workshop.forget_progress()
    Console().print(scores_table("Validation macro-F1", [(name, fitted.validation)]))
    click.echo(f"Wrote {checkpoint.model_id}. Serve it with --model {out}")
