"""The one training loop."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from rich.progress import Progress

from hasoc_infer.text.inputs import Input
from training.data.examples import Example
from training.data.sampling import epoch_batches
from training.learning.features import Features
from training.learning.loss import TwoStageLoss
from training.learning.precision import mixed_precision
from training.recipe import Recipe

log = logging.getLogger(__name__)

SAVE_EVERY_S = 180.0
_WARM_UP_SHARE = 0.1
# As in the code of Ghosh Roy et al. Their paper says 1e-12, but fp32 weights lose such steps.
_ROLLBACK_FACTOR = 0.25
_SMALLEST_RATE = 1e-8


@dataclass
class Position:
    """How far a training has come."""

    step: int = 0
    rollbacks: int = 0
    best_score: float = -1.0
    scores: list[float] = field(default_factory=list)

    @property
    def rate_scale(self) -> float:
        """The nth roll-back cuts the rate n times."""
        return _ROLLBACK_FACTOR ** sum(range(self.rollbacks + 1))


def linear_rate_share(done: float) -> float:
    """A warm-up and then a decay, by the share of the training that is done."""
    return min(done / _WARM_UP_SHARE, (1 - done) / (1 - _WARM_UP_SHARE))


class Trainer:
    def __init__(
        self,
        features: Features,
        recipe: Recipe,
        examples: Sequence[Example],
        inputs: Sequence[Input],
        validate: Callable[[], float],
        state_file: Path | None = None,
    ) -> None:
        self._features, self._recipe, self._examples, self._inputs = (
            features,
            recipe,
            examples,
            inputs,
        )
        self._validate, self._state_file = validate, state_file
        self._network = network = features.network
        network.encoder.requires_grad_(recipe.freeze != "encoder")
        network.encoder.get_input_embeddings().requires_grad_(recipe.freeze == "nothing")
        if network.frozen_copy:
            network.frozen_copy.requires_grad_(False)
        self._learnt = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self._best: dict[str, torch.Tensor] = {}
        self._rate = recipe.rate_for(network.encoder.config.hidden_size)
        self._optimizer = self._new_optimizer()
        self._loss = TwoStageLoss(examples, recipe, features.device)
        self._steps_per_epoch = math.ceil(len(examples) / recipe.batch_size)
        self._steps = self._steps_per_epoch * recipe.epochs
        self._saved_at = time.monotonic()
        self.position = Position()

    def run(self, progress: Progress, title: str) -> None:
        self._resume()
        bar = progress.add_task(title, total=self._steps, completed=self.position.step)
        lengths = [len(self._features.ids(item.text)) for item in self._inputs]
        if self._recipe.freeze == "encoder":
            self._features(self._inputs)  # Once, in full batches; the steps then only look up.
        while self.position.step < self._steps and not self._rate_is_spent():
            epoch, done = divmod(self.position.step, self._steps_per_epoch)
            self._network.train()
            self._network.encoder.train(self._recipe.encoder_dropout)
            for rows in epoch_batches(self._examples, lengths, self._recipe, epoch)[done:]:
                self._save_if_due()
                self._step(rows)
                progress.advance(bar)
            # The caller scores the finished network, so only a roll-back needs that here.
            if self.position.step < self._steps or self._recipe.schedule == "rollback":
                log.info("%s, epoch %d: validation macro-F1 %.1f", title, epoch + 1, self._check())
        self._optimizer.zero_grad()
        self._optimizer.state.clear()
        self._best = {}
        self._save()
        progress.remove_task(bar)

    def _step(self, rows: list[int]) -> None:
        # Seeded per step, so that a resumed training ends where an unbroken one does.
        torch.manual_seed(self._recipe.seed * 1_000_003 + self.position.step)
        for group in self._optimizer.param_groups:
            group["lr"] = self._rate * group["factor"] * self._rate_share()
        with mixed_precision(self._features.device):
            features = self._features([self._inputs[row] for row in rows])
            loss = self._loss(self._network.logits(features), rows)
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._learnt.values(), 1.0)
        self._optimizer.step()
        self.position.step += 1

    def _rate_share(self) -> float:
        if self._recipe.schedule == "rollback":
            return self.position.rate_scale
        return linear_rate_share((self.position.step + 0.5) / self._steps)

    def _rate_is_spent(self) -> bool:
        return self._rate * self.position.rate_scale <= _SMALLEST_RATE

    def _check(self) -> float:
        """The validation score. Under the roll-back schedule, only a better one keeps the epoch."""
        position = self.position
        position.scores.append(score := self._validate())
        if self._recipe.schedule != "rollback":
            return score
        if score > position.best_score:
            position.best_score = score
            self._best = {name: p.detach().clone() for name, p in self._learnt.items()}
        else:
            self._network.load_state_dict(self._best, strict=False)
            position.rollbacks += 1
            log.info("Rolled back; the rate is now %.2g.", self._rate * position.rate_scale)
        self._optimizer.state.clear()  # Their code, too, starts each epoch with a new Adam.
        return score

    def _new_optimizer(self) -> torch.optim.AdamW:
        recipe = self._recipe
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, parameter in self._learnt.items():
            factor = 1.0 if name.startswith("encoder.") else recipe.head_rate_factor
            decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((factor, decay), []).append(parameter)
        return torch.optim.AdamW(
            [{"params": p, "factor": f, "weight_decay": d} for (f, d), p in groups.items()],
            eps=recipe.adam_epsilon,
            fused=True,
        )

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SAVE_EVERY_S:
            self._save()

    def _save(self) -> None:
        if self._state_file:
            state = {
                "position": asdict(self.position),
                "weights": self._learnt,
                "best": self._best,
                "optimizer": self._optimizer.state_dict(),
            }
            partial = self._state_file.with_suffix(".partial")
            torch.save(state, partial)
            partial.replace(self._state_file)
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if self._state_file and self._state_file.exists():
            state = torch.load(self._state_file, self._features.device, weights_only=True)
            self.position, self._best = Position(**state["position"]), state["best"]
            self._network.load_state_dict(state["weights"], strict=False)
            self._optimizer.load_state_dict(state["optimizer"])
            log.info("Resuming at step %d of %d.", self.position.step, self._steps)
