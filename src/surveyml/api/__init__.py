"""The Python interface. Every command of the command line and of the app comes through `perform`."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import pandas as pd

from surveyml.errors import enough_memory
from surveyml.opening import path_of, study_for
from surveyml.runtime.workers import Workers
from surveyml.sections.result import Result, with_notes
from surveyml.storage.folder import Place, check_destination, claim, load_result, report_of, save_result
from surveyml.storage.journal import Journal
from surveyml.storage.study_file import changes, read_study
from surveyml.study import Study

Terms = str | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class Results(Result):
    """What an analysis found: `summary` is a dict, and `tables` holds DataFrames by name."""

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(*(getattr(result, field.name) for field in fields(Result)))

    def save(self, folder: Place, format: str | Sequence[str] = ()) -> Path:
        """Write the results folder; `format` adds "docx", "tex" or "xlsx" to the HTML report."""
        return save_result(self, folder, format)

    def predict(
        self, data: Any, model: str | None = None, ids: Sequence[str] = (), **file_options: Any
    ) -> pd.DataFrame:
        """Predictions for a file or frame, from the favoured model unless another is named."""
        from surveyml.commands.predict import predict

        with Workers(self.study.jobs):
            return predict(self, data, model, ids, **file_options)

    @property
    def weights(self) -> pd.DataFrame:
        """After `propensity`, a row for each row of the data."""
        return self._live("weights")

    @property
    def filled(self) -> pd.DataFrame:
        """After `impute`, the completed data."""
        return self._live("filled")

    def _live(self, name: str) -> Any:
        if name not in self.live:
            raise AttributeError(f"These results hold no {name}: it comes with a fresh run that makes it.")
        return self.live[name]

    def __repr__(self) -> str:
        text, tables = self.summary.get("text", ""), ", ".join(self.tables)
        return f"<surveyml {self.study.analysis}: {text} Tables: {tables}>"

    def _repr_html_(self) -> str:
        from surveyml.render.html import fragment

        return fragment(report_of(self))


def inspect(data: Any, **options: Any) -> Results:
    """How each variable will be read, and what is still open."""
    return perform(study_for("inspect", data, options), data)


def compare(data: Any, outcome: str | None = None, predictors: Terms = None, **options: Any) -> Results:
    """Would machine learning predict `outcome` better than the regression on `predictors`?

    `data` is a path, a DataFrame or a `Survey`. The options are those of `surveyml compare --help`, with
    `--some-name` as `some_name`.
    """
    return perform(
        study_for("compare", data, {"outcome": outcome, "predictors": predictors, **options}), data
    )


def select(data: Any, outcome: str | None = None, predictors: Terms = None, **options: Any) -> Results:
    """Which of `predictors` make the best linear or logistic model, and would that choice hold?"""
    return perform(study_for("select", data, {"outcome": outcome, "predictors": predictors, **options}), data)


def propensity(data: Any, outcome: str | None = None, predictors: Terms = None, **options: Any) -> Results:
    """Nonresponse weights, in `.weights`; `outcome` says who responded."""
    return perform(
        study_for("propensity", data, {"outcome": outcome, "predictors": predictors, **options}), data
    )


def impute(data: Any, columns: Terms = None, predictors: Terms = None, **options: Any) -> Results:
    """The data with the missing values of `columns` filled, in `.filled`."""
    return perform(study_for("impute", data, {"columns": columns, "predictors": predictors, **options}), data)


def run(study: Study | Place, data: Any = None, **options: Any) -> Results:
    """Run a `Study`, or repeat the one in a study.toml or results folder, on its own data or on `data`."""
    recorded: Mapping[str, Any] = {}
    if not isinstance(study, Study):
        study, recorded = read_study(study, None if data is None else path_of(data) or "memory")
    study = Study.of(study.analysis, study.data if data is None else path_of(data), study.options() | options)
    return perform(study, data, recorded=recorded)


def load(folder: Place) -> Results:
    """Saved results, ready to predict with."""
    return Results.of(load_result(folder))


def perform(
    study: Study, data: Any = None, workers: Workers | None = None, recorded: Mapping[str, Any] | None = None
) -> Results:
    """Run a study, and save it if it has `out`. `recorded` is what an earlier run of it noted."""
    workers = workers or Workers(study.jobs)
    journal = _make_room(study)
    workers.journal = journal.stage if journal else None
    with workers, _cluster(study, workers), enough_memory():
        analysis = import_module(f"surveyml.commands.{study.analysis}")
        result: Result = analysis.analyse(study, study.data if data is None else data)
    if study.data and study.analysis != "inspect":
        with Path(study.data).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        result = replace(result, summary={**result.summary, "data_sha256": digest})
        result = with_notes(result, changes(recorded or {}, digest))
    if study.out and journal:
        save_result(result, study.out)
        journal.discard()
    return Results.of(result)


def _make_room(study: Study) -> Journal | None:
    """Check the results folder before any fitting, and give the place for unfinished work beside it."""
    if not study.out:
        return None
    folder = Path(study.out).expanduser().resolve()
    check_destination(study.out, study.data)
    if study.to and Path(study.to).expanduser().resolve().is_relative_to(folder):
        claim(folder)
    return Journal(folder)


def _cluster(study: Study, workers: Workers) -> AbstractContextManager[None]:
    if not study.scheduler:
        return nullcontext()
    from surveyml.runtime.cluster import connected

    return connected(study.scheduler, workers)
