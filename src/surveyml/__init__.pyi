# Written by docs/make_python.py from the options in study.py. Edit those.
# ruff: noqa
# fmt: off
"""Would machine learning beat your regression, and which variables make the best model?

Each command of surveyml is a function here. It takes a file's path or a frame, and returns results that hold
the answer in `summary` and every table in `tables`.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from surveyml import estimators as estimators
from surveyml.signatures import Array
from surveyml.api.functions import run as run
from surveyml.api.functions import load as load
from surveyml.api.results import Results as Results
from surveyml.api.results import InspectResults as InspectResults
from surveyml.api.results import DescribeResults as DescribeResults
from surveyml.api.results import CompareResults as CompareResults
from surveyml.api.results import SelectResults as SelectResults
from surveyml.api.results import Ranking as Ranking
from surveyml.api.results import Subset as Subset
from surveyml.api.results import PropensityResults as PropensityResults
from surveyml.api.results import RakeResults as RakeResults
from surveyml.api.results import ImputeResults as ImputeResults
from surveyml.api.results import FittedModel as FittedModel
from surveyml.codebook.survey import Survey as Survey
from surveyml.study import Study as Study
from surveyml.errors import InputError as InputError
from surveyml.errors import OpenQuestions as OpenQuestions

__version__: str
__all__ = ['read', 'inspect', 'describe', 'compare', 'select', 'propensity', 'rake', 'impute', 'run', 'load', 'Results', 'InspectResults', 'DescribeResults', 'CompareResults', 'SelectResults', 'Ranking', 'Subset', 'PropensityResults', 'RakeResults', 'ImputeResults', 'FittedModel', 'Survey', 'Study', 'InputError', 'OpenQuestions']

def read(
    data: Any,
    *,
    columns: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
) -> Survey:
    """Read a file or frame as a `Survey`, which every other function takes in place of the file.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        columns: The variables to work on: names or globs.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
    """

def inspect(
    data: Any,
    *,
    columns: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
) -> InspectResults:
    """Show how each variable will be read, and which questions about the file are still open.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        columns: The variables to work on: names or globs.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
    """

def describe(
    data: Any,
    columns: str | Sequence[str] = (),
    *,
    plausible: str | Sequence[str] | Array = (),
    exclude: str | Sequence[str] = (),
    by: str | Array | Sequence[Any] | None = None,
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    strata: str | Array | Sequence[Any] | None = None,
    cluster: str | Array | Sequence[Any] | None = None,
    fpc: str | Array | Sequence[Any] | None = None,
    replicates: str | Sequence[str] | Array = (),
    replicate_method: Literal['brr', 'fay', 'jk1', 'jk2', 'sdr', 'bootstrap'] | None = None,
    fay: float | None = None,
    where: str | Array | Sequence[Any] | None = None,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
) -> DescribeResults:
    """Make Table 1: the means or percentages of `columns`, for everyone and `by` group, and correlations.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        columns: The variables to work on: names or globs.
        plausible: Plausible values of one variable, as names or a glob such as PV?MATH. They stand in
            for outcome=. Or an array or frame with a row for each row of the data.
        exclude: Names or globs of variables to leave out.
        by: Also give the results for each group of this variable, with tests of the differences. A
            column's name, or an array or Series with a value for each row.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        strata: Sampling strata. A column's name, or an array or Series with a value for each row.
        cluster: Clusters (primary sampling units), nested in the strata. A column's name, or an array
            or Series with a value for each row.
        fpc: Finite population correction: each stratum's population size or sampling fraction. A
            column's name, or an array or Series with a value for each row.
        replicates: Replicate weights, as names or a glob such as W_FSTR*. Or an array or frame with a
            row for each row of the data.
        replicate_method: How the replicate weights were made, as the survey's documentation says.
        fay: Fay's coefficient, such as 0.5.
        where: Analyse a subpopulation, such as "age >= 18 and region in (North, West)". Or an array or
            Series that is true in its rows.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
    """

def compare(
    data: Any,
    outcome: str | Array | Sequence[Any] | None = None,
    predictors: str | Sequence[str] = (),
    *,
    plausible: str | Sequence[str] | Array = (),
    event: str | float | Sequence[str | float] = (),
    counts: Literal['poisson', 'negative_binomial'] | None = None,
    ordered: bool = False,
    blocks: Sequence[str | Sequence[str]] = (),
    exclude: str | Sequence[str] = (),
    by: str | Array | Sequence[Any] | None = None,
    no_intercept: bool = False,
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    reference: Mapping[str, str | float] | None = None,
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    missing: Literal['drop', 'median', 'svm'] | None = None,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    strata: str | Array | Sequence[Any] | None = None,
    cluster: str | Array | Sequence[Any] | None = None,
    unrelated: str | Sequence[str] = (),
    fpc: str | Array | Sequence[Any] | None = None,
    replicates: str | Sequence[str] | Array = (),
    replicate_method: Literal['brr', 'fay', 'jk1', 'jk2', 'sdr', 'bootstrap'] | None = None,
    fay: float | None = None,
    df: Literal['residual', 'design'] = 'residual',
    where: str | Array | Sequence[Any] | None = None,
    models: Any = (),
    set: Mapping[str, float | str | Sequence[float | str]] | None = None,
    balance: Literal['weights', 'over', 'under', 'smote'] | None = None,
    exact_rows: int = 4000,
    holdout: float | None = None,
    split: str | Array | Sequence[Any] | None = None,
    folds: int = 10,
    seed: int = 1,
    reveals: int | None = None,
    searched: str | Sequence[str] = (),
    margin: float = 0.01,
    threshold: float | str = 0.5,
    importance: Literal['best', 'all', 'none'] = 'best',
    quantiles: float | Sequence[float] = (),
    learning_curve: bool = False,
    reliability: Mapping[str, float | str] | None = None,
    draws: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: float = 4.0,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
    save_rows: bool = False,
) -> CompareResults:
    """Find out whether machine learning predicts `outcome` better than the regression on `predictors`.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        outcome: The variable to predict. A column's name, or an array or Series with a value for each
            row.
        predictors: Names, globs or terms: age^2, log(x), spline(x), factor(x), a:b. Default: every
            usable column.
        plausible: Plausible values of one variable, as names or a glob such as PV?MATH. They stand in
            for outcome=. Or an array or frame with a row for each row of the data.
        event: The level of the outcome to model, or several to count as one. Default: a yes-like label,
            else 1 of 0/1, else the rarer.
        counts: Treat the outcome as a count, and report rate ratios.
        ordered: Treat the outcome as ordered classes (ordered logit). Without it a rating scale is
            numeric.
        blocks: Nested models, each adding one block of terms. Together the blocks are the predictors.
        exclude: Names or globs of variables to leave out.
        by: Also give the results for each group of this variable, with tests of the differences. A
            column's name, or an array or Series with a value for each row.
        no_intercept: Fit the regression through the origin. R² stays centred.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        reference: The reference level. Default: the lowest code, or the commonest answer for text.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        missing: Missing predictors: drop the row, or fill the cell from the training folds. Default:
            drop, asking before over half the rows are lost; in propensity, median.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        strata: Sampling strata. A column's name, or an array or Series with a value for each row.
        cluster: Clusters (primary sampling units), nested in the strata. A column's name, or an array
            or Series with a value for each row.
        unrelated: Columns whose repeated values do not mark people, households or schools.
        fpc: Finite population correction: each stratum's population size or sampling fraction. A
            column's name, or an array or Series with a value for each row.
        replicates: Replicate weights, as names or a glob such as W_FSTR*. Or an array or frame with a
            row for each row of the data.
        replicate_method: How the replicate weights were made, as the survey's documentation says.
        fay: Fay's coefficient, such as 0.5.
        df: Degrees of freedom under a design: less the coefficients, as in R, or whole, as in Stata.
        where: Analyse a subpopulation, such as "age >= 18 and region in (North, West)". Or an array or
            Series that is true in its rows.
        models: The models to set against the regression, or 'all'. Of: regression, polynomial,
            elastic_net, sgd, svm_linear, svm_rbf, svm_poly, svm_sigmoid, svm_laplace, svm_spline, tree,
            forest, boosting, neural_net, regression_plus. Default: elastic_net svm_rbf forest boosting
            regression_plus. Your own scikit-learn estimators may stand among them.
        set: Fix a setting or give its grid.
        balance: Balance the classes in the training folds, for all but the regressions.
        exact_rows: Kernel SVMs are exact up to this many training rows, and a low-rank approximation
            above.
        holdout: Score once on this share of the rows instead of cross-validating.
        split: Score once on a given split: a column that holds 'train' and 'test'. A column's name, or
            an array or Series with a value for each row.
        folds: Cross-validation folds; with a holdout or split, the tuning folds.
        seed: The random seed.
        reveals: How often the test rows have been looked at. The app counts this.
        searched: Terms that a search of these same data chose. The report and the text for a paper then
            say so.
        margin: The smallest gain in R² that would matter.
        threshold: The probability from which the event is predicted; 'tuned' maximises balanced
            accuracy.
        importance: Importance and effects for the regression and the best challenger, for all, or for
            none.
        quantiles: Add quantile regressions at these quantiles.
        learning_curve: Show training and held-out error by sample size.
        reliability: Show the effect of measurement error. A scale named alone takes its alpha.
        draws: The number of random completions for multiple imputation.
        jobs: Threads. Default: all cores. Results do not depend on it.
        scheduler: Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
        memory: Memory for kernel matrices, over all threads.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
        save_rows: Let the results folder hold respondents' values, so that every model predicts without
            the data file.
    """

def select(
    data: Any,
    outcome: str | Array | Sequence[Any] | None = None,
    predictors: str | Sequence[str] = (),
    *,
    event: str | float | Sequence[str | float] = (),
    exclude: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    reference: Mapping[str, str | float] | None = None,
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    missing: Literal['drop', 'median', 'svm'] | None = None,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    strata: str | Array | Sequence[Any] | None = None,
    cluster: str | Array | Sequence[Any] | None = None,
    unrelated: str | Sequence[str] = (),
    fpc: str | Array | Sequence[Any] | None = None,
    replicates: str | Sequence[str] | Array = (),
    replicate_method: Literal['brr', 'fay', 'jk1', 'jk2', 'sdr', 'bootstrap'] | None = None,
    fay: float | None = None,
    df: Literal['residual', 'design'] = 'residual',
    where: str | Array | Sequence[Any] | None = None,
    exact_rows: int = 4000,
    holdout: float | None = None,
    split: str | Array | Sequence[Any] | None = None,
    folds: int = 10,
    seed: int = 1,
    reveals: int | None = None,
    searched: str | Sequence[str] = (),
    criterion: Literal['aic', 'aicc', 'bic', 'deviance', 'accuracy', 'adjusted_r2'] = 'aic',
    top: int = 10,
    keep: str | Sequence[str] = (),
    max_size: int | None = None,
    interactions: bool = False,
    search: Literal['auto', 'all', 'bound'] = 'auto',
    require: str | Sequence[str] = (),
    signs: Mapping[str, str] | None = None,
    checks: Literal['all', 'none'] = 'all',
    time_limit: float | None = None,
    draws: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: float = 4.0,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
    save_rows: bool = False,
) -> SelectResults:
    """Find which of `predictors` make the best linear or logistic model, and whether that choice holds.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        outcome: The variable to predict. A column's name, or an array or Series with a value for each
            row.
        predictors: Names, globs or terms: age^2, log(x), spline(x), factor(x), a:b. Default: every
            usable column.
        event: The level of the outcome to model, or several to count as one. Default: a yes-like label,
            else 1 of 0/1, else the rarer.
        exclude: Names or globs of variables to leave out.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        reference: The reference level. Default: the lowest code, or the commonest answer for text.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        missing: Missing predictors: drop the row, or fill the cell from the training folds. Default:
            drop, asking before over half the rows are lost; in propensity, median.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        strata: Sampling strata. A column's name, or an array or Series with a value for each row.
        cluster: Clusters (primary sampling units), nested in the strata. A column's name, or an array
            or Series with a value for each row.
        unrelated: Columns whose repeated values do not mark people, households or schools.
        fpc: Finite population correction: each stratum's population size or sampling fraction. A
            column's name, or an array or Series with a value for each row.
        replicates: Replicate weights, as names or a glob such as W_FSTR*. Or an array or frame with a
            row for each row of the data.
        replicate_method: How the replicate weights were made, as the survey's documentation says.
        fay: Fay's coefficient, such as 0.5.
        df: Degrees of freedom under a design: less the coefficients, as in R, or whole, as in Stata.
        where: Analyse a subpopulation, such as "age >= 18 and region in (North, West)". Or an array or
            Series that is true in its rows.
        exact_rows: Kernel SVMs are exact up to this many training rows, and a low-rank approximation
            above.
        holdout: Score once on this share of the rows instead of cross-validating.
        split: Score once on a given split: a column that holds 'train' and 'test'. A column's name, or
            an array or Series with a value for each row.
        folds: Cross-validation folds; with a holdout or split, the tuning folds.
        seed: The random seed.
        reveals: How often the test rows have been looked at. The app counts this.
        searched: Terms that a search of these same data chose. The report and the text for a paper then
            say so.
        criterion: Rank by aic, aicc, bic, deviance, accuracy or adjusted_r2.
        top: How many models to list.
        keep: Controls in every model.
        max_size: The most terms that a model may add to the kept ones.
        interactions: Add two-way interactions as candidates, each only with its main effects.
        search: Fit every model, or prove the best by branch and bound.
        require: List only models that pass: significant, events, no_collinearity, signs, no_separation,
            above_chance.
        signs: The sign expected of a term's coefficient.
        checks: Cross-validate, test and bootstrap the search itself.
        time_limit: Finish within this time: the search reports its best so far, and the checks use what
            is left.
        draws: The number of random completions for multiple imputation.
        jobs: Threads. Default: all cores. Results do not depend on it.
        scheduler: Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
        memory: Memory for kernel matrices, over all threads.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
        save_rows: Let the results folder hold respondents' values, so that every model predicts without
            the data file.
    """

def propensity(
    data: Any,
    outcome: str | Array | Sequence[Any] | None = None,
    predictors: str | Sequence[str] = (),
    *,
    event: str | float | Sequence[str | float] = (),
    exclude: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    reference: Mapping[str, str | float] | None = None,
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    missing: Literal['drop', 'median', 'svm'] | None = None,
    scale: Mapping[str, str | Sequence[str]] | None = None,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    strata: str | Array | Sequence[Any] | None = None,
    cluster: str | Array | Sequence[Any] | None = None,
    unrelated: str | Sequence[str] = (),
    fpc: str | Array | Sequence[Any] | None = None,
    replicates: str | Sequence[str] | Array = (),
    replicate_method: Literal['brr', 'fay', 'jk1', 'jk2', 'sdr', 'bootstrap'] | None = None,
    fay: float | None = None,
    where: str | Array | Sequence[Any] | None = None,
    models: Any = (),
    set: Mapping[str, float | str | Sequence[float | str]] | None = None,
    exact_rows: int = 4000,
    folds: int = 10,
    seed: int = 1,
    weighting: Literal['inverse', 'class'] = 'inverse',
    classes: int = 5,
    trim: float = 0.99,
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: float = 4.0,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
    save_rows: bool = False,
    ids: str | Sequence[str] = (),
    to: str | PathLike[str] | None = None,
) -> PropensityResults:
    """Make weights that adjust for nonresponse. `outcome` says who responded, among all who were sampled.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        outcome: The variable to predict. A column's name, or an array or Series with a value for each
            row.
        predictors: Names, globs or terms: age^2, log(x), spline(x), factor(x), a:b. Default: every
            usable column.
        event: The level of the outcome to model, or several to count as one. Default: a yes-like label,
            else 1 of 0/1, else the rarer.
        exclude: Names or globs of variables to leave out.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        reference: The reference level. Default: the lowest code, or the commonest answer for text.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        missing: Missing predictors: drop the row, or fill the cell from the training folds. Default:
            drop, asking before over half the rows are lost; in propensity, median.
        scale: A mean scale of items; a minus sign reverses an item.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        strata: Sampling strata. A column's name, or an array or Series with a value for each row.
        cluster: Clusters (primary sampling units), nested in the strata. A column's name, or an array
            or Series with a value for each row.
        unrelated: Columns whose repeated values do not mark people, households or schools.
        fpc: Finite population correction: each stratum's population size or sampling fraction. A
            column's name, or an array or Series with a value for each row.
        replicates: Replicate weights, as names or a glob such as W_FSTR*. Or an array or frame with a
            row for each row of the data.
        replicate_method: How the replicate weights were made, as the survey's documentation says.
        fay: Fay's coefficient, such as 0.5.
        where: Analyse a subpopulation, such as "age >= 18 and region in (North, West)". Or an array or
            Series that is true in its rows.
        models: The models to set against the regression, or 'all'. Of: regression, polynomial,
            elastic_net, sgd, svm_linear, svm_rbf, svm_poly, svm_sigmoid, svm_laplace, svm_spline, tree,
            forest, boosting, neural_net, regression_plus. Default: elastic_net svm_rbf forest boosting
            regression_plus. Your own scikit-learn estimators may stand among them.
        set: Fix a setting or give its grid.
        exact_rows: Kernel SVMs are exact up to this many training rows, and a low-rank approximation
            above.
        folds: Cross-validation folds; with a holdout or split, the tuning folds.
        seed: The random seed.
        weighting: Weight by each row's inverse propensity, or by the response rate of its propensity
            class.
        classes: The number of propensity classes.
        trim: Cap the adjustment at this quantile of its values; 1 trims nothing.
        jobs: Threads. Default: all cores. Results do not depend on it.
        scheduler: Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
        memory: Memory for kernel matrices, over all threads.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
        save_rows: Let the results folder hold respondents' values, so that every model predicts without
            the data file.
        ids: Columns to copy to the written file. Default: those that look like ids; in rake, all.
        to: The data file to write.
    """

def rake(
    data: Any,
    targets: str | PathLike[str] | Mapping[Any, Mapping[Any, float] | Array] | Array | None = None,
    *,
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    where: str | Array | Sequence[Any] | None = None,
    trim: float = 1.0,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
    ids: str | Sequence[str] = (),
    to: str | PathLike[str] | None = None,
) -> RakeResults:
    """Make weights that bring the respondents to the population's margins, which `targets` gives.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        targets: The population's margins: a table with the columns variable, level, and share or count.
            Or the margins themselves, such as {'sex': {'Female': 0.51, 'Male': 0.49}}.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        where: Analyse a subpopulation, such as "age >= 18 and region in (North, West)". Or an array or
            Series that is true in its rows.
        trim: Cap the adjustment at this quantile of its values; 1 trims nothing.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
        ids: Columns to copy to the written file. Default: those that look like ids; in rake, all.
        to: The data file to write.
    """

def impute(
    data: Any,
    columns: str | Sequence[str] = (),
    predictors: str | Sequence[str] = (),
    *,
    exclude: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing_codes: Mapping[str, float | str | Sequence[float | str]] | None = None,
    keep_codes: str | Sequence[str] = (),
    accept_guesses: bool = False,
    derive: Mapping[str, str] | None = None,
    levels: Mapping[str, str | Sequence[str | float]] | None = None,
    label: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal['point', 'comma'] | None = None,
    header_row: int | None = None,
    weights: str | Array | Sequence[Any] | None = None,
    cluster: str | Array | Sequence[Any] | None = None,
    exact_rows: int = 4000,
    seed: int = 1,
    draws: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: float = 4.0,
    out: str | PathLike[str] | None = None,
    format: str | Sequence[str] = (),
    save_rows: bool = False,
    to: str | PathLike[str] | None = None,
) -> ImputeResults:
    """Fill the missing values of `columns`.

    Args:
        data: A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`.
        columns: The variables to work on: names or globs.
        predictors: Names, globs or terms: age^2, log(x), spline(x), factor(x), a:b. Default: every
            usable column.
        exclude: Names or globs of variables to leave out.
        categorical: Read these as unordered categories.
        numeric: Read these as numbers.
        missing_codes: Read these values as missing.
        keep_codes: Read these variables' suspected missing codes as real answers.
        accept_guesses: Take the suggested answer to every open question.
        derive: New variables, made in order, such as "degree=educ >= 16" or "band=cut(age, 30, 45,
            65)".
        levels: The order of a variable's answers, lowest first. The variable may be a glob.
        label: A variable's name in tables and charts.
        sheet: The sheet of a workbook, by name or by number from 1.
        encoding: The file's text encoding, such as cp1250. Default: detected.
        decimal: The decimal mark, where numbers such as 1,234 leave it open.
        header_row: The row that holds the column names, from 1. Default: detected.
        weights: Sampling weights. A column's name, or an array or Series with a value for each row.
        cluster: Clusters (primary sampling units), nested in the strata. A column's name, or an array
            or Series with a value for each row.
        exact_rows: Kernel SVMs are exact up to this many training rows, and a low-rank approximation
            above.
        seed: The random seed.
        draws: The number of random completions for multiple imputation.
        jobs: Threads. Default: all cores. Results do not depend on it.
        scheduler: Run on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
        memory: Memory for kernel matrices, over all threads.
        out: The results folder.
        format: Also write the report for Word, LaTeX or Excel.
        save_rows: Let the results folder hold respondents' values, so that every model predicts without
            the data file.
        to: The data file to write.
    """
