"""A mixture: which rows of which files make each training file, and the validation file."""

import itertools
import random
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import regex
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hasoc_infer.errors import HasocError
from training.data import DataReader, Example
from training.mixing.lexicon import Lexicon
from training.mixing.variations import VARIATIONS

VALIDATION = "validation"
_NOT_WORDING = regex.compile(r"^RT\b|https?://\S+|@\w+|\W")


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str
    rows: int | None = Field(None, ge=1)
    """A random sample of this size, taken after the variations."""
    longest: int | None = Field(None, ge=1)
    """Leave out texts of more characters."""
    repeat: int = Field(1, ge=1)
    vary: list[str] = []


class Mixture(BaseModel):
    model_config = ConfigDict(extra="forbid")

    held_out: dict[str, float] = {}
    """The share of each file that only `validation` may draw from."""
    outputs: dict[str, list[Part]]

    @classmethod
    def read(cls, path: Path) -> "Mixture":
        try:
            mixture = cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise HasocError(f"{path}: {place}: {first['msg']}.") from error
        except (OSError, ValueError) as error:
            raise HasocError(f"{path} is not a readable TOML file: {error}") from error
        if unknown := {name for part in mixture.parts() for name in part.vary} - set(VARIATIONS):
            raise HasocError(f"{path}: {min(unknown)} is none of {', '.join(VARIATIONS)}.")
        if odd := [name for name in mixture.outputs if not regex.fullmatch(r"[\w-]+", name)]:
            raise HasocError(f"{path}: the output {odd[0]!r} is not a plain file name.")
        return mixture

    def parts(self) -> Iterator[Part]:
        return itertools.chain(*self.outputs.values())


class Mixer:
    def __init__(self, mixture: Mixture, folder: Path, reader: DataReader) -> None:
        names = dict.fromkeys([*mixture.held_out, *(part.file for part in mixture.parts())])
        self._mixture = mixture
        files = {name: reader.read(folder / name) for name in names}
        # By wording, so that a retweet in any file follows its original.
        held_out = {
            wording
            for name, share in mixture.held_out.items()
            for wording in map(_wording, files[name])
            if zlib.crc32(wording) < share * 2**32
        }
        self._sides: dict[tuple[str, bool], list[Example]] = {
            (name, side): [] for name in files for side in (False, True)
        }
        for name, examples in files.items():
            for example in examples:
                self._sides[name, _wording(example) in held_out].append(example)
        self._lexicon = Lexicon(self._sides[name, False] for name in files)

    def rows(self, output: str) -> Iterator[dict[str, str | None]]:
        for part in self._mixture.outputs[output]:
            source = "+".join([Path(part.file).name, *part.vary])
            for turn in range(part.repeat):
                for e in self._draw(part, output, random.Random(f"{output}/{source}/{turn}")):
                    labels = {"task1": e.task1, "task2": e.task2}
                    yield {"text": e.text, "lang": e.lang, **labels, "source": source}

    def _draw(self, part: Part, output: str, dice: random.Random) -> Iterator[Example]:
        side = self._sides[part.file, output == VALIDATION]
        short = [e for e in side if part.longest is None or len(e.text) <= part.longest]
        rows: Iterable[Example] = dice.sample(short, len(short))
        for name in part.vary:
            rows = VARIATIONS[name](rows, self._lexicon, dice)
        return itertools.islice(rows, part.rows)


def _wording(example: Example) -> bytes:
    return _NOT_WORDING.sub("", example.text).casefold().encode()
