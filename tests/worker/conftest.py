import pytest
from click.testing import CliRunner

from testbed.pipeline import Pipeline
from worker.cli import main


@pytest.fixture
def pipeline(kafka, tmp_path):
    pipeline = Pipeline(kafka, tmp_path)
    yield pipeline
    pipeline.close()


@pytest.fixture
def hasoc():
    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result

    return run
