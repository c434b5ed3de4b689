"""Stock ways to serve XLM-R base. Each returns a function that classifies a list of texts."""

import os
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

ENCODER = "FacebookAI/xlm-roberta-base"
CACHE = Path(__file__).parents[1] / ".servers" / "peer"


def transformers_pipeline():
    import transformers

    classify = transformers.pipeline("text-classification", ENCODER, device="cpu")
    return lambda texts, batch_size: classify(texts, batch_size=batch_size, truncation=True)


def onnx_runtime_int8():
    import onnxruntime
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    session = onnxruntime.InferenceSession(_int8_export())

    def classify(texts, batch_size):
        ids = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
        for start in range(0, len(ids), batch_size):
            batch = tokenizer.pad(
                {"input_ids": ids[start : start + batch_size]}, return_tensors="np"
            )
            session.run(None, dict(batch))

    return classify


def _int8_export():
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    if not (CACHE / "int8.onnx").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER).eval()
        names = ["input_ids", "attention_mask"]
        sample = {name: torch.ones((2, 8), dtype=torch.int64) for name in names}
        free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
        program = torch.onnx.export(
            model,
            kwargs=sample,
            dynamic_shapes=dict.fromkeys(names, free),
            opset_version=23,
            verbose=False,
        )
        graph = program.model_proto
        del graph.graph.value_info[
            :
        ]  # The quantiser transposes weights, and trips over old shapes.
        quantize_dynamic(graph, CACHE / "int8.onnx", op_types_to_quantize=["MatMul"])
    return CACHE / "int8.onnx"
