"""How each model scored, how it was tuned and how long it took."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from surveyml.errors import Note, counted, listed
from surveyml.models.base import Setting
from surveyml.runtime import workers
from surveyml.sample.sample import Records
from surveyml.sections.comparison import Comparison
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.result import Findings, marked
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import Recipe


def model_findings(plan: Plan, crossed: CrossFit) -> Findings:
    """The tables of one fitted model."""
    schema, final, learner = plan.schema, crossed.final, crossed.recipe.learner
    training = plan.rows.take(~plan.final.test)
    trained = Scored(schema, training, final.pipeline.predict(training.values), final.pipeline.threshold)
    held_out = Scored(schema, plan.rows.take(plan.scored), crossed.held_out, crossed.thresholds)
    train_scores, held_out_scores = trained.scores(intervals=False), held_out.scores()
    train_r2, held_out_r2 = (
        next(s["value"] for s in scores if s["metric"] == "r2") for scores in (train_scores, held_out_scores)
    )

    def parts(of_training: Records, of_held_out: Records) -> Records:
        return marked(of_training, part="train") + marked(of_held_out, part=plan.part)

    setting = {name: value for name, value in final.fit.setting.items() if "." not in name}
    model: dict[str, Any] = {"title": learner.title, "setting": spelled(setting)}
    model["threshold"] = final.pipeline.threshold if schema.family.has_event else None
    model |= {"train_r2": train_r2, "held_out_r2": held_out_r2, "gap": train_r2 - held_out_r2, "reason": None}
    in_folds = sum(fold.seconds for fold in crossed.folds if fold is not final)
    tables = {
        "scores": parts(train_scores, held_out_scores),
        "models": [model],
        "timing": [{"seconds": final.seconds, "all_folds_seconds": final.seconds + in_folds}],
        "tuning": [
            {"setting": spelled(t.setting), "score": t.loss, "chosen": _same(t.setting, final.fit.setting)}
            for t in final.fit.trials
        ],
        "calibration": held_out.calibration(),
        **final.fit.tables,
    }
    if schema.classes:
        tables["confusion"] = parts(trained.confusion(), held_out.confusion())
        tables["classes"] = parts(trained.per_class(), held_out.per_class())
    else:
        tables["predicted"] = held_out.points()
    if schema.family.has_event:
        tables |= {"roc": held_out.roc(), "thresholds": held_out.by_threshold()}
    return Findings(tables=tables, notes=final.fit.notes).marked(model=learner.name)


def failure_findings(plan: Plan, recipes: Sequence[Recipe], failures: Mapping[str, str]) -> Findings:
    """A model that failed keeps its rows, with the reason."""
    models, scores, notes = Records(), Records(), []
    for learner in (recipe.learner for recipe in recipes if recipe.name in failures):
        name, reason = learner.name, failures[learner.name]
        models.append({"model": name, "title": learner.title, "reason": reason})
        scores.append({"model": name, "part": plan.part, "metric": "r2", "reason": reason})
        notes.append(Note("model_failed", f"{name} could not be fitted: {reason.rstrip('.')}.", caution=True))
    return Findings(tables={"models": models, "scores": scores}, notes=tuple(notes))


def plan_findings(plan: Plan) -> Findings:
    """How the rows were divided, and which categories some fold had to predict without having seen."""
    notes = []
    if plan.part == "cv" and len(plan.splits) < plan.study.folds:
        text = f"There are only {len(plan.splits)} clusters or groups, so each is a fold of its own."
        notes.append(Note("fewer_folds", text))
    for position, predictor in enumerate(plan.schema.predictors):
        if not predictor.levels:
            continue
        values = np.nan_to_num(plan.rows.values[:, position], nan=len(predictor.levels)).astype(np.intp)
        counts = np.bincount(values, minlength=len(predictor.levels) + 1)
        in_one = np.logical_or.reduce(
            [np.bincount(values[s.test], minlength=len(counts)) == counts for s in plan.splits]
        )
        if (unseen := np.flatnonzero(in_one[:-1])).size:
            text = (
                f"{predictor.name}: {listed([repr(predictor.levels[level]) for level in unseen])} "
                f"({counted(int(counts[unseen].sum()), 'row')}) "
                f"{'occurs' if len(unseen) == 1 else 'each occur'} only in "
                f"{'the test part' if plan.part == 'test' else 'one fold'}. Models that never saw a "
                "category predict its rows as an average of the others, not as the reference."
            )
            notes.append(Note("unseen_category", text, predictor.name))
    summary = {
        "part": plan.part,
        "folds": len(plan.splits),
        "training_rows": int((~plan.final.test).sum()),
        "scored_rows": len(plan.scored),
    }
    return Findings(summary, notes=tuple(notes))


def spelled(setting: Setting) -> str:
    """A setting as `--set` would take it: "C=4, gamma=0.05"."""
    return ", ".join(
        f"{name}={value if isinstance(value, str) else f'{value:.6g}'}" for name, value in setting.items()
    )


def _same(tried: Setting, chosen: Setting) -> bool:
    return all(chosen.get(name) == value for name, value in tried.items())


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    yield plan_findings(run.plan)
    yield from workers.threaded(lambda crossed: model_findings(run.plan, crossed), run.models.values())
    yield failure_findings(run.plan, run.recipes, run.failures)
