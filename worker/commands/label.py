"""`hasoc label`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import click

from hasoc_infer import HasocError
from hasoc_infer.commands import with_file_options
from hasoc_infer.files import FileOptions
from hasoc_infer.posts import Post
from worker.commands import output
from worker.commands.common import FILE, PostSource, with_settings
from worker.events import EventMaker
from worker.settings import ModelSettings

_CHUNK_ROWS = 256
_CHUNK_CHARACTERS = 250_000


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "-o",
    "--output",
    "destination",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this .jsonl or .csv file.",
)
@with_file_options
@with_settings(model=ModelSettings)
def label(
    file: Path, destination: Path | None, file_options: FileOptions, model: ModelSettings
) -> None:
    """Label FILE without Kafka; - is standard input. Exits with 1 if a row was refused."""
    source = PostSource(file, file_options)
    if destination and destination.exists() and file.exists() and destination.samefile(file):
        raise HasocError("The output would overwrite the input; choose another file.")
    classifier = model.load_classifier()
    with ExitStack() as stack:
        write = _writer(destination, stack) if destination else output.standard_output()
        posts = source.posts(show_progress=bool(destination) or not sys.stdout.isatty())
        for chunk in _chunks(posts):
            predictions = classifier.classify([p.text for p in chunk], [p.lang for p in chunk])
            make_event = EventMaker(classifier.checkpoint.model_id, model.include_text)
            write(map(make_event, chunk, predictions))
    source.exit_if_any_refused()


def _writer(path: Path, stack: ExitStack) -> output.Write:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        # Without the byte-order mark, Excel misreads German and Hindi.
        return output.csv_rows(
            stack.enter_context(path.open("w", encoding="utf-8-sig", newline=""))
        )
    if suffix in (".jsonl", ".ndjson"):
        return output.json_lines(stack.enter_context(path.open("wb")))
    raise HasocError("The output file's name must end in .jsonl or .csv.")


def _chunks(posts: Iterable[Post]) -> Iterator[list[Post]]:
    chunk: list[Post] = []
    characters = 0
    for post in posts:
        chunk.append(post)
        characters += len(post.text)
        if len(chunk) == _CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    yield chunk
