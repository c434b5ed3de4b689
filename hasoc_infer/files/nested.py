"""Find where a record keeps its posts, so that a refusal can name the path."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from hasoc_infer.errors import BadRecordError
from hasoc_infer.files.rows import FileOptions
from hasoc_infer.files.tables.columns import column_key, known_roles
from hasoc_infer.posts import Event, platform_of
from hasoc_infer.posts.paths import extended

_DEEPEST = 8
_LONGEST_PATH = 200
_BY_KNOWN_NAMES = FileOptions()


def likeliest_path(record: Event) -> str | None:
    """The path that leads to more texts than any other."""
    paths = (p for name, value in record.items() for p in _paths(value, extended("", name), 1))
    (best, most), (_, next_most) = [*Counter(paths).most_common(2), (None, 0), (None, 0)][:2]
    return best if most > next_most else None


def _paths(value: object, path: str, depth: int) -> Iterator[str]:
    if depth > _DEEPEST or len(path) > _LONGEST_PATH:
        return
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{path}[]", depth + 1)
    elif isinstance(value, dict) and _is_a_platforms_post(value):
        yield path
    elif isinstance(value, dict):
        names = (name for name, inner in value.items() if isinstance(inner, str))
        texts = (
            name for name in names if "text" in known_roles([column_key(name)], _BY_KNOWN_NAMES)
        )
        if name := next(texts, None):
            yield extended(path, name)
        for name, inner in value.items():
            if isinstance(inner, dict | list):
                yield from _paths(inner, extended(path, name), depth + 1)


def _is_a_platforms_post(event: Event) -> bool:
    with suppress(BadRecordError):
        return bool((platform := platform_of(event)) and platform.read(event))
    return False
