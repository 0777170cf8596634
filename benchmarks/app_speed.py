"""How soon the app answers, from an event in Chromium to the frame that shows the answer.

Run with: python -m benchmarks.app_speed
"""

import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.timing import outcome, print_header, print_row
from tests.app.driving import CHROMIUM_FLAGS, LAPTOP, Tab, running_app

ROWS, CANDIDATES = 1000, 16
RANKING_TARGET, CANCEL_TARGET = 0.25, 1.0

# Each change leads to a view not seen before, so that no drawing comes from a cache.
CHANGES = {
    "Re-rank": [("criterion", name) for name in ("bic", "deviance", "aicc")],
    "Filter by size": [("max_size", size) for size in ("12", "9", "5")],
    "Variable in or out": [("exclude", "x1"), ("include", "x16"), ("exclude", "x2")],
    "Filter by suitability": [("require", name) for name in ("significant", "no_collinearity", "events")],
}

_TIMED = """async ([selector, value, outputs]) => {
  const changed = (output) => new Promise((resolve) => {
    const state = () => document.querySelector(output)?.outerHTML;
    const before = state();
    document.addEventListener("shown", function check() {
      if (state() === before) return;
      document.removeEventListener("shown", check);
      requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
    });
  });
  const [waits, start, control] = [outputs.map(changed), performance.now(), document.querySelector(selector)];
  if (value === null) control.click();
  else {
    control.value = value;
    for (const name of ["change", "focusout"]) control.dispatchEvent(new Event(name, { bubbles: true }));
  }
  return Promise.all(waits);
}"""


def write_data(path):
    random = np.random.default_rng(8)
    x = random.normal(size=(ROWS, CANDIDATES)) + 0.5 * random.normal(size=(ROWS, 1))
    signal = x[:, :8] @ np.linspace(0.7, 0.1, 8)
    frame = pd.DataFrame(x.round(3), columns=[f"x{number + 1}" for number in range(CANDIDATES)])
    frame["linear"] = (signal + 2 * random.normal(size=ROWS)).round(3)
    frame["logistic"] = (signal + random.logistic(size=ROWS) > 0).astype(int)
    frame.to_csv(path, index=False)


def start(tab, data, analysis, name):
    if tab["#file-name"].count():
        tab.go_to("Project")
        tab.press("Start a new project")
    tab.upload(data)
    tab.go_to(analysis.title())
    tab.point(f"{analysis}-outcome", name)
    tab.write(f"{analysis}-predictors", "x*")
    tab.press("Search" if analysis == "select" else "Compare")


def time_changes(tab, changes):
    """For each change in turn, the seconds until the table and until the plot."""
    times = []
    for name, value in changes:
        tab["body[data-state=idle]"].wait_for()
        control = (
            [f"#filters [value={value}]", None] if name == "require" else [f"#filters [id$=-{name}]", value]
        )
        times.append(tab.page.evaluate(_TIMED, [*control, ["#ranking", "#pareto [data-key]"]]))
        assert tab["#ranking tbody tr"].count() == 10
    return zip(*times, strict=True)


def time_cancel(tab):
    tab["#status"].get_by_text("Fitting").wait_for()
    tab.page.wait_for_timeout(300)
    return tab.page.evaluate(_TIMED, ["#status button", None, ["#status .notice"]])[0]


def measure(tab, data):
    print_header(
        "Outcome", "Change", "Table, median (s)", "Table, slowest (s)", "Plot, slowest (s)", "Target", ""
    )
    for name in ("linear", "logistic"):
        for title, changes in CHANGES.items():
            start(tab, data, "select", name)
            tab["#pareto svg"].wait_for()
            table, plot = time_changes(tab, changes)
            figures = (f"{seconds:.3f}" for seconds in (statistics.median(table), max(table), max(plot)))
            print_row(
                name, title, *figures, f"table < {RANKING_TARGET}", outcome(max(table) < RANKING_TARGET)
            )
    start(tab, data, "compare", "logistic")
    tab[".heading h1"].wait_for()  # so that no solver is being compiled
    tab.press("Compare")
    seconds = time_cancel(tab)
    print_header("Change", "Until the work has ended (s)", "Target", "")
    print_row("Cancel a comparison", f"{seconds:.3f}", f"< {CANCEL_TARGET}", outcome(seconds < CANCEL_TARGET))


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_data(data := Path(folder) / "data.csv")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        context = browser.new_context(viewport=LAPTOP)
        context.set_default_timeout(300_000)
        with running_app(Path(folder)) as (_, address):
            measure(Tab(context.new_page(), address), data)


if __name__ == "__main__":
    main()
