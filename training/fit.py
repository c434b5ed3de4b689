"""From labelled examples to a trained model."""

import copy
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from hasoc_infer.arrays import Numbers
from hasoc_infer.errors import HasocError
from hasoc_infer.model.network import Ensemble, Network
from hasoc_infer.prediction import THREAT
from hasoc_infer.scoring.exits import uncalibrated_exits
from hasoc_infer.scoring.ngrams import Ngrams
from hasoc_infer.text.languages import count_scripts
from training.calibration.calibrate import EXIT_LOSS, Calibration, calibrate
from training.data.examples import Example
from training.data.splits import Prepared, splits
from training.data.targets import targets_of
from training.evaluation.metrics import Scores
from training.learning.loop import Position, Trainer
from training.learning.narrow import narrow_model
from training.learning.ngram_fit import blank_ngrams, fit_ngrams, mean_ngrams
from training.learning.start import starting_model, with_threats
from training.learning.used_words import only_used_words
from training.model import Model
from training.predict import exit_logits, mean_logits
from training.recipe import Recipe, Task
from training.runtime import Runtime
from training.tasks import judged, labelled_for, steering_score

log = logging.getLogger(__name__)

_SMALLEST_SHARE = 0.01
# The deviation of a gate's logits: next to none if it has collapsed, and 2 or more once trained.
_LEAST_SPREAD, _SOUND_SPREAD = 0.4, 1.5


@dataclass(frozen=True)
class Fitted:
    model: Model
    validation: Scores
    mean_layers: float
    """How deep the validation rows go into the encoder."""
    rows: Prepared
    logits: Numbers
    """Of those validation rows, from networks that did not learn them."""
    trainings: Sequence[Position] = ()

    def depth_in_words(self) -> str:
        depth = f"{self.mean_layers:.1f} of {self.model.depths[-1]} layers"
        return f"On average the validation rows took {depth}."


@dataclass(frozen=True)
class Member:
    """One network of the ensemble, and its logits for the rows that it is validated on."""

    network: Network
    ngrams: Ngrams | None
    rows: Prepared
    logits: Numbers
    position: Position


def fit(
    runtime: Runtime,
    recipe: Recipe,
    examples: Sequence[Example],
    validation: Sequence[Example] = (),
    corpus: Iterable[str] = (),
) -> Fitted:
    """Without `validation`, each fold holds out its share, and a single network a tenth."""
    examples = [labelled_for(recipe.task, example) for example in examples]
    _check_classes(examples, recipe.task)
    start, rows = _prepare(recipe, examples, corpus)
    if (networks := len(start.ensemble.networks)) > 1:
        recipe = recipe.changed(folds=networks)
    given = [(labelled_for(recipe.task, e), start.maker.prepare(e.text)) for e in validation]
    folds = splits(rows, given, recipe)
    members = _without_collapsed(
        [_train(runtime, recipe, start, fold, *pair) for fold, pair in enumerate(folds)]
    )
    model = replace(
        start,
        ensemble=Ensemble([member.network for member in members]).eval(),
        ngrams=mean_ngrams([member.ngrams for member in members if member.ngrams]),
    )
    each = [member.logits for member in members]
    held_out = given or [row for member in members for row in member.rows]
    logits = mean_logits(each) if given else np.concatenate(each)
    fitted = calibrated(model, held_out, logits, recipe.calibrate, recipe.task)
    return replace(fitted, trainings=[member.position for member in members])


def calibrated(
    model: Model,
    rows: Prepared,
    logits: Numbers,
    wanted: bool = True,
    task: Task | None = None,
    exit_loss: float = EXIT_LOSS,
) -> Fitted:
    # Scores are to be true to the labels, whatever a teacher made of these rows.
    examples = [replace(example, teacher_scores=None) for example, _ in rows]
    swears = np.array([item.swears for _, item in rows])
    if wanted:
        calibration = calibrate(examples, logits, swears, model.depths, exit_loss)
    else:
        calibration = Calibration(uncalibrated_exits(len(model.depths)))
    scores, exit_taken = calibration.replay(logits, swears)
    return Fitted(
        replace(model, cascade=calibration.exits, threshold=calibration.threshold),
        judged(task, examples, scores, calibration.threshold),
        float(np.take(model.depths, exit_taken).mean()),
        rows,
        logits,
    )


def _without_collapsed(members: list[Member]) -> list[Member]:
    """A large encoder now and then ends up saying the same of every text."""
    spreads = [member.logits[:, -1, 0].std() for member in members]
    kept = [m for m, own in zip(members, spreads, strict=True) if own >= _LEAST_SPREAD]
    if kept and (lost := len(members) - len(kept)) and max(spreads) >= _SOUND_SPREAD:
        log.warning("%d of %d folds learnt nothing, and are left out.", lost, len(members))
        return kept
    return members


def _prepare(
    recipe: Recipe, examples: Sequence[Example], corpus: Iterable[str]
) -> tuple[Model, Prepared]:
    """The starting model, with all that these examples call for, and their inputs."""
    languages = _common(Counter(example.lang for example in examples if example.lang))
    model = starting_model(recipe, chain((e.text for e in examples), corpus), languages)
    if any(e.threat or (e.teacher_scores and e.teacher_scores[THREAT]) for e in examples):
        model = with_threats(model)
    inputs = [model.maker.prepare(example.text) for example in examples]
    if recipe.feed_forward:
        narrow_model(model, recipe.feed_forward, inputs)
    scripts = _common(count_scripts("".join(item.text for item in inputs)))
    ngrams = None
    if recipe.ngrams:
        ngrams = model.ngrams or blank_ngrams(inputs, model.architecture.scores)
    model = replace(
        model,
        ngrams=ngrams,
        languages=sorted({*model.languages, *languages}),
        scripts=sorted({*model.scripts, *scripts}),
    )
    return model, list(zip(examples, inputs, strict=True))


def _train(
    runtime: Runtime, recipe: Recipe, start: Model, fold: int, learn: Prepared, check: Prepared
) -> Member:
    networks = start.ensemble.networks
    network = copy.deepcopy(networks[0]) if recipe.folds > len(networks) else networks[fold]
    features = runtime.features(recipe, start, network)
    examples, inputs = zip(*learn, strict=True)
    check_examples, check_inputs = zip(*check, strict=True)

    def validate() -> float:
        return steering_score(recipe.task, check_examples, features.logits(check_inputs)[:, -1])

    title = f"Fold {fold + 1} of {recipe.folds}" if recipe.folds > 1 else "Training"
    rows = [(e.task1, e.task2, e.threat, e.teacher_scores, item) for e, item in learn + check]
    state_file = runtime.resume.path_for((recipe, start.origin, title, rows), ".pt")
    ids = chain.from_iterable(features.ids(item.text) for item in inputs)
    with only_used_words(network.encoder, ids) if recipe.freeze == "nothing" else nullcontext():
        trainer = Trainer(features, recipe, examples, inputs, validate, state_file)
        trainer.run(runtime.progress, title)
    targets = targets_of(examples, balanced=recipe.balance is not None)
    ngrams = start.ngrams and fit_ngrams(start.ngrams, inputs, targets)
    member = replace(start, ensemble=Ensemble([network]), ngrams=ngrams)
    logits = exit_logits(member, check_inputs, partial(runtime.features, recipe))
    return Member(network.cpu(), ngrams, check, logits, trainer.position)


def _check_classes(examples: Sequence[Example], task: Task | None) -> None:
    if len({example.task1 for example in examples} - {None}) < 2:
        raise HasocError("Training needs both HOF and NOT rows.")
    if task != "A" and all(e.category_index is None and not e.teacher_scores for e in examples):
        log.warning("No row says HATE, OFFN or PRFN: only the gate is trained.")


def _common(counts: Counter[str]) -> list[str]:
    return [name for name, count in counts.items() if count >= _SMALLEST_SHARE * counts.total()]
