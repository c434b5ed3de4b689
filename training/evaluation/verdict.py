"""All that is measured of one checkpoint, through the engine that serves it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hasoc_infer import Classifier, Prediction
from training.data.examples import Example
from training.evaluation.disguises import judge_disguises
from training.evaluation.gate import GateReport, judge_gate
from training.evaluation.hatecheck import Flagged, HateCheck, is_hatecheck, judge_hatecheck
from training.evaluation.metrics import TaskScore, mean_f1, scores_by_language

_TEXTS_AT_ONCE = 256
_MISTAKES_OF_EACH_KIND = 10


@dataclass(frozen=True)
class Mistake:
    text: str
    truth: str
    hof_score: float


@dataclass(frozen=True)
class Verdict:
    model: str
    engine: str
    threshold: float
    mean_macro_f1: dict[str, float]
    scores: dict[str, dict[str, TaskScore]]
    gate: GateReport | None
    mistakes: list[Mistake]
    hatecheck: HateCheck
    unlabelled: Flagged
    disguises: dict[str, Flagged]
    threats: dict[str, Flagged]
    mean_layers: float
    """The encoder layers that a text took, on average."""


def in_portions(
    classifier: Classifier, texts: Sequence[str], on_progress: Callable[[int], None]
) -> Iterator[Prediction]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        yield from (portion := classifier.classify(texts[start : start + _TEXTS_AT_ONCE]))
        on_progress(len(portion))


def judge(
    classifier: Classifier,
    examples: Sequence[Example],
    on_progress: Callable[[int], None],
    with_disguises: bool = False,
) -> Verdict:
    predictions = in_portions(classifier, [example.text for example in examples], on_progress)
    pairs = list(zip(examples, predictions, strict=True))
    mean_layers = classifier.mean_layers
    flagged = [e.text for e, p in pairs if with_disguises and p.label == "HOF"]
    labelled = [(e, p) for e, p in pairs if e.task1 and not is_hatecheck(e)]
    unlabelled = [p for e, p in pairs if not e.task1 and not is_hatecheck(e)]
    scores = scores_by_language(
        [e for e, _ in labelled], [(p.label, p.category) for _, p in labelled]
    )
    is_hof = np.array([e.task1 == "HOF" for e, _ in labelled])
    hof_scores = np.array([p.hof_score for _, p in labelled])
    return Verdict(
        classifier.checkpoint.model_id,
        f"{classifier.engine.device}, {classifier.engine.precision}",
        classifier.threshold,
        {task: mean_f1(by_language) for task, by_language in scores.items()},
        scores,
        judge_gate(is_hof, hof_scores, classifier.threshold) if len(set(is_hof)) == 2 else None,
        _worst_mistakes(labelled),
        judge_hatecheck([(e, p) for e, p in pairs if is_hatecheck(e)]),
        Flagged(len(unlabelled), sum(p.label == "HOF" for p in unlabelled)),
        judge_disguises(classifier, flagged),
        _threats(pairs) if classifier.checkpoint.manifest.architecture.threats else {},
        mean_layers,
    )


def _threats(pairs: Sequence[tuple[Example, Prediction]]) -> dict[str, Flagged]:
    threats, others = ([p for e, p in pairs if e.threat is value] for value in (True, False))
    found = {
        "Threats labelled HOF": [p.label == "HOF" for p in threats],
        "Threats with a threat_score from 0.5": [(p.threat_score or 0) >= 0.5 for p in threats],
        "Other rows with one": [(p.threat_score or 0) >= 0.5 for p in others],
    }
    return {name: Flagged(len(own), sum(own)) for name, own in found.items() if own}


def _worst_mistakes(labelled: Sequence[tuple[Example, Prediction]]) -> list[Mistake]:
    wrong = {Mistake(e.text, str(e.task1), p.hof_score) for e, p in labelled if e.task1 != p.label}
    rising = sorted(wrong, key=lambda mistake: (mistake.hof_score, mistake.text))
    missed = [mistake for mistake in rising if mistake.truth == "HOF"]
    false_alarms = [mistake for mistake in reversed(rising) if mistake.truth == "NOT"]
    return false_alarms[:_MISTAKES_OF_EACH_KIND] + missed[:_MISTAKES_OF_EACH_KIND]
