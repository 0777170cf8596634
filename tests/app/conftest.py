import shutil
from importlib.metadata import version

import pytest

from tests.app.driving import CHROMIUM_FLAGS, LAPTOP, Tab, running_app

PATIENCE_MS = 120_000
"""A first run compiles the solvers."""


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as (_, printed):
        yield printed


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    """Firefox is the one on the PATH, driven through WebDriver BiDi."""
    if not (program := shutil.which(request.param)):
        pytest.skip(f"these browser tests need `{request.param}` on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    if request.param == "firefox" and tuple(map(int, version("playwright").split(".")[:2])) > (1, 63):
        pytest.skip("this Playwright sends a command that Firefox lacks; 1.63 does not")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        how = {"args": CHROMIUM_FLAGS} if request.param == "chromium" else {"channel": "moz-firefox"}
        with getattr(driver, request.param).launch(executable_path=program, **how) as launched:
            yield launched


@pytest.fixture
def open_tab(browser):
    """Every tab must end with no error in its console, and with no request made to anywhere else."""
    context, tabs = browser.new_context(viewport=LAPTOP), []
    context.set_default_timeout(PATIENCE_MS)

    def opened(at):
        tabs.append((Tab(context.new_page(), at), at))
        return tabs[-1][0]

    yield opened
    context.close()
    for tab, at in tabs:
        assert [error for error in tab.errors if "net::ERR" not in error] == []
        assert [url for url in tab.requests if not url.startswith((at, "data:"))] == []


@pytest.fixture
def tab(open_tab, address):
    """A tab of the shared server, with a new project."""
    tab = open_tab(address)
    if tab["#file-name"].count():
        tab.go_to("Project")
        tab.press("Start a new project")
    return tab


@pytest.fixture
def survey(people, tmp_path):
    people.to_csv(path := tmp_path / "people.csv", index=False)
    return path
