"""Each feature through the command line, Python and the app, on a small and a large file."""

import shlex
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import surveyml
from benchmarks.samples import survey
from benchmarks.speed.app import new_project, open_app, wait_until_idle
from benchmarks.speed.commands import command, compile_kernels
from benchmarks.speed.designs import students
from benchmarks.timing import ROOT, print_header, print_row, timed
from surveyml.app.wording import SCREENS
from surveyml.study import as_arguments

SMALL, LARGE = 1_000, 50_000
DESIGN = {"weights": "w", "strata": "stratum", "cluster": "psu"}
ALONE = {"outcome": "y", "predictors": ["x*"], "models": ["regression"]}
BLOCKS = [["x0", "x1", "x2", "x3"], ["x4", "x5", "x6", "x7"], ["x8", "x9", "x10", "x11", "x1:x2"]]
DERIVE = {"band": "cut(x0, 45, 55)", "high": "x1 >= 4", "scale": "mean(x2, x5, x8, min = 2)"}
REPLICATED = {
    "plausible": "top?",
    "weights": "w",
    "replicates": "rep*",
    "replicate_method": "fay",
    "fay": 0.5,
}
TARGETS = {"group": {"east": 0.2, "north": 0.5, "west": 0.3}, "x1": dict.fromkeys(range(1, 6), 0.2)}
FEATURES = {
    # The analysis, its file and its options.
    "inspect": ("inspect", "survey.csv", {}),
    "Table 1 by group": ("describe", "survey.csv", {"columns": ["x*"], "by": "group", **DESIGN}),
    "A regression": ("compare", "survey.csv", ALONE),
    "with Word": ("compare", "survey.csv", ALONE | {"format": ["docx"]}),
    "with LaTeX": ("compare", "survey.csv", ALONE | {"format": ["tex"]}),
    "with Excel": ("compare", "survey.csv", ALONE | {"format": ["xlsx"]}),
    "with derived variables": (
        "compare",
        "survey.csv",
        ALONE | {"derive": DERIVE, "predictors": [*DERIVE, "x3"]},
    ),
    "with blocks and an interaction": (
        "compare",
        "survey.csv",
        {"outcome": "y", "models": ["regression"], "blocks": BLOCKS},
    ),
    "by group": ("compare", "survey.csv", ALONE | {"by": "group"}),
    "of counts": ("compare", "survey.csv", ALONE | {"outcome": "visits", "counts": "negative_binomial"}),
    "with replicates": (
        "compare",
        "students.csv",
        {"predictors": ["x*"], "models": ["regression"], **REPLICATED},
    ),
    "and two challengers": ("compare", "survey.csv", ALONE | {"models": ["elastic_net", "regression_plus"]}),
    "select under a design": ("select", "survey.csv", {"outcome": "y", "predictors": ["x*"], **DESIGN}),
    "rake": ("rake", "survey.csv", {"targets": TARGETS, "to": "raked.csv"}),
}
DOWNLOADS = {"docx": "Word tables", "xlsx": "Excel tables"}


def write_files(rows, folder):
    data, random = survey(rows, 12), np.random.default_rng(rows)
    psu = random.integers(100, size=rows)
    data.assign(
        visits=random.poisson(np.exp(0.3 * data["y"]) * random.gamma(2, size=rows)),
        group=random.choice(list(TARGETS["group"]), rows),
        w=random.gamma(4, size=rows).round(3) + 0.1,
        psu=psu,
        stratum=psu // 10,
    ).to_csv(folder / "survey.csv", index=False)
    students(rows).round(3).to_csv(folder / "students.csv", index=False)


def drop_a_row(file):
    """So that no chart of the next run has been drawn before, and comes from a cache."""
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))


def by_command(analysis, file, options):
    out = [] if analysis == "inspect" else ["--out", "typed"]
    return command([analysis, file, *shlex.split(as_arguments(options)), *out], file.parent)[0]


def in_python(analysis, file, options):
    """The call and the saving of its results, in a session that has imported surveyml."""
    drop_a_row(file)
    given = {name: value for name, value in options.items() if name != "format"}
    if "to" in given:
        given["to"] = file.parent / given["to"]

    def call():
        result = getattr(surveyml, analysis)(file, **given)
        if analysis != "inspect":
            result.save(file.parent / "called", format=options.get("format", ()))

    return timed(call, repeats=1)[0]


def in_app(tab, analysis, file, options):
    """From the press until the result is shown and saved, or its document has arrived; None if not offered.

    The app takes its choices from the results that the command left.
    """
    if analysis == "inspect":
        return timed(lambda: new_project(tab, file), repeats=1)[0]
    formats = options.get("format", ())
    if not set(formats) <= set(DOWNLOADS):
        return None
    new_project(tab, shutil.make_archive(str(file.parent / "typed"), "zip", file.parent / "typed"))
    drop_a_row(file)
    tab.upload(file)
    wait_until_idle(tab)

    def run():
        tab.press(SCREENS[analysis].verb)
        wait_until_idle(tab)
        assert not tab["#status .problem"].count() and tab[".heading h1"].count()
        for each in formats:
            tab.show("Download")
            tab.download(DOWNLOADS[each], file.parent)

    return timed(run, repeats=1)[0]


def features(options):
    """Seconds from a CSV file of 12 predictors to saved results, by each of the three ways in."""
    compile_kernels(ROOT)
    print_header("Feature", "Rows", "Command (s)", "App (s)", "Python (s)")
    with tempfile.TemporaryDirectory() as temporary, open_app(folder := Path(temporary)) as tab:
        write_files(400, folder)
        for analysis, name, given in FEATURES.values():  # This compiles and imports what they need.
            in_python(analysis, folder / name, given)
        for rows in [500] if options.tiny else [SMALL, LARGE]:
            write_files(rows, folder)
            for title, (analysis, name, given) in FEATURES.items():
                if "format" in given and rows == LARGE:  # A document's size does not depend on the rows.
                    continue
                times = [
                    way(analysis, folder / name, given)
                    for way in (by_command, partial(in_app, tab), in_python)
                ]
                print_row(title, f"{rows:,}", *("—" if each is None else f"{each:.1f}" for each in times))
