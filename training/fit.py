"""From labelled examples to a trained model."""

import copy
import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
from rich.progress import Progress

from hasoc_infer.cascade import Numbers, log_shares, logit, plain_cascade, sigmoid, softmax
from hasoc_infer.errors import HasocError
from hasoc_infer.inputs import NOTHING, Input
from hasoc_infer.languages import count_scripts
from hasoc_infer.network import Ensemble, Network
from hasoc_infer.prediction import SHARES, THREAT
from training.calibration import Calibration, calibrate
from training.data import Example, assign_folds
from training.evaluation.metrics import TaskScore, decide, overall_f1, scores_by_language
from training.features import Features, FrozenVectors
from training.loop import Trainer
from training.model import Model
from training.ngram_fit import blank_ngrams, fit_ngrams, mean_ngrams, ngram_logits
from training.recipe import Recipe
from training.start import starting_model, with_threats
from training.targets import targets_of

log = logging.getLogger(__name__)

Rows = list[tuple[Example, Input]]

_HELD_OUT_ONE_IN = 10
_SMALLEST_SHARE = 0.01


@dataclass(frozen=True)
class Fitted:
    model: Model
    validation: dict[str, dict[str, TaskScore]]
    mean_layers: float
    """How deep the validation rows go into the encoder."""


@dataclass
class Workshop:
    """Where and how trainings run, as opposed to what they learn."""

    progress: Progress
    device: str = "cpu"
    state_folder: Path | None = None
    emoji_vectors: Path | None = None
    frozen: dict[str, FrozenVectors] = field(default_factory=dict)
    _state_files: list[Path] = field(default_factory=list)

    def fit(
        self,
        recipe: Recipe,
        examples: Sequence[Example],
        validation: Sequence[Example] = (),
        corpus: Iterable[str] = (),
    ) -> Fitted:
        """Without `validation`, each fold holds out its share, and a single network a tenth."""
        _check_classes(examples)
        languages = _common(Counter(example.lang for example in examples if example.lang))
        texts = chain((example.text for example in examples), corpus)
        start = starting_model(recipe, texts, languages, self.emoji_vectors)
        if any(e.threat or (e.taught and e.taught[THREAT]) for e in examples):
            start = with_threats(start)
        members = start.ensemble.networks
        if len(members) > 1:
            recipe = recipe.changed(folds=len(members))
        rows = [
            (example, start.maker.prepare(example.text)) for example in (*examples, *validation)
        ]
        if not recipe.ngrams:
            start = replace(start, ngrams=None)
        elif not start.ngrams:
            inputs = [item for _, item in rows[: len(examples)]]
            start = replace(start, ngrams=blank_ngrams(inputs, start.architecture.threats))
        networks, ngrams, held_out, opinions = [], [], [], []
        labelled = [row for row in rows[: len(examples)] if row[0].task1]
        unlabelled = [row for row in rows[: len(examples)] if not row[0].task1]
        for fold, (learn, check) in enumerate(_splits(labelled, rows[len(examples) :], recipe)):
            unseen = {item for _, item in check}
            learn = learn + [row for row in unlabelled if row[1] not in unseen]
            network = members[fold % len(members)]
            network = copy.deepcopy(network) if recipe.folds > len(members) else network
            title = f"Fold {fold + 1} of {recipe.folds}" if recipe.folds > 1 else "Training"
            member = self._train(start, network, recipe, learn, check, title)
            opinions.append(self.opinions(member, recipe, [item for _, item in check]))
            networks.append(network.cpu())
            ngrams.append(member.ngrams)
            held_out.append([example for example, _ in check])
        if validation:
            checked, pooled = held_out[0], _averaged(opinions)
        else:
            checked, pooled = [*chain(*held_out)], np.concatenate(opinions)
        scripts = _common(count_scripts("".join(item.text for _, item in rows[: len(examples)])))
        model = replace(
            start,
            ensemble=Ensemble(networks).eval(),
            ngrams=mean_ngrams(list(filter(None, ngrams))),
            languages=sorted({*start.languages, *languages}),
            scripts=sorted({*start.scripts, *scripts}),
        )
        return calibrated(model, checked, pooled, recipe.calibrate)

    def opinions(self, model: Model, recipe: Recipe, inputs: Sequence[Input]) -> Numbers:
        """What each step of the cascade says, in fp32: shape (inputs, steps, scores)."""
        networks = model.ensemble.networks
        legs = _averaged([self._features(model, net, recipe).logits(inputs) for net in networks])
        if model.ngrams is None:
            return legs
        return np.concatenate([ngram_logits(model.ngrams, inputs)[:, None], legs], axis=1)

    def probabilities(self, model: Model, recipe: Recipe, texts: Sequence[str]) -> Numbers:
        """A trained model's scores in fp32, before any export."""
        inputs = [model.maker.prepare(text) for text in texts]
        calibration = Calibration(
            model.cascade or plain_cascade(len(model.depths)), model.threshold
        )
        scores, _ = calibration.replay(self.opinions(model, recipe, inputs))
        scores[[item == NOTHING for item in inputs], 0] = 0
        return scores

    def state_file(self, identity: object, suffix: str) -> Path | None:
        """Named for all that shapes a job's result, so that only the same job resumes from it."""
        if self.state_folder is None:
            return None
        self.state_folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self._state_files.append(path := self.state_folder / f"{digest}{suffix}")
        return path

    def forget_progress(self) -> None:
        """Remove what these trainings saved to resume from. Call it once the results are safe."""
        for path in self._state_files:
            path.unlink(missing_ok=True)
        if self._state_files and self.state_folder and not any(self.state_folder.iterdir()):
            self.state_folder.rmdir()

    def _train(
        self,
        start: Model,
        network: Network,
        recipe: Recipe,
        learn: Rows,
        check: Rows,
        title: str,
    ) -> Model:
        features = self._features(start, network, recipe)
        examples, inputs = zip(*learn, strict=True)
        check_examples, check_inputs = zip(*check, strict=True)

        def validate() -> float:
            # A logit of 0 is a chance of one half.
            return overall_f1(check_examples, decide(features.logits(check_inputs)[:, -1], 0))

        rows = [(e.task1, e.task2, e.threat, e.taught, item) for e, item in learn + check]
        state_file = self.state_file((recipe, title, rows), ".pt")
        Trainer(features, recipe, examples, inputs, validate, state_file).run(self.progress, title)
        targets = targets_of(examples, balanced=recipe.balance is not None)
        ngrams = start.ngrams and fit_ngrams(start.ngrams, inputs, targets)
        return replace(start, ensemble=Ensemble([network]), ngrams=ngrams)

    def _features(self, model: Model, network: Network, recipe: Recipe) -> Features:
        is_shared = recipe.folds == 1
        frozen = self.frozen.setdefault(recipe.encoder, {}) if is_shared else {}
        return Features(model, network.to(self.device), recipe.freeze == "encoder", frozen)


def calibrated(
    model: Model, examples: Sequence[Example], opinions: Numbers, wanted: bool = True
) -> Fitted:
    plain = Calibration(plain_cascade(len(model.depths)))
    calibration = calibrate(examples, opinions, model.depths) if wanted else plain
    scores, stops = calibration.replay(opinions)
    return Fitted(
        replace(model, cascade=calibration.steps, threshold=calibration.threshold),
        scores_by_language(examples, decide(scores, calibration.threshold)),
        float(np.take(model.depths, stops).mean()),
    )


def _averaged(opinions: Sequence[Numbers]) -> Numbers:
    """The logits of the mean probabilities, which is how an ensemble is served."""
    each = np.array(opinions, np.float64)
    gate, threat = (logit(sigmoid(each[..., own]).mean(0)) for own in (slice(1), THREAT))
    return np.concatenate([gate, log_shares(softmax(each[..., SHARES]).mean(0)), threat], axis=-1)


def _splits(learn: Rows, given: Rows, recipe: Recipe) -> list[tuple[Rows, Rows]]:
    """Per network: the rows to learn from, and those to validate on."""
    known = {item for _, item in learn}
    if shared := sum(item in known for _, item in given):
        log.warning("%d validation rows are also training rows: the scores will flatter.", shared)
    if given and recipe.folds == 1:
        return [(learn, given)]
    parts = recipe.folds if recipe.folds > 1 else _HELD_OUT_ONE_IN
    if len(known) < parts:
        raise HasocError(f"Training needs at least {parts} different tweets, not {len(known)}.")
    folds = assign_folds([e for e, _ in learn], [item for _, item in learn], parts, recipe.seed)
    return [
        (
            [row for row, own in zip(learn, folds, strict=True) if own != fold],
            given or [row for row, own in zip(learn, folds, strict=True) if own == fold],
        )
        for fold in range(recipe.folds)
    ]


def _check_classes(examples: Sequence[Example]) -> None:
    if len({example.task1 for example in examples} - {None}) < 2:
        raise HasocError("Training needs both HOF and NOT rows.")
    if all(example.abuse is None and not example.taught for example in examples):
        log.warning("No row says HATE, OFFN or PRFN: only the gate is trained.")


def _common(counts: Counter[str]) -> list[str]:
    return [name for name, count in counts.items() if count >= _SMALLEST_SHARE * counts.total()]
