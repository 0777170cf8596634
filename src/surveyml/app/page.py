"""The whole page, as a function of the project and the screen that the address names."""

from htmltools import Tag, TagChild, tags

from surveyml.app import analysis_screen, data_screen, opening, predict_screen, project_screen
from surveyml.app.choices import DATA
from surveyml.app.jobs import explained
from surveyml.app.keeping import SAVING
from surveyml.app.project import Project
from surveyml.app.widgets import action, button, laid_out, offer, problem, small_button, upload
from surveyml.app.wording import SCREENS, naming_fields

_OTHERS = {DATA: data_screen.view, "predict": predict_screen.view, "project": project_screen.view}


@action
def undo(project: Project) -> None:
    project.step(project.earlier, project.undone)


@action
def redo(project: Project) -> None:
    project.step(project.undone, project.earlier)


@action
def dismiss(project: Project) -> None:
    project.desk.notice = None


def page(project: Project, screen: str) -> Tag:
    screen = screen if screen in (*SCREENS, *_OTHERS) else DATA
    return tags.div(
        _bar(project, screen),
        _warnings(project),
        _body(project, screen),
        _notice(project),
        opening.offer_dialog(project),
        data_screen.variable_list(project),
        upload(tags.span("Open a file", class_="unseen"), opening.open_upload, "chooser", id="upload"),
        id="page",
    )


def _body(project: Project, screen: str) -> Tag:
    if not project.choices.file:
        start = tags.div(tags.h1("Start with your survey"), opening.ways_to_open(project), class_="column")
        return laid_out("start", start)
    try:
        return _OTHERS[screen](project) if screen in _OTHERS else analysis_screen.view(project, screen)
    except Exception as error:  # The bar must stay, so that Undo and the other screens can be reached.
        return laid_out("failure", problem(explained(error)))


def _bar(project: Project, screen: str) -> Tag:
    brand = tags.span("surveyml", class_="brand")
    if not project.choices.file:
        return tags.header(brand, id="bar")
    titles = {DATA: "Data"} | {name: each.title for name, each in SCREENS.items()}
    titles |= {"predict": "Predict", "project": "Project"}
    current, running = {screen: "page"}, project.is_running
    links = [
        tags.a(title, href=f"#{name}", aria_current=current.get(name), data_running=running(name))
        for name, title in titles.items()
    ]
    back, forth = project.choices.step, project.undone[-1].step if project.undone else ""
    name = project.choices.file.name
    return tags.header(
        brand,
        tags.nav(*links, aria_label="Screens"),
        tags.label(name, for_="upload", id="file-name", title=f"{name}. Press to open another file."),
        small_button("Undo", undo, disabled=not project.earlier, title=back and f"Undo: {back}"),
        small_button("Redo", redo, disabled=not project.undone, title=forth and f"Redo: {forth}"),
        id="bar",
    )


def _warnings(project: Project) -> Tag:
    unsaved = [job.error for name, job in project.jobs.items() if name.startswith(SAVING) and job.error]
    warnings: list[TagChild] = [problem(f"A run could not be kept. {error}") for error in unsaved[:1]]
    if project.choices.file and not project.dataset:
        text = f"The data are not kept with this project. To go on working, open {project.choices.file.name}."
        warnings.append(offer(text, tags.label("Choose the file", for_="upload", class_="plain")))
    return tags.div(*warnings, id="warnings")


def _notice(project: Project) -> TagChild:
    if not (notice := project.desk.notice):
        return None
    close = button("×", dismiss, look="remove", aria_label="Close this message")
    text = tags.p(naming_fields(notice.text))
    return tags.div(text, close, id="notice", role="alert", data_wrong=notice.wrong)
