"""The GPU engine: the torch module itself, with its encoders in bf16."""

import logging
from collections.abc import Sequence

import torch

from hasoc_infer.checkpoint import Checkpoint
from hasoc_infer.engines.base import Floats
from hasoc_infer.engines.batching import Encode, encode_in_batches
from hasoc_infer.inputs import TokenIds
from hasoc_infer.weights import load_ensemble

log = logging.getLogger(__name__)


class TorchEngine:
    def __init__(self, checkpoint: Checkpoint, device: str, *, bf16: bool | None = None) -> None:
        """By default bf16 is used on CUDA, and fp32 on the CPU."""
        self.device = device
        self._device = torch.device(device)
        on_gpu = self._device.type == "cuda"
        bf16 = on_gpu if bf16 is None else bf16
        self.precision = "bf16" if bf16 else "fp32"
        self.token_budget = 16384 if on_gpu else 1024
        self._smallest_budget = checkpoint.manifest.architecture.window
        self.ensemble = load_ensemble(checkpoint).to(self._device)
        for network in self.ensemble.networks:
            for encoder in (network.encoder, network.frozen_copy):
                if bf16 and encoder is not None:
                    encoder.bfloat16()

    def encode(self, sequences: Sequence[TokenIds]) -> Floats:
        return self._encode(self.ensemble.encode, sequences)

    def encode_frozen(self, sequences: Sequence[TokenIds]) -> Floats:
        return self._encode(self.ensemble.encode_frozen, sequences)

    @torch.inference_mode()
    def gate(self, features: Floats) -> Floats:
        return self.ensemble.gate(torch.from_numpy(features).to(self._device)).cpu().numpy()

    @torch.inference_mode()
    def refine(self, features: Floats) -> Floats:
        return self.ensemble.refine(torch.from_numpy(features).to(self._device)).cpu().numpy()

    @torch.inference_mode()
    def _encode(self, encode: Encode, sequences: Sequence[TokenIds]) -> Floats:
        while True:
            try:
                vectors = encode_in_batches(encode, sequences, self.token_budget, self._device)
                return vectors.cpu().numpy()
            except torch.OutOfMemoryError:
                if self.token_budget <= self._smallest_budget:
                    raise
                self.token_budget //= 2
                log.warning(
                    "Out of GPU memory: batches are halved to %d tokens.", self.token_budget
                )
