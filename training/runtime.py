"""Where and how trainings run, as opposed to what they learn."""

from dataclasses import dataclass, field

from rich.progress import Progress

from hasoc_infer.model.network import Network
from training.learning.features import Features, FrozenVectors
from training.model import Model
from training.recipe import Recipe
from training.resume import ResumeFiles


@dataclass(frozen=True)
class Runtime:
    progress: Progress
    device: str = "cpu"
    resume: ResumeFiles = field(default_factory=ResumeFiles)
    _frozen: dict[str, FrozenVectors] = field(default_factory=dict)

    def features(self, recipe: Recipe, model: Model, network: Network) -> Features:
        """On the device. Trainings that leave one encoder unchanged share its vectors."""
        frozen = self._frozen.setdefault(recipe.encoder, {}) if recipe.folds == 1 else {}
        return Features(model, network.to(self.device), recipe.freeze == "encoder", frozen)
