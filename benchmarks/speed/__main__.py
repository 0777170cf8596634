"""Times surveyml beside its peers and its targets, for docs/benchmarks.md. Run it on an idle machine."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.speed import app, commands, designs, features, fits, scikit_learn
from benchmarks.timing import run_cases

CASES = (
    *(commands.start, commands.ess, commands.nhanes, commands.adult, commands.gaps, commands.million),
    *(scikit_learn.script, scikit_learn.predict, fits.logistic, fits.svm),
    *(designs.replicates, designs.rake, designs.describe, designs.derive, features.features, app.rerank),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "--beside",
        type=lambda text: Path(text).resolve(),
        metavar="CHECKOUT",
        help="also run ess, nhanes, adult, gaps and million from this checkout of version 0.1.0",
    )
    parser.add_argument(
        "--peers",
        default=sys.executable,
        metavar="PYTHON",
        help="an interpreter that has svy and scikit-learn-intelex",
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--tiny", action="store_true", help="only see that the cases run, on a few rows")
    size.add_argument("--long", action="store_true", help="add the sizes at which a peer takes many minutes")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode compiled.
    run_cases(parser, CASES)
