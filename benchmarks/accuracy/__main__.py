"""Error rates in seeded simulations, and accuracy on public files, for docs/accuracy.md."""

import argparse

from benchmarks.accuracy import explanations, learners, regressions
from benchmarks.timing import run_cases
from surveyml.runtime.workers import Workers

CASES = (
    *(regressions.imputation, regressions.assumptions, regressions.quantiles),
    *(explanations.simex, explanations.importance, explanations.terms),
    *(learners.public, learners.shortcuts, learners.weighting),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--samples", type=int, help="samples for each cell, in place of the published number")
    with Workers(1):
        run_cases(parser, CASES)
