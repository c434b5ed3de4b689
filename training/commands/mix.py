"""`hasoc-train mix`."""

import json
from pathlib import Path

import click

from hasoc_infer.errors import HasocError
from training.commands.common import FILE, FOLDER, require_train_extra, with_reader
from training.data.examples import DataReader


@click.command(short_help="Draw training files from several data sets.")
@click.argument("mixture", type=FILE)
@click.option("--data", default=".", type=FOLDER, help="The folder of the files that it names.")
@click.option("--out", required=True, type=FOLDER, help="The folder to write to.")
@click.option("--only", multiple=True, metavar="NAME", help="An output to write; by default all.")
@with_reader
def mix(mixture: Path, data: Path, out: Path, only: tuple[str, ...], reader: DataReader) -> None:
    """Write the training and validation files that the TOML file MIXTURE describes."""
    require_train_extra()
    from training.mixing.mixer import Mixer
    from training.mixing.mixture import Mixture

    plan = Mixture.read(mixture)
    if unknown := set(only) - set(plan.outputs):
        raise HasocError(f"{mixture} has no output {min(unknown)}, only {', '.join(plan.outputs)}.")
    mixer = Mixer(plan, data, reader)
    out.mkdir(parents=True, exist_ok=True)
    for name in only or plan.outputs:
        lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in mixer.rows(name)]
        (path := out / f"{name}.jsonl").write_text("".join(lines), "utf-8")
        click.echo(f"Wrote {len(lines)} rows to {path}.")
