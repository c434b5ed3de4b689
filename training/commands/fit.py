"""`hasoc-train fit` and `hasoc-train distill`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from hasoc_infer.commands import stacked
from hasoc_infer.engines import choose_device
from training.commands.common import (
    FILE,
    FOLDER,
    device_option,
    layers_option,
    progress_bars,
    require_train_extra,
    with_reader,
)
from training.data.examples import DataReader, Example
from training.evaluation.tables import scores_table
from training.export.folder import STATE_FOLDER, check_destination
from training.recipe import DEFAULT_ENCODER, DEFAULT_STUDENT, Recipe

_POSITIVE = click.IntRange(min=1)
_RATE = click.FloatRange(0, 1, min_open=True)


def _layer_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


_with_training_options = stacked(
    click.argument("files", nargs=-1, required=True, type=FILE),
    click.option("--out", required=True, type=FOLDER, help="The checkpoint folder to write."),
    click.option("--encoder", help="A Hugging Face encoder, a checkpoint folder, or `bundled`."),
    layers_option,
    click.option("--feed-forward", type=_POSITIVE, help="Keep only this many units a layer."),
    click.option("--epochs", type=_POSITIVE, help="Default: 3."),
    click.option("--batch-size", type=_POSITIVE, help="Default: 32."),
    click.option("--learning-rate", type=_RATE, help="Default: by the encoder's width."),
    click.option("--encoder-dropout/--no-encoder-dropout", default=None, help="Default: on."),
    click.option(
        "--freeze",
        type=click.Choice(["nothing", "words"]),
        help="Default: words, whose embeddings then stay as they are.",
    ),
    click.option("--early-exits/--no-early-exits", default=None, help="Default: on."),
    click.option("--exits", type=_layer_numbers, metavar="N,N", help="The layers to exit after."),
    click.option("--ngrams/--no-ngrams", default=None, help="Default: on."),
    click.option(
        "--swear-words/--no-swear-words",
        default=None,
        help="Call any listed swear word HOF. Default: as the starting checkpoint does.",
    ),
    click.option("--folds", type=_POSITIVE, help="Train an ensemble of this many folds."),
    click.option("--seed", type=click.IntRange(0, 2**32), help="Default: 42."),
    click.option("--validation", multiple=True, type=FILE, help="Default: a tenth of FILES."),
    click.option("--corpus", multiple=True, type=FILE, help="More tweets for the word counts."),
    click.option("--name", help="The name in each event's `model`. Default: the folder's."),
    device_option,
    with_reader,
)


@click.command(
    short_help="Fine-tune an encoder on labelled files.",
    epilog=f"The default encoder is {DEFAULT_ENCODER}.",
)
@_with_training_options
def fit(**options: Any) -> None:
    """Fine-tune an encoder on labelled FILES. If it is interrupted, the same command resumes it."""
    _train(Recipe(), **options)


@click.command(
    short_help="Train a smaller student from a teacher.",
    epilog=f"The default encoder is {DEFAULT_STUDENT}.",
)
@click.option(
    "--teacher",
    "teachers",
    multiple=True,
    required=True,
    help="A checkpoint; several are averaged.",
)
@click.option("--unlabelled", multiple=True, type=FILE, help="Tweets that only the teacher judges.")
@_with_training_options
def distill(**options: Any) -> None:
    """Train a smaller student on labelled FILES and on a teacher's scores."""
    # The teacher's scores already favour the rare categories.
    _train(Recipe(encoder=DEFAULT_STUDENT, balance=None), **options)


def _train(
    recipe: Recipe,
    files: tuple[Path, ...],
    out: Path,
    validation: tuple[Path, ...],
    corpus: tuple[Path, ...],
    name: str | None,
    device: str,
    reader: DataReader,
    teachers: tuple[str, ...] = (),
    unlabelled: tuple[Path, ...] = (),
    **changes: object,
) -> None:
    sources = {path: reader.read_labelled(path) for path in files}
    sources |= {p: list(map(Example, reader.texts(p))) for p in unlabelled if p not in sources}
    examples = [example for own in sources.values() for example in own]
    held_out = [example for path in validation for example in reader.read_labelled(path)]
    require_train_extra()
    from training.distill import with_teacher_scores
    from training.export.save import save_checkpoint
    from training.fit import fit as fit_model
    from training.model_card import model_card
    from training.resume import ResumeFiles
    from training.runtime import Runtime

    check_destination(out)
    recipe, name = recipe.changed(**changes), name or out.resolve().name
    with progress_bars() as progress:
        runtime = Runtime(progress, choose_device(device), ResumeFiles(out / STATE_FOLDER))
        if teachers:
            examples = with_teacher_scores(examples, teachers, runtime)
        more_texts = (text for path in corpus for text in reader.texts(path))
        fitted = fit_model(runtime, recipe, examples, held_out, more_texts)
        progress.add_task("Exporting", total=None)
        card = model_card(name, recipe, sources, fitted, teachers)
        checkpoint = save_checkpoint(replace(fitted.model, card=card), out, name)
    runtime.resume.remove()
    Console().print(scores_table("Validation macro-F1", [(name, fitted.validation)]))
    click.echo(fitted.depth_in_words())
    click.echo(f"Wrote {checkpoint.model_id}. Serve it with --model {out}")
