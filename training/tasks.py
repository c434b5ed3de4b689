"""Labels and scores for a model that learns both tasks, or as in the papers only one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import SHARES
from hasoc_infer.scoring.scores import sigmoid, softmax
from training.data.examples import Example
from training.evaluation.metrics import Scores, decide, mean_f1, overall_f1, scores_by_language
from training.recipe import Task


def labelled_for(task: Task | None, example: Example) -> Example:
    """Task A sees no category. In task B the category decides, where the labels contradict."""
    if task == "A":
        return replace(example, task2=None)
    if task == "B" and example.task2:
        return replace(example, task1="NOT" if example.task2 == "NONE" else "HOF")
    return example


def judged(
    task: Task | None, examples: Sequence[Example], chances: Numbers, threshold: float = 0.5
) -> Scores:
    """Both tasks' scores as the rows would be served, or one's as a model of its own decides."""
    if task == "B":
        is_hof = chances[:, 0] * chances[:, SHARES].max(1) > 1 - chances[:, 0]
        decisions = decide(np.column_stack([is_hof, chances[:, SHARES]]), 0.5)
    else:
        decisions = decide(chances, threshold)
    scores = scores_by_language(examples, decisions)
    return {name: own for name, own in scores.items() if task in (None, name)}


def steering_score(task: Task | None, examples: Sequence[Example], logits: Numbers) -> float:
    """What decides whether an epoch was a gain."""
    chances = np.column_stack([sigmoid(logits[:, 0]), softmax(logits[:, SHARES])])
    if task == "B":
        return mean_f1(judged(task, examples, chances)[task])
    return overall_f1(examples, decide(chances, 0.5))
