"""A model in memory: all that a checkpoint stores, before it is quantised."""

from dataclasses import dataclass, field
from functools import cached_property

from safetensors.numpy import load_file

from hasoc_infer.checkpoint import EMOJI_TABLE, MODEL_CARD, Architecture, Checkpoint
from hasoc_infer.engines.base import Floats
from hasoc_infer.inputs import InputMaker
from hasoc_infer.network import Ensemble
from hasoc_infer.weights import load_ensemble


@dataclass(frozen=True)
class Model:
    ensemble: Ensemble
    tokenizer_json: str
    word_counts: dict[str, int]
    emoji_table: dict[str, Floats] = field(default_factory=dict)
    threshold: float = 0.5
    languages: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    card: str = ""

    @classmethod
    def of(cls, checkpoint: Checkpoint, dropout: float = 0.0) -> "Model":
        manifest, folder = checkpoint.manifest, checkpoint.folder
        has_table = EMOJI_TABLE in manifest.checksums
        return cls(
            load_ensemble(checkpoint, dropout),
            checkpoint.tokenizer_json(),
            checkpoint.word_counts(),
            {k: v[0] for k, v in load_file(folder / EMOJI_TABLE).items()} if has_table else {},
            manifest.threshold,
            manifest.languages,
            manifest.scripts,
            (folder / MODEL_CARD).read_text("utf-8") if (folder / MODEL_CARD).exists() else "",
        )

    @property
    def architecture(self) -> Architecture:
        return self.ensemble.networks[0].architecture

    @cached_property
    def maker(self) -> InputMaker:
        return InputMaker(self.tokenizer_json, self.word_counts, self.architecture)
