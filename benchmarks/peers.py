"""Stock ways to serve XLM-R base. Each takes sample texts, and returns `classify(texts, size)`."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from hasoc_infer.engines.cores import usable_cores

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# Otherwise importing OpenVINO reports to Intel.
sys.modules["openvino_telemetry"] = None

ENCODER = "FacebookAI/xlm-roberta-base"
CACHE = Path(__file__).parents[1] / ".servers" / "peers"
INPUTS = ["input_ids", "attention_mask"]


def transformers_pipeline(_):
    import transformers

    classify = transformers.pipeline("text-classification", ENCODER, device="cpu")
    return lambda texts, batch_size: classify(texts, batch_size=batch_size, truncation=True)


def onnx_runtime_int8(_):
    import onnxruntime

    session = onnxruntime.InferenceSession(_int8_onnx())
    return lambda texts, size: [session.run(None, batch) for batch in _sorted_batches(texts, size)]


def onnx_runtime_int8_per_core(_):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_int8_onnx(), options)
    return _on_every_core(lambda batch: session.run(None, batch))


def ctranslate2_int8(_):
    import ctranslate2

    if not (folder := CACHE / "ctranslate2").exists():
        _save_classifier(CACHE / "torch")
        converter = ctranslate2.converters.TransformersConverter(str(CACHE / "torch"))
        converter.convert(str(folder), quantization="int8")
    encoder = ctranslate2.Encoder(str(folder), inter_threads=usable_cores(), intra_threads=1)

    def run(batch):
        rows = zip(batch["input_ids"], batch["attention_mask"], strict=True)
        return encoder.forward_batch([ids[mask > 0].tolist() for ids, mask in rows])

    return _on_every_core(run)


def openvino_int8(samples):
    import nncf
    import openvino

    if not (path := CACHE / "openvino.xml").exists():
        batches = list(_sorted_batches(samples[:32], 1))
        model = openvino.convert_model(_fp32_onnx())
        quantised = nncf.quantize(
            model,
            nncf.Dataset(batches),
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=len(batches),
        )
        openvino.save_model(quantised, path)
    compiled = openvino.compile_model(path, "CPU", {"NUM_STREAMS": usable_cores()})
    queue = openvino.AsyncInferQueue(compiled)

    def classify(texts, size):
        for batch in _sorted_batches(texts, size):
            queue.start_async(batch)
        queue.wait_all()

    return classify


PEERS = {
    "transformers pipeline, fp32": (transformers_pipeline, (1, 4, 16)),
    "ONNX Runtime int8": (onnx_runtime_int8, (4, 16)),
    "ONNX Runtime int8, a call per core": (onnx_runtime_int8_per_core, (1, 4)),
    "CTranslate2 int8": (ctranslate2_int8, (1, 8)),
    "OpenVINO int8": (openvino_int8, (1, 4, 16)),
}
"""Each peer, and the batch sizes to try."""


@cache
def _tokenizer():
    import transformers

    return transformers.AutoTokenizer.from_pretrained(ENCODER)


def _sorted_batches(texts, size):
    ids = sorted(_tokenizer()(texts, truncation=True)["input_ids"], key=len, reverse=True)
    for start in range(0, len(ids), size):
        yield dict(_tokenizer().pad({"input_ids": ids[start : start + size]}, return_tensors="np"))


def _on_every_core(run):
    pool = ThreadPoolExecutor(usable_cores())
    return lambda texts, size: list(pool.map(run, _sorted_batches(texts, size)))


def _classifier():
    import transformers

    return transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER).eval()


def _example_input():
    return dict(
        _tokenizer()(["good morning", "good morning to you"], padding=True, return_tensors="pt")
    )


def _save_classifier(folder):
    _classifier().save_pretrained(folder)
    _tokenizer().save_pretrained(folder)


def _fp32_onnx():
    import onnx
    import torch

    if not (path := CACHE / "fp32.onnx").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
        graph = torch.onnx.export(
            _classifier(),
            kwargs=_example_input(),
            dynamic_shapes=dict.fromkeys(INPUTS, free),
            opset_version=23,
            verbose=False,
        ).model_proto
        # The quantiser transposes weights, and trips over old shapes.
        del graph.graph.value_info[:]
        onnx.save(graph, path)
    return path


def _int8_onnx():
    from onnxruntime.quantization import quantize_dynamic

    if not (path := CACHE / "int8.onnx").exists():
        quantize_dynamic(_fp32_onnx(), path, op_types_to_quantize=["MatMul"])
    return path
