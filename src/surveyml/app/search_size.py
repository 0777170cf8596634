"""The size of a search, shown while its candidates are being chosen."""

from htmltools import Tag, TagChild, tags

from surveyml.app.project import Project
from surveyml.app.widgets import hint, problem
from surveyml.errors import InputError, OpenQuestions, counted
from surveyml.sections.subsets.explore import SearchSize, search_size
from surveyml.sections.subsets.search.spec import model_count

_LONG_SECONDS = 300
_SHORTEN = "To shorten it, use fewer candidates, or set --max-size or --time-limit."


def view(project: Project) -> TagChild:
    try:
        study = project.choices.study("select")
    except InputError:
        return None
    if not (study.outcome and project.file):
        return None
    job = project.computed("size", study, lambda: search_size(study, study.data))
    if job.running or job.cancelled:
        content = hint("Measuring the search…")
    elif isinstance(job.error, OpenQuestions):
        content = hint("The size of the search depends on questions that it will ask.")
    else:
        content = problem(job.error) if job.error else _described(job.output, study.checks)
    return tags.div(content, id="search-size", role="status")


def _described(size: SearchSize, checks: str) -> Tag:
    space = f"{model_count(size.models)} of {counted(len(size.candidates), 'candidate')}"
    space += f", on {counted(size.rows, 'row')}."
    if size.refusal:
        return problem(f"{space} {size.refusal}")
    minutes = round(size.seconds / 60)
    span = f"about {counted(minutes, 'minute')} on one core" if minutes else "seconds"
    text = f"{space} The search{' with its checks' if checks == 'all' else ''} takes {span}."
    return problem(f"{text} {_SHORTEN}") if size.seconds > _LONG_SECONDS else hint(text)
