"""`hasoc-train export`."""

from dataclasses import replace
from pathlib import Path

import click

from hasoc_infer.model.checkpoint import Checkpoint
from training.commands.common import FILE, FOLDER, progress_bars, require_train_extra, with_reader
from training.data.examples import DataReader
from training.export.folder import check_destination


@click.command(short_help="Average, trim, calibrate and package checkpoints anew.")
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.option("--out", required=True, type=FOLDER, help="The checkpoint folder to write.")
@click.option("--vocabulary", type=click.IntRange(1), help="Keep only this many tokenizer pieces.")
@click.option("--corpus", multiple=True, type=FILE, help="Tweets that show which pieces to keep.")
@click.option("--validation", multiple=True, type=FILE, help="Calibrate anew on these rows.")
@click.option(
    "--exit-loss",
    type=click.FloatRange(0, 100, min_open=True),
    help="The macro-F1 points that early exits may cost on those rows. Default: 0.3.",
)
@click.option("--name", help="The name in each event's `model`. Default: unchanged.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Default: unchanged.")
@click.option(
    "--swear-words/--no-swear-words",
    default=None,
    help="Call any listed swear word HOF. Default: unchanged.",
)
@with_reader
def export(
    models: tuple[str, ...],
    out: Path,
    vocabulary: int | None,
    corpus: tuple[Path, ...],
    validation: tuple[Path, ...],
    exit_loss: float | None,
    name: str | None,
    threshold: float | None,
    swear_words: bool | None,
    reader: DataReader,
) -> None:
    """Package the checkpoint MODEL anew: trim, calibrate, quantise and check it.

    Several checkpoints that were trained from one start are averaged into one.
    """
    if exit_loss and not validation:
        raise click.UsageError("--exit-loss needs --validation.")
    if len(models) > 1 and not validation:
        raise click.UsageError("An average needs --validation, for its threshold and exits.")
    sources = [Checkpoint.open(model) for model in models]
    held_out = [example for path in validation for example in reader.read_labelled(path)]
    require_train_extra()
    from training.calibration.calibrate import EXIT_LOSS
    from training.export.average import mean_model
    from training.export.save import save_checkpoint
    from training.export.trim import trim_vocabulary
    from training.fit import calibrated
    from training.learning.start import with_swear_list
    from training.model import Model
    from training.model_card import renamed_card
    from training.predict import exit_logits

    check_destination(out)
    loaded = with_swear_list(mean_model([Model.of(source) for source in sources]), swear_words)
    if vocabulary:
        texts = (text for path in corpus for text in reader.texts(path))
        loaded = trim_vocabulary(loaded, texts, vocabulary)
    if held_out:
        with progress_bars() as progress:
            progress.add_task("Calibrating", total=None)
            inputs = [loaded.maker.prepare(example.text) for example in held_out]
            rows = list(zip(held_out, inputs, strict=True))
            logits = exit_logits(loaded, inputs)
            fitted = calibrated(loaded, rows, logits, exit_loss=exit_loss or EXIT_LOSS)
        loaded = fitted.model
        click.echo(fitted.depth_in_words())
    if threshold is not None:
        loaded = replace(loaded, threshold=threshold)
    name = name or sources[0].manifest.name
    loaded = replace(loaded, card=renamed_card(loaded.card, name, loaded.threshold))
    checkpoint = save_checkpoint(loaded, out, name)
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    click.echo(f"Wrote {checkpoint.model_id} to {out} ({megabytes:.1f} MB).")
    click.echo(f"Its threshold is {loaded.threshold:g}.")
