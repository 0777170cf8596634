"""What the Python functions return: one class for each command."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import pandas as pd

from surveyml.api import reworded
from surveyml.errors import InputError, did_you_mean, listed
from surveyml.option_readers import NAMES
from surveyml.render.blocks import Chart, Table
from surveyml.respelling import as_keyword, python_errors, respelt
from surveyml.runtime.workers import Workers
from surveyml.sections.records import family_of
from surveyml.sections.result import Result
from surveyml.storage.folder import Place, report_of, save_result

_INFERENCE = ("se", "p", "low", "high")


def _for_python(text: str) -> str:
    return respelt(text, as_keyword)


class _Public(Result):
    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(*(getattr(result, each.name) for each in fields(Result)))

    def __repr__(self) -> str:
        text = f"{_for_python(self.summary['text'])} " if "text" in self.summary else ""
        return f"<surveyml {self.study.analysis}: {text}Tables: {', '.join(self.tables)}>"


class Results(_Public):
    """What any analysis found.

    `summary` is a dict with the answer, and `tables` holds DataFrames by name, unrounded. Among them is
    `notes`, with every decision and caution. `study` has the options that were used. A notebook shows the
    answer and the main tables, and `save` writes the whole report.
    """

    _notebook_tables: ClassVar[tuple[str, ...]] = ()
    """How the keys begin of the report's tables that a notebook shows below the answer."""

    def save(self, folder: Place, format: str | Sequence[str] = (), save_rows: bool = False) -> Path:
        """Write the results folder, and return its path. `format` adds "docx", "tex" or "xlsx" reports.

        With `save_rows` the folder may hold respondents' values, and every model predicts without the data.
        """
        with python_errors():
            return save_result(self, folder, format, save_rows)

    def _repr_html_(self) -> str:
        from surveyml.render.html import fragment

        report = reworded(report_of(self), _for_python)
        answer = [block for block in report.lead if not isinstance(block, Chart)]
        detail = [block for block in report.blocks[len(report.lead) :] if isinstance(block, Table)]
        tables = [table for table in detail if table.key.startswith(self._notebook_tables)]
        return fragment(replace(report, lead=[*answer, *tables], sections=()))

    def _in_memory(self, name: str) -> pd.DataFrame:
        if name not in self.live:
            raise AttributeError(
                f"A results folder does not hold `{name}`, which has a row for each respondent. Read the "
                "file that to= wrote, or repeat the analysis with surveyml.run(folder)."
            )
        return self.live[name]


@dataclass(frozen=True)
class FittedModel:
    """One model of some results, as `results.models[name]` gives it."""

    name: str
    _results: "_Predicting" = field(repr=False)

    def predict(
        self,
        data: Any,
        ids: Sequence[str] = (),
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        header_row: int | None = None,
    ) -> pd.DataFrame:
        """This model's predictions for a file or frame, as the results' own `predict` gives them."""
        return self._results.predict(
            data, self.name, ids, sheet=sheet, encoding=encoding, decimal=decimal, header_row=header_row
        )


class _Predicting(Results):
    @property
    def models(self) -> dict[str, FittedModel]:
        """The fitted models by name, with the favoured one first."""
        return {name: FittedModel(name, self) for name in self.pipelines}

    def predict(
        self,
        data: Any,
        model: str | None = None,
        ids: Sequence[str] = (),
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        header_row: int | None = None,
    ) -> pd.DataFrame:
        """Predictions for a file or frame, from the favoured model unless another is named.

        Each row gets its ids and its `prediction`, or the `reason` why it has none. `ids` names the
        columns to copy. The other options say how to read the file, as for `read`.
        """
        from surveyml.commands.predict import predict

        reading = {"sheet": sheet, "encoding": encoding, "decimal": decimal, "header_row": header_row}
        with python_errors(), Workers(self.study.jobs):
            return predict(self, data, model, ids, **reading)


class _Regression(_Public):
    def coef(self, model: str | None = None) -> pd.Series:
        """The regression's coefficients by term; for a multinomial logit, by class and term.

        `model` may name another regression of the run, such as "regression_plus".
        """
        return self._coefficients(model)["estimate"]

    def vcov(self, model: str | None = None, *, robust: bool = False) -> pd.DataFrame:
        """The covariance matrix of `coef()`. It is design-based under a design, and pooled over imputations.

        `robust` gives the sandwich (HC3 for least squares) of a regression that has no design.
        """
        terms = self._coefficients(model, robust)
        rows = self.tables.get("covariance", pd.DataFrame(columns=["model"]))
        rows = rows[rows["model"] == terms["model"].iloc[0]]
        if rows.empty:
            raise InputError(
                "These results hold no covariance: an earlier surveyml saved them, or the model is too large."
            )
        values = rows["robust_covariance" if robust else "covariance"].to_numpy(dtype=float)
        return pd.DataFrame(values.reshape(len(terms), -1), terms.index, terms.index)

    def tidy(self, model: str | None = None, *, robust: bool = False) -> pd.DataFrame:
        """A row for each coefficient: term, estimate, se, statistic, df, p, and the 95% interval low to high.

        A logit also has odds ratios, and a count rate ratios. `df` is missing where the statistic is z.
        `model` and `robust` are as for `coef` and `vcov`.
        """
        terms = self._coefficients(model, robust)
        terms = terms.assign(statistic=terms["estimate"] / terms["se"])
        ratios = [] if robust else family_of(self).ratio_columns
        return terms[["estimate", "se", "statistic", "df", "p", "low", "high", *ratios]].reset_index()

    def _coefficients(self, model: str | None, robust: bool = False) -> pd.DataFrame:
        table = self.tables["coefficients"]
        known = list(table["model"].unique())
        if model is not None and model not in known:
            hint = did_you_mean(model, known) or f" Name {listed([repr(name) for name in known], 'or')}."
            raise InputError(f"These results have no coefficients of {model!r}.{hint}")
        rows = table[table["model"] == (model or known[0])]
        if robust:
            if "robust_se" not in rows or rows["robust_se"].isna().all():
                raise InputError("This regression has one kind of standard error. Leave robust=True out.")
            rows = rows.assign(**{name: rows[f"robust_{name}"] for name in _INFERENCE})
        rows = rows.astype(dict.fromkeys(["estimate", "df", *_INFERENCE], float))
        return rows.set_index(
            ["class", "term"] if "class" in rows and rows["class"].notna().any() else "term"
        )


class _Weighting(Results):
    @property
    def weights(self) -> pd.DataFrame:
        """A row for each row of the data, with its index. The column `weight` is the one to analyse with."""
        return self._in_memory("weights")


class InspectResults(Results):
    """From `inspect`. The tables are `variables`, `values` and `questions`."""


class DescribeResults(Results):
    """From `describe`. The tables are `descriptives`, `descriptive_tests` and `correlations`."""


class CompareResults(_Regression, _Predicting):
    """From `compare`. `summary["verdict"]` is the answer, and the table `gains` has the evidence."""

    _notebook_tables = ("coefficients",)


class Ranking(_Public):
    """From `SelectResults.refine`. The tables `subsets`, `best_by_size` and `pareto` list the models.

    `summary["terms"]` has the best model's terms. It is None, and the tables are absent, if no model passes.
    """


class Subset(_Regression):
    """From `SelectResults.model_detail`: one model of a search, with its `coefficients` and `notes`."""


class SelectResults(_Regression, _Predicting):
    """From `select`. `summary["terms"]` is the best model, and the table `subsets` lists its rivals."""

    _notebook_tables = ("coefficients",)

    def refine(
        self,
        *,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        min_size: int | None = None,
        max_size: int | None = None,
        criterion: str | None = None,
        top: int | None = None,
        require: str | Sequence[str] | None = None,
        time_limit: float | None = None,
    ) -> Ranking:
        """Rank and filter all the models of this search anew, without reading the data again.

        Every model must hold the terms in `include` and none in `exclude`, and the sizes count its terms.
        The other arguments replace those that `select` was given.
        """
        from surveyml.sections.subsets.explore import refine

        given = {"criterion": criterion, "top": top, "require": require, "time_limit": time_limit}
        options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        options |= {"include": NAMES(include), "exclude": NAMES(exclude)}
        with python_errors(), Workers(self.study.jobs):
            return Ranking.of(refine(self, min_size=min_size, max_size=max_size, **options))

    def model_detail(self, terms: str | Sequence[str]) -> Subset:
        """Fit the model of these terms to the rows of this search."""
        from surveyml.sections.subsets.explore import model_detail

        with python_errors():
            return Subset.of(model_detail(self, NAMES(terms)))


class PropensityResults(_Weighting, _Predicting):
    """From `propensity`. The tables `models` and `balance` show how well each model's weights work."""


class RakeResults(_Weighting):
    """From `rake`. The table `margins` has each category's share before and after, and its target."""


class ImputeResults(Results):
    """From `impute`."""

    @property
    def filled(self) -> pd.DataFrame:
        """The completed data."""
        return self._in_memory("filled")


_CLASSES: dict[str, type[Results]] = {
    "inspect": InspectResults,
    "describe": DescribeResults,
    "rake": RakeResults,
    "compare": CompareResults,
    "select": SelectResults,
    "propensity": PropensityResults,
    "impute": ImputeResults,
}


def results_of(result: Result) -> Results:
    """A result in the class of its command."""
    return _CLASSES[result.study.analysis].of(result)
