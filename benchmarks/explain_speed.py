"""The time that default importance and effects add to a comparison.

    python -m benchmarks.explain_speed [--small]

The comparison is the fitting and scoring of the default models, without reading the file or writing the
report. Which challenger is best depends on the data, so each is explained in turn as if it had won.
"""

import sys
from dataclasses import replace

import surveyml
from benchmarks.timing import outcome, print_header, print_row, timed
from benchmarks.whole_product import survey
from surveyml.runtime.workers import Workers
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.report import EFFECTS
from surveyml.sections.importance.report import IMPORTANCE
from surveyml.sections.result import Findings, joined

CASES = ((2_000, 12, "numeric"), (2_000, 12, "binary"), (20_000, 40, "numeric"), (20_000, 40, "binary"))


def explained(run, best):
    found = Findings({"best": best})
    for section in (IMPORTANCE, EFFECTS):
        found = joined([found, *section.compute(run, found)])
    return found


def measure(rows, predictors, kind):
    data = survey(rows, predictors, prevalence=0.3 if kind == "binary" else None)
    comparison, result = timed(lambda: surveyml.compare(data, "y", importance="none"))
    fits, plan = result.live["fits"], result.live["plan"]
    plan = replace(plan, study=replace(plan.study, importance="best"))
    for best in list(fits)[1:]:
        with Workers():
            added, pieces = timed(
                lambda best=best: explained(Comparison(result.sample, plan, (), fits, {}), best)
            )
        method = pieces.tables["importance"][-1]["method"]
        figures = (f"{comparison:.1f}", f"{added:.2f}", f"{added / comparison:.0%}", "100%")
        print_row(f"{rows:,} × {predictors}, {kind}", best, method, *figures, outcome(added <= comparison))


def main():
    for kind in ("numeric", "binary"):
        surveyml.compare(
            survey(300, 4, prevalence=0.3 if kind == "binary" else None), "y"
        )  # This compiles the kernels, once per install.
    print_header("Data", "Best", "Method", "Comparison (s)", "Added (s)", "Share", "At most", "")
    for case in CASES[:2] if "--small" in sys.argv else CASES:
        measure(*case)


if __name__ == "__main__":
    main()
