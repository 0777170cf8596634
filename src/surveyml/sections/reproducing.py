"""The command and the Python that give a result again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from surveyml.render.blocks import Block, Code, Paragraph
from surveyml.respelling import as_keyword
from surveyml.study import Study, as_command, deciding_options


def reproducing_blocks(study: Study) -> list[Block]:
    return [
        Paragraph("In a terminal, from the folder that holds the data:"),
        Code(as_command(study)),
        Paragraph("In Python:"),
        Code(as_python(study)),
    ]


def as_python(study: Study) -> str:
    """The script for a study, run from the folder of its data."""
    file = repr(Path(study.data or "FILE").name)
    return (
        f"import surveyml\n\nresult = {as_call(f'surveyml.{study.analysis}', file, deciding_options(study))}"
    )


def as_call(function: str, first: str, options: Mapping[str, Any]) -> str:
    """A call with an argument to a line. `first` is code already."""
    arguments = [first, *(as_keyword(name, value) for name, value in options.items())]
    return "\n    ".join([f"{function}(", *(f"{argument}," for argument in arguments)]) + "\n)"
