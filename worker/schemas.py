"""The events' JSON Schemas. `python -m worker.schemas FOLDER` writes them."""

import json
import sys
from pathlib import Path

from worker.events import LabelledEvent, RawEvent


def schemas() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.json": json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        for name, model in (("raw", RawEvent), ("labelled", LabelledEvent))
    }


if __name__ == "__main__":
    for name, schema in schemas().items():
        Path(sys.argv[1], name).write_text(schema)
