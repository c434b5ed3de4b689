import ast
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from training.cli import main as hasoc_train
from worker.cli import main as hasoc

ROOT = Path(__file__).parents[1]
PACKAGES = ("hasoc_infer", "worker", "training", "benchmarks", "testbed")
MODULES = [path.relative_to(ROOT) for name in PACKAGES for path in (ROOT / name).rglob("*.py")]


def imports(module):
    for node in ast.walk(ast.parse((ROOT / module).read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module.split(".")
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def is_allowed(module, imported):
    if imported[0] == "tests":
        return False
    if module.parts[0] == "hasoc_infer":
        return imported[0] not in PACKAGES[1:]
    if imported[0] in ("worker", "training") and "commands" in imported:
        return "commands" in module.parts or module.name == "cli.py"
    return True


def test_imports_point_one_way():
    assert [(m, name) for m in MODULES for name in imports(m) if not is_allowed(m, name)] == []


def test_no_folder_holds_more_than_ten_modules():
    counts = Counter(module.parent for module in MODULES if module.name != "__init__.py")
    assert max(counts.values()) <= 10


@pytest.mark.parametrize("command", [hasoc, hasoc_train])
def test_the_help_describes_each_command_whole_and_gives_examples(command):
    page = CliRunner().invoke(command, ["--help"], terminal_width=78).output
    listing, _, examples = page.partition("Commands:")[2].partition("Examples:")
    assert "..." not in listing
    assert "hasoc" in examples
