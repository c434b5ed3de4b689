"""Verdicts as one self-contained HTML page."""

from collections.abc import Sequence

import jinja2

from training.evaluation.tables import with_interval
from training.evaluation.verdict import Verdict


def html_report(verdicts: Sequence[Verdict], file_names: Sequence[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("training.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["with_interval"] = with_interval
    return environment.get_template("report.html").render(verdicts=verdicts, files=file_names)
