import json
import logging
import shutil
from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch
from rich.console import Console
from rich.progress import Progress

from hasoc_infer import Classifier, HasocError
from hasoc_infer.model.checkpoint import MANIFEST, MODEL_CARD, Checkpoint
from tests.toy import toy_rows, train_command, write_rows
from training import fit
from training.commands import progress
from training.data.examples import DataReader, Example, assign_folds
from training.data.sampling import epoch_batches
from training.distill import with_teacher_scores
from training.evaluation import verdict
from training.learning import loop
from training.model import Model
from training.predict import exit_logits, probabilities
from training.recipe import Recipe
from training.resume import ResumeFiles
from training.runtime import Runtime


def examples(count, seed=0):
    return [
        Example(r["text"], r["lang"], r["task1"], r["task2"]) for r in toy_rows(count, seed=seed)
    ]


def fitted_to(*arguments, resume_in=None):
    return fit.fit(Runtime(Progress(disable=True), resume=ResumeFiles(resume_in)), *arguments)


def weights(fitted):
    return torch.cat([p.flatten() for p in fitted.model.ensemble.parameters()])


def test_a_fitted_checkpoint_has_learnt_both_stages_and_has_a_card(tiny_checkpoint):
    unseen = examples(100, seed=9)
    predictions = Classifier.load(tiny_checkpoint, device="cpu").classify(e.text for e in unseen)
    assert sum(p.category == e.task2 for p, e in zip(predictions, unseen, strict=True)) >= 95
    card = (tiny_checkpoint / MODEL_CARD).read_text()
    assert all(part in card for part in ("| toy.jsonl | 600 |", "| seed | 42 |", "| B | hi |"))


def test_training_and_serving_give_the_same_scores(tiny_checkpoint):
    texts = [example.text for example in examples(50, seed=9)]
    trained = probabilities(Model.of(Checkpoint.open(tiny_checkpoint)), texts)
    served = Classifier.load(tiny_checkpoint, device="cpu").classify(texts)
    assert [p.hof_score for p in served] == pytest.approx(trained[:, 0], abs=0.02)


def test_training_only_the_used_words_gives_the_weights_of_training_them_all(
    tiny_encoder, monkeypatch
):
    recipe = Recipe(encoder=str(tiny_encoder), epochs=2, freeze="nothing", weight_decay=0)
    fitted = [fitted_to(own, examples(60)) for own in (recipe, recipe.changed(freeze="words"))]
    monkeypatch.setattr(fit, "only_used_words", lambda *_: nullcontext())
    fitted.append(fitted_to(recipe, examples(60)))
    used, frozen, whole = (
        own.model.ensemble.networks[0].encoder.get_input_embeddings().weight for own in fitted
    )
    assert 0 < (used != frozen).any(1).sum() < len(used)
    assert torch.allclose(used, whole, atol=1e-5)


@pytest.mark.parametrize("freeze", ["words", "nothing"])
def test_an_interrupted_training_ends_where_an_unbroken_one_does(
    freeze, tiny_encoder, tmp_path, monkeypatch
):
    recipe, rows = Recipe(encoder=str(tiny_encoder), epochs=2, freeze=freeze), examples(150)
    unbroken = fitted_to(recipe, rows)
    step, steps = loop.Trainer._step, []

    def interrupted_once(self, batch):
        steps.append(self.position.step)
        if len(steps) == 8:
            raise KeyboardInterrupt
        step(self, batch)

    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    monkeypatch.setattr(loop.Trainer, "_step", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        fitted_to(recipe, rows, resume_in=tmp_path)
    resumed = fitted_to(recipe, rows, resume_in=tmp_path)
    assert steps[6:10] == [6, 7, 7, 8]
    assert torch.equal(weights(resumed), weights(unbroken))
    assert not torch.equal(
        weights(fitted_to(recipe.changed(seed=1), rows, resume_in=tmp_path)), weights(resumed)
    )


@pytest.mark.parametrize("fall", [1, 0])
def test_an_epoch_that_is_no_better_is_rolled_back_until_the_rate_is_spent(
    fall, tiny_encoder, monkeypatch
):
    recipe = Recipe(encoder=str(tiny_encoder), schedule="rollback", learning_rate=2e-5, epochs=1)
    after_one_epoch = fitted_to(recipe, examples(60))
    epochs = iter(range(100))
    monkeypatch.setattr(fit, "steering_score", lambda *_: 100 - fall * next(epochs))
    assert torch.equal(
        weights(fitted_to(recipe.changed(epochs=50), examples(60))), weights(after_one_epoch)
    )
    assert next(epochs) == 1 + 3  # Cuts by 4, 16 and 64 take 2e-5 below 1e-8.


def test_task_a_alone_can_continue_the_bundled_checkpoint(bundled, caplog):
    rows = [Example(e.text, None, e.task1) for e in examples(20)]
    with caplog.at_level(logging.WARNING):
        fitted = fitted_to(Recipe(encoder="bundled", epochs=1), rows, rows[:3])
    assert "3 validation rows are also training rows" in caplog.text
    assert "only the gate is trained" in caplog.text
    assert fitted.model.languages == bundled.checkpoint.manifest.languages
    assert list(fitted.validation) == ["A"]


def test_a_student_learns_from_its_teacher_what_no_label_says(
    tiny_checkpoint, tiny_encoder, tmp_path
):
    few = write_rows(tmp_path / "few.jsonl", [r | {"task2": None} for r in toy_rows(20, seed=1)])
    many = write_rows(tmp_path / "many.jsonl", [{"text": r["text"]} for r in toy_rows(600, seed=2)])
    options = ["--teacher", tiny_checkpoint, "--unlabelled", many, "--encoder", tiny_encoder]
    train_command(
        "distill", few, *options, "--layers", 1, "--epochs", 6, "--out", tmp_path / "student"
    )
    unseen = examples(100, seed=9)
    predictions = Classifier.load(tmp_path / "student").classify(e.text for e in unseen)
    assert sum(p.category == e.task2 for p, e in zip(predictions, unseen, strict=True)) >= 90
    assert "| teachers | tiny |" in (tmp_path / "student" / MODEL_CARD).read_text()


def test_a_student_is_calibrated_on_the_labels_and_not_on_its_teacher(tiny_checkpoint):
    model, rows = Model.of(Checkpoint.open(tiny_checkpoint)), examples(300, seed=3)
    inputs = [model.maker.prepare(row.text) for row in rows]
    taught = [replace(row, teacher_scores=(0.9, 0.8, 0.1, 0.1)) for row in rows]
    logits = exit_logits(model, inputs)
    alone, with_teacher = (
        fit.calibrated(model, list(zip(own, inputs, strict=True)), logits).model.cascade
        for own in (rows, taught)
    )
    assert alone == with_teacher


def test_a_threat_column_teaches_a_checkpoint_that_knew_none(tiny_checkpoint, tmp_path):
    def rows(count, seed):
        return [r | {"threat": r["task2"] == "HATE"} for r in toy_rows(count, seed=seed)]

    file, out = write_rows(tmp_path / "rows.jsonl", rows(600, 0)), tmp_path / "out"
    options = ["--encoder", tiny_checkpoint, "--epochs", 6, "--swear-words"]
    train_command("fit", file, *options, "--out", out)
    unseen = rows(60, 9)
    before, after = (
        Classifier.load(model).classify(row["text"] for row in unseen)
        for model in (tiny_checkpoint, out)
    )
    assert {p.threat_score for p in before} == {None}
    assert [p.threat_score is None for p in after] == [p.label == "NOT" for p in after]
    assert [(p.threat_score or 0) >= 0.5 for p in after] == [row["threat"] for row in unseen]

    train_command("export", out, "--no-swear-words", "--out", tmp_path / "lenient")
    strict, lenient = (
        Classifier.load(model).classify(["the train was lovely today, shit"])[0]
        for model in (out, tmp_path / "lenient")
    )
    assert (strict.category, lenient.category) == ("PRFN", "NONE")


def test_progress_is_logged_where_no_bar_can_be_drawn(
    tiny_checkpoint, tiny_encoder, monkeypatch, caplog
):
    monkeypatch.setattr(progress, "_LOG_EVERY_S", 0)
    monkeypatch.setattr(verdict, "_TEXTS_AT_ONCE", 40)
    runtime = Runtime(progress.LoggedProgress(Console(force_terminal=False)))
    with caplog.at_level(logging.INFO, progress.__name__):
        taught = with_teacher_scores(examples(120), [str(tiny_checkpoint)], runtime)
        fit.fit(runtime, Recipe(encoder=str(tiny_encoder), epochs=1), taught)
    assert ", 80 of 120: about" in caplog.text
    assert "Training, 3 of 4: about" in caplog.text


def test_fit_refuses_to_write_among_other_files(tiny_encoder, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", toy_rows(30))
    result = train_command("fit", rows, "--out", tmp_path, "--encoder", tiny_encoder, status=1)
    assert "holds other files" in result.stderr


def test_export_trims_the_vocabulary_but_keeps_every_served_character(tiny_checkpoint, tmp_path):
    def pieces(folder):
        return {
            p for p, _ in json.loads(Checkpoint.open(folder).tokenizer_json())["model"]["vocab"]
        }

    corpus = write_rows(tmp_path / "corpus.jsonl", toy_rows(200))
    before, out = pieces(tiny_checkpoint), tmp_path / "small"
    train_command("export", tiny_checkpoint, "--out", out, "--vocabulary", 999, "--corpus", corpus)
    assert {"▁привет", "п"} <= before - pieces(out) <= {"▁привет", *"привет", "▁Zug", "▁größer"}
    texts = [row["text"] for row in toy_rows(30, seed=3)]
    assert Classifier.load(out).classify(texts) == Classifier.load(tiny_checkpoint).classify(texts)


def test_export_calibrates_on_other_rows(tiny_checkpoint, tmp_path):
    lenient = [
        row | {"task1": "NOT", "task2": "NONE"} if row["id"] % 2 else row for row in toy_rows(400)
    ]
    validation, out = write_rows(tmp_path / "lenient.jsonl", lenient), tmp_path / "lenient"
    options = ["--validation", validation, "--name", "mild", "--threshold", 0.41]
    assert (
        "threshold is 0.41"
        in train_command("export", tiny_checkpoint, "--out", out, *options).stdout
    )
    card = (out / MODEL_CARD).read_text()
    assert card.startswith("# mild\n")
    assert "| threshold | 0.41 |" in card
    (before,), (after,) = (
        Classifier.load(model).classify(["the train was vermin today"])
        for model in (tiny_checkpoint, out)
    )
    assert before.hof_score > 0.9
    assert after.hof_score == pytest.approx(0.5, abs=0.15)


def test_export_lets_more_texts_leave_early_under_a_larger_exit_loss(tiny_checkpoint, tmp_path):
    validation = write_rows(tmp_path / "rows.jsonl", toy_rows(400))
    options = ["export", tiny_checkpoint, "--out", tmp_path / "out", "--exit-loss", 100]
    assert "needs --validation" in train_command(*options, status=2).stderr
    assert "took 0.0 of" in train_command(*options, "--validation", validation).stdout


def test_labels_are_read_in_the_usual_spellings(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "Text;Task 1;task_2\na;hof;\nb;0;\nc;;hate\nd;HOF;NONE\ne;;\n"
    )
    rows = DataReader().read_labelled(file)
    assert [(r.task1, r.task2, r.category_index) for r in rows] == [
        ("HOF", None, None),
        ("NOT", "NONE", None),
        ("HOF", "HATE", 0),
        ("HOF", "NONE", None),
    ]
    file.write_text("text,label\na,toxic\n")
    with pytest.raises(HasocError, match="row 2: the label 'TOXIC' is none of HOF, NOT"):
        DataReader().read(file)


def test_the_models_own_output_is_not_taken_for_labels(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "text,label,hof_score,category,moderator_label\na,HOF,0.9,HATE,NOT\nb,NOT,0.1,NONE,HOF\n"
    )
    with pytest.raises(HasocError, match="the model's own"):
        DataReader().read(file)
    rows = DataReader(task1_column="moderator_label").read(file)
    assert [(row.task1, row.task2) for row in rows] == [("NOT", "NONE"), ("HOF", None)]


def test_progress_is_not_resumed_once_the_starting_checkpoint_has_changed(
    tiny_checkpoint, tmp_path
):
    start, state = shutil.copytree(tiny_checkpoint, tmp_path / "start"), tmp_path / "state"
    for _ in range(2):
        fitted_to(Recipe(encoder=str(start), epochs=1), examples(40), resume_in=state)
        (start / MANIFEST).write_text((start / MANIFEST).read_text() + "\n")
    assert len(list(state.iterdir())) == 2


def test_folds_are_stratified_and_keep_repeats_together():
    rows = [Example(str(n // 2), "en", "HOF" if n < 20 else "NOT") for n in range(200)]
    folds = assign_folds(rows, [row.text for row in rows], 5, seed=0)
    assert folds[::2] == folds[1::2]
    assert sorted(folds[:20]) == sorted([*range(5)] * 4)


def test_balanced_sampling_draws_each_class_equally():
    rows = [Example("", None, "HOF", "HATE")] * 4 + [Example("", None, "NOT", "NONE")] * 96
    drawn = [
        r for batch in epoch_batches(rows, [1] * 100, Recipe(balance="sampling"), 0) for r in batch
    ]
    assert (len(drawn), sum(row < 4 for row in drawn)) == (100, 50)
