"""Write python.md, and the stub that editors read, from the public functions' signatures and docstrings.

Run `python docs/make_python.py` after a change to an option or to a public docstring.
"""

import inspect
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import surveyml

PAGE = Path(__file__).with_name("python.md")
STUB = Path(__file__).parents[1] / "src" / "surveyml" / "__init__.pyi"
PUBLIC = {name: getattr(surveyml, name) for name in surveyml.__all__}
COMMANDS = {name: each for name, each in PUBLIC.items() if "__signature__" in vars(each)}

INTRODUCTION = """\
<!-- Written by make_python.py from the docstrings. Edit those. -->
# Python

Each command is a function that takes a file's path or a frame. This fits a regression, reads its
coefficients, predicts with it and writes the report for Word:

```python
import pandas as pd
import surveyml

people = pd.read_csv("anes96.csv")
results = surveyml.compare(people, "vote", ["age", "educ", "selfLR"], models=["regression"])
print(results.summary["text"])
results.tidy()
results.predict(people.head())
results.save("results", format="docx")
```

Nothing is written unless you give `out=` or call `save`. To keep a labelled file's labels and missing codes,
pass its path, or read it with `surveyml.read`.

## Options

The functions take [the command line's options](options.md) as keywords, and `help(surveyml.compare)` or your
editor shows each with its type.

| On the command line | In Python |
|---|---|
| `--exact-rows 5000` | `exact_rows=5000` |
| `--ordered` | `ordered=True` |
| `--models tree forest` | `models=["tree", "forest"]` |
| `--derive "degree=educ >= 6"` | `derive={"degree": "educ >= 6"}` |
| `--missing-codes age=98,99` | `missing_codes={"age": [98, 99]}` |
| `--block age educ --block selfLR` | `blocks=[["age", "educ"], ["selfLR"]]` |

In place of a column's name, `outcome`, `by`, `split` and the design options take an array or a Series, and
`replicates` and `plausible` a frame. `where` takes an array or a Series of true and false. A Series is
matched to the rows by its index, and an array by position. A study with such values can be repeated only
from Python."""

STUB_HEAD = '''\
# Written by docs/make_python.py from the options in study.py. Edit those.
# ruff: noqa
# fmt: off
"""{doc}"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from surveyml import estimators as estimators
from surveyml.signatures import Array
{imports}

__version__: str
__all__ = {names}
'''


def type_text(annotation) -> str:
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])", "", inspect.formatannotation(annotation))
    return re.sub(r"Optional\[(.*)\]", r"\1 | None", text)


def parameters(function, *, typed: bool) -> list[str]:
    words = []
    for each in inspect.signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        word = f"**{each.name}" if each.kind == each.VAR_KEYWORD else each.name
        if typed:
            word += f": {type_text(each.annotation)}"
        if each.default is not each.empty:
            word += f"{' = ' if typed else '='}{each.default!r}"
        words.append(word)
    return [word for word in words if word != "self"]


def stub() -> str:
    imports = [
        f"from {each.__module__} import {name} as {name}"
        for name, each in PUBLIC.items()
        if name not in COMMANDS
    ]
    parts = [STUB_HEAD.format(doc=surveyml.__doc__, imports="\n".join(imports), names=surveyml.__all__)]
    for name, function in COMMANDS.items():
        listed = "".join(f"    {word},\n" for word in parameters(function, typed=True))
        returned = type_text(inspect.signature(function).return_annotation)
        docstring = textwrap.indent(f'"""{function.__doc__}\n"""', "    ")
        parts.append(f"def {name}(\n{listed}) -> {returned}:\n{docstring}\n")
    return "\n".join(parts)


def prose(thing) -> str:
    return inspect.getdoc(thing).partition("\n\nArgs:")[0]


def table(headings: list[str], rows: list[list[str]]) -> str:
    head, *body = (
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in [headings, *rows]
    )
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def call(name: str, member) -> str:
    if isinstance(member, property):
        return f"`{name}`"
    words = parameters(member, typed=False)
    return f"`{name}({', '.join([*words[: words.index('*')], '...'] if name in COMMANDS else words)})`"


def page() -> str:
    classes = {name: each for name, each in PUBLIC.items() if inspect.isclass(each)}
    functions = [[call(name, each), prose(each)] for name, each in PUBLIC.items() if name not in classes]
    members = defaultdict(list)
    for owner, each in classes.items():
        for name, member in inspect.getmembers(each) if each.__module__.endswith("results") else ():
            if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
                inherited = each is not surveyml.Results and hasattr(surveyml.Results, name)
                members[call(name, member), prose(member)] += [] if inherited else [f"`{owner}`"]
    sections = {
        "Functions": table(["Function", "What it does"], functions),
        "Classes": table(
            ["Class", "What it is"], [[f"`{name}`", prose(each)] for name, each in classes.items()]
        ),
        "Methods of the results": table(
            ["Method", "What it gives", "Of"], [[*member, ", ".join(of)] for member, of in members.items()]
        ),
    }
    return "\n\n".join([INTRODUCTION, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    STUB.write_text(stub(), encoding="utf-8")
