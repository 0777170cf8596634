"""Predicting a file with pandas and a saved scikit-learn pipeline: the peer of `surveyml predict`."""

import sys

import joblib
import pandas as pd

if __name__ == "__main__":
    model, source, target = sys.argv[1:]
    frame = pd.read_csv(source)
    frame[["id"]].assign(prediction=joblib.load(model).predict(frame)).to_csv(target, index=False)
