"""The population's margins for raking: typed in beside each answer, or read from a table."""

from htmltools import Tag, TagList, tags

from surveyml.app.choices import target_field
from surveyml.app.fields import MAX_LEVELS_OFFERED, OptionForm
from surveyml.app.opening import uploaded
from surveyml.app.project import Project
from surveyml.app.widgets import action, hint, upload
from surveyml.app.wording import label_of
from surveyml.sample.levels import levels_present
from surveyml.sections.raking.targets import targets_of
from surveyml.study import Study


@action
def read_margins(project: Project, batch: str) -> None:
    targets = targets_of(Study("rake", targets=str(uploaded(project, batch))))
    stale = [name for name in project.words("rake") if name.startswith("target\n")]
    cleared = project.choices.with_words("rake", dict.fromkeys(stale))
    sizes = {target.name: target.sizes for target in targets}
    project.choose(cleared.with_options("rake", {"targets": sizes}), label_of("targets"))


def field(form: OptionForm) -> Tag:
    control = TagList(
        form.picker("margins"),
        *(_sizes(form, name) for name in form.held("margins", ())),
        upload("Read them from a table", read_margins, "link", id="upload-margins"),
    )
    help = "Shares, percentages or counts. A table has the columns variable, level, and share or count."
    return form.field("targets", label_of("targets"), control, help, "--targets")


def _sizes(form: OptionForm, name: str) -> Tag:
    """A box for each answer; or, where a table named them in its own way, for each that it named."""
    start, dataset = target_field(name, ""), form.project.dataset
    levels = [field.removeprefix(start) for field in form.project.words("rake") if field.startswith(start)]
    if dataset and name in dataset.survey.variables:
        survey = dataset.survey
        own = [level.label for level in levels_present(survey.variables[name], survey.codes(name))]
        levels = own if set(levels) <= set(own) else levels
    if len(levels) > MAX_LEVELS_OFFERED:
        return hint(f"{name} has {len(levels):,} values. Cut it into bands on the Data screen first.")
    boxes = (tags.label(tags.span(level), form.text(start + level, inputmode="decimal")) for level in levels)
    return tags.fieldset(tags.legend(name), *boxes, class_="margin")
