"""The CPU engine: the int8 export in ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
import onnxruntime

from hasoc_infer.checkpoint import WEIGHTS, Checkpoint
from hasoc_infer.engines.base import Floats
from hasoc_infer.engines.cores import usable_cores
from hasoc_infer.inputs import TokenIds


class OnnxEngine:
    """Each core encodes one text at a time.

    Activations are scaled to int8 per call, so a call of its own keeps a text's score independent
    of its neighbours. It also needs no padding, and one text already fills a core.
    """

    device = "cpu"
    precision = "int8"

    def __init__(self, checkpoint: Checkpoint, threads: int | None = None) -> None:
        self._pool = ThreadPoolExecutor(threads or usable_cores(), "encoder")
        weights = np.fromfile(checkpoint.folder / WEIGHTS, np.uint8)
        self._graphs = {
            name.removesuffix(".onnx"): _session((checkpoint.folder / name).read_bytes(), weights)
            for name in checkpoint.manifest.checksums
            if name.endswith(".onnx")
        }

    def encode(self, sequences: Sequence[TokenIds]) -> Floats:
        return self._encode("encode", sequences)

    def encode_frozen(self, sequences: Sequence[TokenIds]) -> Floats:
        return self._encode("encode_frozen", sequences)

    def gate(self, features: Floats) -> Floats:
        return self._run("gate", features)

    def refine(self, features: Floats) -> Floats:
        return self._run("refine", features)

    def _encode(self, graph: str, sequences: Sequence[TokenIds]) -> Floats:
        def encode_one(row: int) -> Floats:
            return self._run(graph, np.array([sequences[row]], np.int64))

        # Longest first, so that the cores finish together.
        order = sorted(range(len(sequences)), key=lambda row: -len(sequences[row]))
        return np.concatenate(list(self._pool.map(encode_one, order)))[np.argsort(order)]

    def _run(self, graph: str, values: np.ndarray) -> Floats:
        return cast(Floats, self._graphs[graph].run(None, {"input": values})[0])


def _session(graph: bytes, weights: np.ndarray) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # The graphs point into the safetensors file, which torch reads too: weights are stored once.
    options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    # The fused kernel is not vectorised, and takes twice as long as its parts.
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
