"""Starting the app as a user does, and working its page."""

import os
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM_FLAGS = ["--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-background-networking"]
LAPTOP = {"width": 1366, "height": 768}


@contextmanager
def running_app(folder, *arguments):
    """The process and the address that it printed. Its temporary files and its projects go in `folder`."""
    command = [sys.executable, "-m", "surveyml", "app", *map(str, arguments), "--no-browser"]
    (temporary := folder / "temporary").mkdir(exist_ok=True)
    environment = {**os.environ, "TMPDIR": str(temporary), "SURVEYML_PROJECTS": str(folder / "projects")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
            process.communicate()


class Tab:
    def __init__(self, page, address):
        self.page, self.requests, self.errors = page, [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.goto(address)
        self["#bar"].wait_for()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        """Wait until every press so far has been answered."""
        self["body:not([aria-busy])"].wait_for()

    def click(self, control):
        """Click as a person does, who takes the pointer away in between: else it is half a double click."""
        control.click()
        self.page.mouse.move(0, 0)
        self.settle()

    def reload(self):
        self.settle()
        self.page.reload()
        self["#bar"].wait_for()

    def upload(self, path, chooser="#upload"):
        self[chooser].set_input_files(path)
        self.settle()

    def go_to(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        self["#bar [aria-current]"].get_by_text(name).wait_for()

    def show(self, name):
        self.click(self.page.get_by_role("tab", name=name, exact=True))

    def press(self, name):
        self.click(self.page.get_by_role("button", name=name, exact=True).first)

    def unfold(self, title):
        self["details:not([open]) > summary"].filter(has_text=title).first.click()

    def point(self, field, *names):
        """Choose from a field's list with the mouse."""
        self[f"#{field}"].click()
        for name in names:
            self.click(self["#menu .name"].get_by_text(name, exact=True))
        self[".brand"].click()

    def write(self, field, text):
        self[f"#{field}"].select_text()
        self[f"#{field}"].press_sequentially(f"{text}\n")
        self.settle()

    def choose(self, field, value):
        self[f"#{field}"].select_option(value)
        self.settle()

    def held(self, field):
        return self[f"#{field}-field .chips span"]

    def challengers(self, *names, form="compare"):
        for box in self[f"#{form}-models input"].all():
            if box.is_checked() != (box.get_attribute("value") in names):
                self.click(box)

    def download(self, title, folder):
        with self.page.expect_download() as coming:
            self.press(title)
        coming.value.save_as(path := folder / coming.value.suggested_filename)
        return path
