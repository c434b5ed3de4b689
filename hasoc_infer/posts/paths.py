"""Paths to an event's fields, in JMESPath: `post.body`, `messages[].content`."""

import json
import re

import jmespath
from jmespath.exceptions import JMESPathError

from hasoc_infer.errors import BadRecordError, HasocError

_BARE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class FieldPath:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            self._expression = jmespath.compile(path)
        except JMESPathError:
            raise HasocError(f"{path} is not a path such as post.body or posts[].body.") from None

    def __str__(self) -> str:
        return self._path

    def find(self, event: object) -> object:
        """The value, or None where the event has none. A path through `[]` gives a list."""
        try:
            return self._expression.search(event)
        except (TypeError, ValueError):
            raise BadRecordError("wrong_type", f"The path {self} does not fit it.") from None


def extended(path: str, name: str) -> str:
    """The path to a field of what `path` leads to."""
    step = name if _BARE_NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False)
    return f"{path}.{step}" if path else step
