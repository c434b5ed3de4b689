"""Options and output that the subcommands share."""

import dataclasses
import functools
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress

from hasoc_infer.commands import Command, with_file_options
from hasoc_infer.errors import HasocError
from hasoc_infer.files import FileOptions
from training.commands.progress import LoggedProgress
from training.data.examples import DataReader

errors = Console(stderr=True)
FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
device_option = click.option(
    "--device", envvar="HASOC_DEVICE", default="auto", help="auto, cpu, cuda or cuda:N."
)
json_option = click.option(
    "--json", "json_path", type=FILE, help="Write JSON here; - is standard output."
)
stream_option = click.option(
    "--stream", multiple=True, type=FILE, help="Your ordinary posts. Their labels are not read."
)
layers_option = click.option(
    "--layers", type=click.IntRange(1), help="Keep only the encoder's first layers."
)


def with_reader(command: Command) -> Command:
    """Add the options for labelled files, which the command receives as `reader`."""

    @click.option("--task1-column", help="The column that holds HOF or NOT.")
    @click.option("--task2-column", help="The one that holds HATE, OFFN, PRFN or NONE.")
    @with_file_options
    @functools.wraps(command)
    def gather(
        file_options: FileOptions, task1_column: str | None, task2_column: str | None, **rest: Any
    ) -> None:
        command(reader=DataReader(file_options, task1_column, task2_column), **rest)

    return gather


def require_train_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "onnxscript", "wordfreq", "sklearn"))):
        raise HasocError("This command needs the train extra: pip install '.[train]'.")
    from transformers.utils import logging

    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]


def write_json(path: Path, content: object) -> None:
    with click.open_file(path, "w", "utf-8") as file:
        print(json.dumps(content, indent=2, default=dataclasses.asdict), file=file)


def progress_bars() -> Progress:
    return LoggedProgress(errors)
