"""Fitting again the parts of a saved model that were left out because they hold respondents' rows.

A model is refitted to the study's data with the settings that tuning chose. A few figures that were saved
with it show whether it has come out the same.
"""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import InputError
from surveyml.models.base import Setting, held
from surveyml.models.regression import fit_on_basis
from surveyml.runtime import workers
from surveyml.sample.sample import Rows, Sample
from surveyml.sections.withholding import rare_columns
from surveyml.storage.codec import records_in
from surveyml.storage.stored import file_sha256
from surveyml.storage.tags import HOLDING_ROWS_IF_RARE
from surveyml.study import Study
from surveyml.validation.balancing import balanced
from surveyml.validation.challengers import recipes_of
from surveyml.validation.crossfit import Plan, make_plan
from surveyml.validation.pipeline import Pipeline, Recipe

MAX_ROWS_CHECKED = 200
MAX_ROUNDING_DIFFERENCE = 1e-10
MAX_REFIT_DIFFERENCE = 0.01
"""In standard deviations of the predictions. Another processor's rounding can move an SVM by a little."""

_OR_RERUN = "or run the analysis again; with --save-rows its folder predicts without the data"


@dataclass(frozen=True)
class Refit:
    """What is saved in place of a model's rows."""

    parts: Sequence[str]
    """What was left out: "model", "filling" or both."""
    setting: Setting
    rows_sha256: str
    check: Sequence[float]
    """Three weighted sums of its predictions for the training rows."""

    @classmethod
    def of(cls, pipeline: Pipeline, tags: Collection[str], sample: Sample) -> Self:
        """For a pipeline from which the records with these tags are left out."""
        rows = sample.training
        settings = (each.setting for each in records_in(pipeline, ["Pipeline"]) if each.setting)
        check = _weighted_sums(_some_predictions(pipeline, rows)).tolist()
        return cls(
            sorted({HOLDING_ROWS_IF_RARE[tag] for tag in tags}), next(settings, {}), _sha256(rows), check
        )


def has_rare_category(pipeline: Pipeline, sample: Sample) -> bool:
    """Whether some column of the pipeline's models rests on only a few of the training rows."""
    values = _as_modelled(sample).training.values
    return any(rare_columns(model.basis, values).any() for model in records_in(pipeline, ["Model"]))


@dataclass
class Refitter:
    """Refits the models of one results folder. The data is read once, when it is first needed."""

    study: Study
    data_sha256: str | None
    given: Any = None
    """A path, frame or survey to use in place of the study's data file."""

    def refitted(
        self, name: str, refit: Refit, saved: Pipeline, assemble: Callable[[Any], Pipeline]
    ) -> Pipeline:
        """The whole of a `saved` pipeline, which `assemble` makes from a value with the missing parts."""
        if self.given is None:
            self._check_file(name)
        rows = self._sample.training
        if _sha256(rows) != refit.rows_sha256:
            raise InputError(
                f"{name} must be refitted, but the training data does not give the rows that it was fitted "
                f"to. Give the same data, in the same order, with --training-data, {_OR_RERUN}.",
                "training_data",
            )
        workers.announce(f"Refitting {name} to the study's data, since the results hold no respondent's row.")
        # Tuning is repeated only for a model whose fit depends on the path that the tuning took.
        for tune in (False, True) if "model" in refit.parts else (False,):
            pipeline = assemble(self._parts(name, refit, saved, tune))
            if (difference := _difference(pipeline, rows, refit)) <= MAX_ROUNDING_DIFFERENCE:
                break
        if not difference <= MAX_REFIT_DIFFERENCE:
            raise InputError(
                f"Refitted by this version of surveyml, {name} does not predict as it did. Install the "
                f"versions that study.toml records, {_OR_RERUN}.",
                "model",
            )
        return pipeline

    def _check_file(self, name: str) -> None:
        if self.study.data is None:
            problem = "The data came from memory, not from a file"
        elif not Path(self.study.data).is_file():
            problem = f"There is no file {self.study.data}"
        elif self._file_sha256 != self.data_sha256:
            problem = f"{self.study.data} has changed since the results were saved"
        else:
            return
        raise InputError(
            f"{name} holds respondents' values, so it is not saved but refitted to the study's data. "
            f"{problem}. Give the original data with --training-data, choose another model with --model, "
            f"{_OR_RERUN}.",
            "training_data",
        )

    @cached_property
    def _file_sha256(self) -> str:
        return file_sha256(Path(str(self.study.data)))

    @cached_property
    def _sample(self) -> Sample:
        from surveyml.sample.prepare import prepare

        return prepare(self.study, self.study.data if self.given is None else self.given)

    @cached_property
    def _plan(self) -> Plan:
        from surveyml.sections.imputation.compute import filler_for

        return make_plan(_as_modelled(self._sample), filler_for(self.study), final_only=True)

    def _parts(self, name: str, refit: Refit, saved: Pipeline, tune: bool) -> tuple[Any, ...]:
        plan = self._plan
        if "model" not in refit.parts:
            return (plan.final.filling,)
        training = plan.training(plan.final)
        if self.study.analysis == "select":  # The chosen terms are those of the saved basis.
            return fit_on_basis(training.schema, training.rows, saved.model.basis).model, plan.final.filling
        recipe = self._recipe(name)
        grid = recipe.grid if tune else {**recipe.grid, **held(refit.setting)}
        fit = recipe.learner.fit(balanced(training, recipe.balance), grid)
        return fit.model, plan.final.filling

    def _recipe(self, name: str) -> Recipe:
        own = {key: grid for key, grid in self.study.set.items() if key.lower().startswith(f"{name}.")}
        return recipes_of(replace(self.study, models=(name,), set=own))[-1]


def _as_modelled(sample: Sample) -> Sample:
    from surveyml.sections.propensity.estimates import flag_gaps

    return flag_gaps(sample)[0] if sample.study.analysis == "propensity" else sample


def _some_predictions(pipeline: Pipeline, rows: Rows) -> Floats:
    with np.errstate(all="ignore"):
        return np.nan_to_num(pipeline.predict(rows.values[:: -(-len(rows) // MAX_ROWS_CHECKED)]))


def _weighted_sums(predictions: Floats) -> Floats:
    """Scaled so that the sums of two sets of predictions differ by about as much as single predictions do."""
    weights = np.cos(np.outer([1.0, 2.0, 3.0], np.arange(predictions.size) ** 2))
    return np.asarray(weights @ predictions.ravel() / np.sqrt(predictions.size))


def _difference(pipeline: Pipeline, rows: Rows, refit: Refit) -> float:
    """How far a pipeline's predictions lie from the saved model's, in their standard deviations."""
    predictions = _some_predictions(pipeline, rows)
    spread = max(predictions.std(axis=0).max(), 1e-6 * np.abs(predictions).max()) or 1.0
    return float(np.abs(_weighted_sums(predictions) - refit.check).max() / spread)


def _sha256(rows: Rows) -> str:
    """Of seven digits of each value, since a logarithm's last digit may differ between machines."""
    table = np.column_stack([rows.values, rows.outcome, rows.weights])
    with np.errstate(over="ignore"):
        return hashlib.sha256(np.nan_to_num(table, nan=-0.123).astype("<f4").tobytes()).hexdigest()
