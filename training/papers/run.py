"""Train one of the papers' systems, and score it on the test sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from training.data.examples import Example
from training.export.folder import check_destination
from training.export.save import save_checkpoint
from training.fit import Fitted, fit
from training.model_card import model_card
from training.papers.best import tuned_for_f1
from training.papers.data_folder import DataFolder
from training.papers.results import Result
from training.papers.studies import BEST, System
from training.predict import probabilities
from training.recipe import Recipe
from training.runtime import Runtime
from training.tasks import judged, labelled_for


def run_system(
    system: System, recipe: Recipe, data: DataFolder, runtime: Runtime, out: Path | None
) -> Iterator[Result]:
    """`recipe` is the system's own for one of its tasks, with whatever the user changed."""
    languages = [language for group in system.groups for language in group]
    train = {language: data.hasoc(language, "train") for language in languages}
    test = {language: data.hasoc(language, "test") for language in languages}
    if recipe.architecture.emoji == "word2vec":
        recipe = recipe.changed(emoji_vectors=data.emoji2vec())
    for group in system.groups:
        folder = out and out / _model_name(system, recipe, group)
        if folder:
            check_destination(folder)
        fitted = fit(runtime, recipe, [row for language in group for row in train[language]])
        if system.name == BEST:
            fitted = tuned_for_f1(fitted)
        examples = [row for language in group for row in test[language]]
        texts = [row.text for row in examples]
        chances = probabilities(fitted.model, texts, partial(runtime.features, recipe))
        fitted.model.ensemble.cpu()
        yield Result(
            system.name,
            judged(recipe.task, examples, chances, fitted.model.threshold),
            fitted.validation,
            fitted.trainings,
            system.papers_scores,
            _remarks(system, recipe, fitted),
        )
        if folder:
            sources = {data.hasoc_file(language, "train"): train[language] for language in group}
            _save(fitted, recipe, sources, folder)


def _model_name(system: System, recipe: Recipe, group: tuple[str, ...]) -> str:
    language = group[0] if len(system.groups) > 1 else None
    task = recipe.task if len(system.tasks) > 1 else None
    return "-".join(filter(None, (system.name, language, task))).lower()


def _save(fitted: Fitted, recipe: Recipe, sources: dict[Path, list[Example]], folder: Path) -> None:
    seen = {path: [labelled_for(recipe.task, e) for e in rows] for path, rows in sources.items()}
    card = model_card(folder.name, recipe, seen, fitted)
    save_checkpoint(replace(fitted.model, card=card), folder, folder.name)


def _remarks(system: System, recipe: Recipe, fitted: Fitted) -> list[str]:
    if recipe.schedule == "rollback":
        was_cut_short = any(len(own.scores) == recipe.epochs for own in fitted.trainings)
    else:
        was_cut_short = recipe.epochs < system.recipe.epochs
    remarks = {
        f"starts from {recipe.encoder}, not {system.papers_encoder}": (
            recipe.encoder != system.papers_encoder
        ),
        f"only the first {recipe.layers} layers": recipe.layers is not None,
        f"epochs capped at {recipe.epochs}": was_cut_short,
        f"seed {recipe.seed}": recipe.seed != system.recipe.seed,
        system.remark: bool(system.remark),
    }
    return [remark for remark, applies in remarks.items() if applies]
