"""The learners. A learner's module is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from surveyml.models.base import Learner

MODULES = {
    "regression": "regression",
    "polynomial": "polynomial",
    "elastic_net": "elastic_net",
    "sgd": "sgd",
    "svm_linear": "svm_linear",
    "svm_rbf": "svm_kernel",
    "svm_poly": "svm_kernel",
    "svm_sigmoid": "svm_kernel",
    "svm_laplace": "svm_kernel",
    "svm_spline": "svm_kernel",
    "tree": "tree",
    "forest": "forest",
    "boosting": "boosting",
    "neural_net": "neural_net",
    "regression_plus": "regression_plus",
}
"""Each model's name, and the module whose `LEARNERS` holds it."""

DEFAULT_CHALLENGERS = ("elastic_net", "svm_rbf", "forest", "boosting", "regression_plus")


def learner(name: str) -> "Learner":
    learners: tuple[Learner, ...] = import_module(f"{__name__}.{MODULES[name]}").LEARNERS
    return next(each for each in learners if each.name == name)
