"""Everything that can vary between two trainings."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from hasoc_infer.model.architecture import Architecture

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
DEFAULT_STUDENT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Task = Literal["A", "B"]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder: str = DEFAULT_ENCODER
    """A Hugging Face encoder, or a hasoc checkpoint to continue from."""
    layers: int | None = None
    """Keep only the encoder's first layers."""
    feed_forward: int | None = None
    """Keep only this many feed-forward units in each layer."""
    architecture: Architecture = Architecture(respell=True, head_width=64)
    early_exits: bool = True
    """Add heads after a sixth, a third and two thirds of the layers, where easy texts leave."""
    exits: tuple[int, ...] | None = None
    """The layers after which those heads stand instead."""
    ngrams: bool = True
    """Add a linear model on character n-grams, as the first exit and in each later blend."""
    swear_words: bool | None = None
    """Whether any word of the project's list makes a text HOF. None keeps a checkpoint's list."""
    emoji_vectors: Path | None = None
    """A word2vec file, for an architecture that takes its emoji from one."""
    freeze: Literal["nothing", "words", "encoder"] = "words"
    """Frozen word embeddings keep unseen words in line with seen ones, and train faster."""
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float | None = None
    """None suits the rate to the encoder's width."""
    head_rate_factor: float = 10.0
    schedule: Literal["linear", "rollback"] = "linear"
    adam_epsilon: float = 1e-8
    weight_decay: float = 0.01
    dropout: float = 0.1
    encoder_dropout: bool = True
    """It takes a quarter of a CPU's time, and does little for rows that are seen only once."""
    task: Task | None = None
    """Learn one task alone: A as HOF against NOT, B as the likeliest of its four classes."""
    label_smoothing: float = 0.0
    """The share of each label that is spread over the four classes."""
    balance: Literal["weights", "sampling"] | None = "weights"
    """How rare categories are helped: by their weight in the loss, or by drawing them more."""
    calibrate: bool = True
    """Fit the threshold and the cascade on the validation rows."""
    folds: int = 1
    held_out_one_in: int = 10
    """The rows that a single network is validated on, where none are given."""
    seed: int = 42

    def rate_for(self, hidden_size: int) -> float:
        """Narrow encoders need larger steps: 2.5e-5 at width 768, 7e-5 at 384."""
        return self.learning_rate or min(1e-3, 2.5e-5 * float((768 / hidden_size) ** 1.5))

    def changed(self, **changes: object) -> Recipe:
        """A copy with those of the changes that are not None."""
        return self.model_copy(update={k: v for k, v in changes.items() if v is not None})
