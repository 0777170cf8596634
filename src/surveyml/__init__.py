"""Would machine learning beat your regression, and which variables make the best model?

Each command of surveyml is a function here. It takes a file's path or a frame, and returns results that hold
the answer in `summary` and every table in `tables`.
"""

from importlib import import_module
from typing import Any

from surveyml.errors import InputError as InputError
from surveyml.errors import OpenQuestions as OpenQuestions
from surveyml.study import Study as Study

__version__ = "0.2.0"

# These are imported on first use, so that the command line starts at once.
_MODULES = {
    "opening": ["read"],
    "api.functions": [
        "inspect",
        "describe",
        "compare",
        "select",
        "propensity",
        "rake",
        "impute",
        "run",
        "load",
    ],
    "api.results": [
        "Results",
        "InspectResults",
        "DescribeResults",
        "CompareResults",
        "SelectResults",
        "Ranking",
        "Subset",
        "PropensityResults",
        "RakeResults",
        "ImputeResults",
        "FittedModel",
    ],
    "codebook.survey": ["Survey"],
}
__all__ = [*(name for names in _MODULES.values() for name in names), "Study", "InputError", "OpenQuestions"]


def __getattr__(name: str) -> Any:
    if name == "estimators":
        return import_module("surveyml.estimators")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"surveyml.{module}"), name)
    raise AttributeError(f"module 'surveyml' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "estimators"]
