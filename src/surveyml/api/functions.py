"""The public functions: one for each command, and `run` and `load`."""

from collections.abc import Mapping
from typing import Any

from surveyml.api import perform
from surveyml.api.given_columns import with_given_columns
from surveyml.api.results import (
    CompareResults,
    DescribeResults,
    ImputeResults,
    InspectResults,
    PropensityResults,
    RakeResults,
    Results,
    SelectResults,
    results_of,
)
from surveyml.opening import path_of
from surveyml.respelling import python_errors
from surveyml.sections.result import Result
from surveyml.signatures import with_options_of
from surveyml.storage.folder import Place, load_result
from surveyml.storage.study_file import read_study
from surveyml.study import Study


@with_options_of("inspect")
def inspect(data: Any, **options: Any) -> InspectResults:
    """Show how each variable will be read, and which questions about the file are still open."""
    return InspectResults.of(_analyse("inspect", data, options))


@with_options_of("describe")
def describe(data: Any, columns: Any = (), **options: Any) -> DescribeResults:
    """Make Table 1: the means or percentages of `columns`, for everyone and `by` group, and correlations."""
    return DescribeResults.of(_analyse("describe", data, options | {"columns": columns}))


@with_options_of("compare")
def compare(data: Any, outcome: Any = None, predictors: Any = (), **options: Any) -> CompareResults:
    """Find out whether machine learning predicts `outcome` better than the regression on `predictors`."""
    options |= {"outcome": outcome, "predictors": predictors}
    return CompareResults.of(_analyse("compare", data, options))


@with_options_of("select")
def select(data: Any, outcome: Any = None, predictors: Any = (), **options: Any) -> SelectResults:
    """Find which of `predictors` make the best linear or logistic model, and whether that choice holds."""
    options |= {"outcome": outcome, "predictors": predictors}
    return SelectResults.of(_analyse("select", data, options))


@with_options_of("propensity")
def propensity(data: Any, outcome: Any = None, predictors: Any = (), **options: Any) -> PropensityResults:
    """Make weights that adjust for nonresponse. `outcome` says who responded, among all who were sampled."""
    options |= {"outcome": outcome, "predictors": predictors}
    return PropensityResults.of(_analyse("propensity", data, options))


@with_options_of("rake")
def rake(data: Any, targets: Any = None, **options: Any) -> RakeResults:
    """Make weights that bring the respondents to the population's margins, which `targets` gives."""
    return RakeResults.of(_analyse("rake", data, options | {"targets": targets}))


@with_options_of("impute")
def impute(data: Any, columns: Any = (), predictors: Any = (), **options: Any) -> ImputeResults:
    """Fill the missing values of `columns`."""
    options |= {"columns": columns, "predictors": predictors}
    return ImputeResults.of(_analyse("impute", data, options))


def run(study: Study | Place, data: Any = None, **options: Any) -> Results:
    """Run a `Study`, or repeat the one in a study.toml or a results folder.

    `data` replaces the study's own file, and `options`, which are those of its command, replace its own. The
    results are of that command's class.
    """
    recorded: Mapping[str, Any] = {}
    if not isinstance(study, Study):
        with python_errors():
            study, recorded = read_study(study, None if data is None else path_of(data) or "memory")
    data = study.data if data is None else data
    return results_of(_analyse(study.analysis, data, study.options() | options, recorded))


def load(folder: Place, training_data: Any = None) -> Results:
    """Open a results folder. The results are of the class of the command that made it.

    A model that would hold respondents' values is refitted to the study's data file when it first predicts.
    `training_data` is the file, DataFrame or `Survey` to use if that file has moved, or there was none.
    """
    with python_errors():
        return results_of(load_result(folder, training_data))


def _analyse(
    analysis: str, data: Any, options: Mapping[str, Any], recorded: Mapping[str, Any] | None = None
) -> Result:
    with python_errors():
        data, options = with_given_columns(data, options)
    with python_errors(options):
        return perform(Study.of(analysis, path_of(data), options), data, recorded=recorded)
