"""How soon the app answers, from an event in Chromium to the frame that shows the answer."""

import shutil
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.samples import survey
from benchmarks.timing import outcome, print_header, print_row
from tests.app.driving import CHROMIUM_FLAGS, LAPTOP, Tab, running_app

RANKING_TARGET, CANCEL_TARGET = 0.25, 1.0
# Each change leads to a view not seen before, so that no drawing comes from a cache.
CHANGES = {
    "Re-rank": [("criterion", name) for name in ("bic", "deviance", "aicc")],
    "Filter by size": [("max_size", size) for size in ("8", "6", "5")],
    "Variable in or out": [("exclude", "x1"), ("include", "x15"), ("exclude", "x2")],
    "Filter by suitability": [("require", "significant")],
}

_TIMED = """([selector, value, output]) => new Promise((resolve, reject) => {
  const state = () => document.querySelector(output)?.outerHTML;
  const [before, start, control] = [state(), performance.now(), document.querySelector(selector)];
  setTimeout(() => reject(new Error(`${selector} did not change ${output}`)), 30000);
  document.addEventListener("shown", function check() {
    if (state() === before) return;
    document.removeEventListener("shown", check);
    requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
  });
  if (value === null) control.click();
  else {
    control.value = value;
    for (const name of ["change", "focusout"]) control.dispatchEvent(new Event(name, { bubbles: true }));
  }
})"""


@contextmanager
def open_app(folder):
    """A tab of Chromium on an app that keeps its files in `folder`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, running_app(folder) as (_, address):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        context = browser.new_context(viewport=LAPTOP)
        context.set_default_timeout(90_000)
        yield Tab(context.new_page(), address)


def wait_until_idle(tab):
    """Until the page shows that the server has no more work. Playwright's own waits look too seldom."""
    tab.page.evaluate(
        """async () => {
          while (document.body.ariaBusy || document.body.dataset.state !== "idle")
            await new Promise((resolve) => setTimeout(resolve, 10));
        }"""
    )


def new_project(tab, file):
    if tab["#file-name"].count():
        tab.go_to("Project")
        tab.press("Start a new project")
    tab.upload(file)
    wait_until_idle(tab)


def choose(tab, analysis):
    tab.go_to(analysis.title())
    tab.point(f"{analysis}-outcome", "y")
    tab.write(f"{analysis}-predictors", "x*")


def time_change(tab, name, value):
    """The seconds until the table of the ten best models has changed."""
    wait_until_idle(tab)
    control = [f"#filters [value={value}]", None] if name == "require" else [f"#filters [id$=-{name}]", value]
    seconds = tab.page.evaluate(_TIMED, [*control, "#ranking"])
    assert tab["#ranking tbody tr"].count() == 10
    return seconds


def rerank(options):
    """In the app: re-ranking and filtering the models of 16 candidates and 1,000 rows, and cancelling."""
    print_header("Outcome", "Change", "Median (s)", "Slowest (s)", "Target (s)", "")
    outcomes = {"logistic": 0.4} if options.tiny else {"linear": None, "logistic": 0.4}
    with tempfile.TemporaryDirectory() as folder, open_app(Path(folder)) as tab:
        for kind, prevalence in outcomes.items():
            survey(1_000, 16, prevalence=prevalence).to_csv(file := Path(folder, f"{kind}.csv"), index=False)
            new_project(tab, file)
            choose(tab, "select")
            tab.press("Search")
            tab["#pareto svg"].wait_for()
            for title, changes in CHANGES.items():
                times = [time_change(tab, *change) for change in changes]
                figures = f"{statistics.median(times):.3f}", f"{max(times):.3f}", RANKING_TARGET
                print_row(kind, title, *figures, outcome(max(times) < RANKING_TARGET))
        choose(tab, "compare")
        tab.press("Compare")
        tab["#status"].get_by_text("Fitting").wait_for()
        seconds = tab.page.evaluate(_TIMED, ["#status button", None, "#status .notice"])
        print_row(
            kind, "Cancel a comparison", "", f"{seconds:.3f}", CANCEL_TARGET, outcome(seconds < CANCEL_TARGET)
        )
