import csv
import io
import json
import subprocess
import sys

import pytest
from rich.console import Console

from worker.commands import output
from worker.commands.demo import SAMPLE
from worker.events import LabelledEvent


def events_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_label_writes_events_in_order_and_reports_refused_rows(hasoc):
    lines = '{"text": "hello"}\nnot json\n{"delete": {}}\n{"id": "x", "text": "fuck off"}\n'
    result = hasoc("label", "-", input=lines, status=1)
    summary = [(e["id"], e["label"], e["source"]) for e in events_of(result.stdout)]
    assert summary == [("1", "NOT", None), ("x", "HOF", None)]
    assert "row 2: Not JSON" in result.stderr


def test_in_csv_a_formula_stays_text(hasoc, tmp_path):
    hasoc("label", "-", "-o", tmp_path / "out.csv", input='{"id": "-1", "text": "=1+1, süß"}')
    (row,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert (row["id"], row["text"], row["label"]) == ("'-1", "'=1+1, süß", "NOT")


def test_the_input_is_never_overwritten(hasoc, tmp_path):
    (file := tmp_path / "a.csv").write_text("text\nhello\n")
    assert "overwrite" in hasoc("label", file, "-o", file, status=1).stderr
    assert file.read_text() == "text\nhello\n"


def test_a_terminal_shows_escape_codes_and_markup_as_text(hasoc):
    nasty = json.dumps({"id": "\x1b[2J", "text": "[bold]a[/] \x1b]0;title\x07 \x9b1m :smile:\nb"})
    event = LabelledEvent.model_validate_json(hasoc("label", "-", input=nasty).stdout)
    console = Console(file=io.StringIO(), width=120, color_system=None, force_terminal=True)
    output.table(console)([event])
    _, line = console.file.getvalue().splitlines()
    assert line.endswith("[bold]a[/] \ufffd]0;title\ufffd \ufffd1m :smile: b")
    assert "\x1b" not in line


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"HASOC_THRESHOLD": "2"}, "HASOC_THRESHOLD: Input should be less than or equal to 1."),
        ({"HASOC_BROKERS": "kafka://a:1"}, "HASOC_BROKERS: each broker must be host:port."),
        (
            {"HASOC_DLQ_TOPIC": "tweets.raw"},
            "The raw, labelled and dead-letter topics must differ.",
        ),
        (
            {"HASOC_SASL_PASSWORD": "x"},
            "HASOC_SASL_USERNAME and HASOC_SASL_PASSWORD(_FILE) go together.",
        ),
    ],
)
def test_a_wrong_setting_gives_one_sentence(hasoc, variables, words):
    assert hasoc("worker", env=variables, status=1).stderr == f"Error: {words}\n"


def test_an_option_wins_over_its_variable(hasoc):
    result = hasoc("label", "-", "--threshold", 0, input="hello", env={"HASOC_THRESHOLD": "1"})
    assert events_of(result.stdout)[0]["label"] == "HOF"


def demo(*arguments, home):
    without_torch = "import sys; sys.modules['torch'] = None; from worker.cli import main; main()"
    command = [sys.executable, "-c", without_torch, "demo", "--device", "cpu", *arguments]
    environment = {"HOME": str(home), "HASOC_RAW_TOPIC": "not a topic"}
    return subprocess.run(
        command, capture_output=True, text=True, cwd=home, env=environment, check=True
    )


def test_the_demo_labels_its_sample_without_torch_and_leaves_no_file(tmp_path):
    result = demo(home=tmp_path)
    events = events_of(result.stdout)
    assert {e["text"] for e in events} == {e["text"] for e in events_of(SAMPLE.read_text())}
    assert {event["source"]["topic"] for event in events} == {"tweets.raw"}
    assert f"Labelled {len(events)} tweets" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_demo_paces_a_file_larger_than_its_broker_keeps(tmp_path):
    (tmp_path / "big.txt").write_text(f"hello{' ' * 12_000}\n" * 2000)
    assert len(demo("big.txt", home=tmp_path).stdout.splitlines()) == 2000
