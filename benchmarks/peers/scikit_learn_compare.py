"""The comparison as a plain scikit-learn script: the peer that speed/commands.py times.

    python -m benchmarks.peers.scikit_learn_compare FOLDER

FOLDER holds the rows, the folds and the grids. The script tunes and fits each model in every fold and on all
the rows, and prints their held-out R² as JSON. It is given surveyml's short cuts where scikit-learn has
them: the forest is tuned out of bag on 40 trees, boosting along its path with early stopping, and the elastic
net along its path.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn import ensemble, linear_model, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, ParameterGrid, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def predicted(model, x):
    return model.predict_proba(x)[:, 1] if hasattr(model, "predict_proba") else model.predict(x)


def is_binary(y):
    return len(np.unique(y)) == 2


def regression(x, y, splits, grid):
    model = linear_model.LogisticRegression(C=np.inf) if is_binary(y) else linear_model.LinearRegression()
    return make_pipeline(StandardScaler(), model).fit(x, y)


def elastic_net(x, y, splits, grid):
    shared = {"cv": splits, "n_jobs": -1}
    if is_binary(y):
        strengths = 1 / (len(y) * np.array(grid["penalty"]))
        model = linear_model.LogisticRegressionCV(
            Cs=strengths, l1_ratios=grid["mix"], solver="saga", scoring="neg_brier_score", **shared
        )
    else:
        model = linear_model.ElasticNetCV(
            l1_ratio=grid["mix"], alphas=len(grid["penalty"]), eps=1e-4, **shared
        )
    return make_pipeline(StandardScaler(), model).fit(x, y)


def forest(x, y, splits, grid):
    kind = ensemble.RandomForestClassifier if is_binary(y) else ensemble.RandomForestRegressor

    def error(setting):
        model = kind(40, oob_score=True, random_state=0, **setting).fit(x, y)
        return np.mean(
            (y - (model.oob_decision_function_[:, 1] if is_binary(y) else model.oob_prediction_)) ** 2
        )

    settings = ParameterGrid({"max_features": grid["variables"], "min_samples_split": grid["min_split"]})
    errors = Parallel(-1)(delayed(error)(setting) for setting in settings)
    return kind(grid["trees"], n_jobs=-1, random_state=0, **settings[int(np.argmin(errors))]).fit(x, y)


def boosting(x, y, splits, grid):
    kind = ensemble.HistGradientBoostingClassifier if is_binary(y) else ensemble.HistGradientBoostingRegressor
    base = kind(learning_rate=grid["rate"][0], min_samples_leaf=grid["min_leaf"][0], max_leaf_nodes=None)
    base.set_params(
        l2_regularization=grid["ridge"], max_iter=grid["trees"], n_iter_no_change=50, early_stopping=True
    )

    def errors(depth, train, test):
        model = clone(base).set_params(max_depth=depth).fit(x[train], y[train], X_val=x[test], y_val=y[test])
        if is_binary(y):
            path = [np.mean((p[:, 1] - y[test]) ** 2) for p in model.staged_predict_proba(x[test])]
        else:
            path = [np.mean((p - y[test]) ** 2) for p in model.staged_predict(x[test])]
        return np.pad(path, (0, grid["trees"] - len(path)), mode="edge")

    found = Parallel(-1)(delayed(errors)(depth, *split) for depth in grid["depth"] for split in splits)
    means = np.reshape(found, (len(grid["depth"]), len(splits), -1)).mean(axis=1)
    depth, last = np.unravel_index(means.argmin(), means.shape)
    return base.set_params(max_depth=grid["depth"][depth], max_iter=last + 1, early_stopping=False).fit(x, y)


def svm_setting(x, y, splits, grid):
    model, scoring = (svm.SVC(), "roc_auc") if is_binary(y) else (svm.SVR(), "neg_mean_squared_error")
    search = GridSearchCV(model, grid, scoring=scoring, cv=splits, n_jobs=-1, refit=False)
    search.fit(StandardScaler().fit_transform(x), y if is_binary(y) else (y - y.mean()) / y.std())
    return search.best_params_


def svm_rbf(x, y, splits, grid):
    setting = svm_setting(x, y, splits, grid)
    if is_binary(y):
        model = CalibratedClassifierCV(svm.SVC(**setting), cv=splits, ensemble=False, n_jobs=-1)
    else:
        model = TransformedTargetRegressor(svm.SVR(**setting), transformer=StandardScaler())
    return make_pipeline(StandardScaler(), model).fit(x, y)


def main(folder):
    rows, grids = np.load(folder / "rows.npz"), json.loads((folder / "grids.json").read_text())
    x, y, fits = rows["x"], rows["y"], (regression, elastic_net, svm_rbf, forest, boosting)
    errors, baseline = {fit.__name__: 0.0 for fit in fits}, np.sum((y - y.mean()) ** 2)
    for folds in rows["folds"]:
        train = folds >= 0
        splits = list(PredefinedSplit(folds[train]).split())
        for fit in fits:
            model = fit(x[train], y[train], splits, grids.get(fit.__name__))
            if not train.all():
                errors[fit.__name__] += np.sum((predicted(model, x[~train]) - y[~train]) ** 2)
    print(json.dumps({name: 1 - error / baseline for name, error in errors.items()}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
