"""The CPU engine: the int8 export in ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from hasoc_infer.arrays import Floats, TokenIds
from hasoc_infer.engines.base import Encoded
from hasoc_infer.engines.cores import usable_cores
from hasoc_infer.model.checkpoint import WEIGHTS, Checkpoint, graph_file


class OnnxEngine:
    """Each core encodes one text at a time.

    Activations are scaled to int8 per call, so a call of its own keeps a text's score independent
    of its neighbours. It also needs no padding, and one text already fills a core.
    """

    device = "cpu"
    precision = "int8"

    def __init__(self, checkpoint: Checkpoint, threads: int | None = None) -> None:
        self._threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self._threads, "encoder")
        weights = np.fromfile(checkpoint.folder / WEIGHTS, np.uint8)
        self._graphs = {
            name: _session((checkpoint.folder / name).read_bytes(), weights)
            for name in checkpoint.manifest.checksums
            if name.endswith(".onnx")
        }

    def encode(self, sequences: Sequence[TokenIds]) -> Encoded:
        return self._block(0, _as_arrays(sequences))

    def encode_frozen(self, sequences: Sequence[TokenIds]) -> Floats:
        outputs = self._run_each(graph_file("encode_frozen"), _as_arrays(sequences))
        return np.concatenate([vector for (vector,) in outputs])

    def gate(self, features: Floats, block: int) -> Floats:
        return self._run(graph_file("gate", block), features)[0]

    def second_stage(self, features: Floats, block: int) -> Floats:
        return self._run(graph_file("second_stage", block), features)[0]

    def _block(self, block: int, texts: Sequence[np.ndarray]) -> Encoded:
        outputs = self._run_each(graph_file("encode", block), texts)
        vectors = np.concatenate([output[0] for output in outputs])
        return Encoded(vectors, lambda rows: self._block(block + 1, [outputs[r][1] for r in rows]))

    def _run_each(self, graph: str, texts: Sequence[np.ndarray]) -> list[list[Floats]]:
        outputs: list[list[Floats]] = [[] for _ in texts]
        # Longest first, so that the cores finish together. They all draw from this one iterator.
        waiting = iter(sorted(range(len(texts)), key=lambda row: -texts[row].shape[1]))

        def work() -> None:
            for row in waiting:
                outputs[row] = self._run(graph, texts[row])

        helpers = [self._pool.submit(work) for _ in range(min(self._threads, len(texts)) - 1)]
        work()
        for helper in helpers:
            helper.result()
        return outputs

    def _run(self, graph: str, values: np.ndarray) -> list[Floats]:
        outputs: list[Floats] = self._graphs[graph].run(None, {"input": values})
        return outputs


def _as_arrays(sequences: Sequence[TokenIds]) -> list[np.ndarray]:
    return [np.array([ids], np.int64) for ids in sequences]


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
