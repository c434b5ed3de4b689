import subprocess
import sys
from pathlib import Path

WITHOUT_OUR_DEPENDENCIES = """
import runpy, sys
for name in ("cachetools", "ekphrasis", "emoji", "faust", "onnxruntime", "pydantic", "redis"):
    sys.modules[name] = None
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def test_the_gpu_benchmark_needs_only_torch_and_transformers():
    options = ["--device=cpu", "--tweets=8", "--layers=1", "--vocabulary=1000"]
    command = [sys.executable, "-c", WITHOUT_OUR_DEPENDENCIES, *options]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert "hasoc, micro-batches of 1024" in result.stdout, result.stderr
