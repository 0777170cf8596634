"""`study.toml`, which repeats an analysis. Its paths are relative to the file itself."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import tomli_w

from surveyml.errors import InputError, Note, listed
from surveyml.sections.result import Result
from surveyml.storage.replacing import STUDY, held
from surveyml.storage.stored import FORMAT, check_format, file_sha256, versions
from surveyml.study import INCIDENTAL, Study

_HEADING = "# Repeat this analysis with: surveyml run study.toml\n# Paths are relative to this file.\n\n"


def stored_options(study: Study) -> dict[str, Any]:
    """Every option that has a value, defaults too. A user's own estimator leaves only its name."""
    options = {name: value for name, value in study.options().items() if name not in INCIDENTAL}
    return options | ({"models": [_name(model) for model in study.models]} if study.models else {})


def as_toml(result: Result, folder: Path) -> str:
    """The text of the study file, for a place in `folder`."""
    study = result.study
    entries = {"analysis": study.analysis, "data": study.data, **stored_options(study)}
    entries |= {
        name: _relative(path, folder)
        for name in ("data", "to", "targets")
        if isinstance(path := entries.get(name), str)
    }
    recorded = {
        "format": FORMAT,
        "data_sha256": result.summary.get("data_sha256"),
        "data_was_at": study.data and str(Path(study.data).resolve()),
        "own_models": [_name(model) for model in study.models if not isinstance(model, str)] or None,
        "versions": result.summary.get("versions", versions()),
    }
    return _HEADING + tomli_w.dumps(_given(entries) | {"recorded": _given(recorded)})


def read_study(path: str | os.PathLike[str], data: str | None = None) -> tuple[Study, dict[str, Any]]:
    """The study in a file or a results folder, and what its first run recorded. `data` replaces its file."""
    file = Path(path) / STUDY if Path(path).is_dir() else Path(path)
    # A save that was killed may have left the file aside.
    with nullcontext() if file.exists() else held(file.parent):
        return read_study_file(file, data)


def read_study_file(file: Path, data: str | None = None) -> tuple[Study, dict[str, Any]]:
    entries = _parsed(file)
    recorded, analysis = entries.pop("recorded", {}), entries.pop("analysis", "compare")
    shapes = {"versions": dict, "own_models": list}
    if not isinstance(recorded, dict) or any(
        type(recorded.get(k, kind())) is not kind for k, kind in shapes.items()
    ):
        raise InputError(f"In {file}, the [recorded] part is damaged. Remove it to run the study.")
    check_format(file, recorded.get("format", FORMAT))
    for name in entries.keys() & {"data", "to", "out", "targets"}:
        if name == "targets" and not isinstance(entries[name], str):
            continue
        if not isinstance(entries[name], str):
            raise InputError(f'In {file}, {name} must be a path in quotes, such as {name} = "name".')
        entries[name] = os.path.normpath(file.resolve().parent / os.path.expanduser(entries[name]))  # noqa: PTH111
    stored = entries.pop("data", None)
    if not (data := data or (stored and _found(stored, recorded.get("data_was_at")))):
        raise InputError(
            f"{file} names no data file, as happens when the data came from memory. "
            'Save the data, and add a first line such as data = "survey.csv".'
        )
    if recorded.get("format") == 1 and _is_unchanged(data, recorded):
        from surveyml.storage.format_1 import upgraded_options

        entries = upgraded_options(entries)
    try:
        study = Study.of(str(analysis), data, entries)
    except InputError as error:
        raise InputError(f"In {file}: {error}", error.option) from None
    if own := [name for name in recorded.get("own_models", ()) if str(name).strip().lower() in study.models]:
        raise InputError(
            f"{file} used your own {listed([repr(name) for name in own])}, which no file can hold. "
            "Repeat the analysis from Python, or take that out of `models`."
        )
    return study, recorded


def changes(recorded: Mapping[str, Any], data_sha256: str | None) -> list[Note]:
    """What differs from the first run, given the hash of the data as it is now."""
    notes = []
    if recorded.get("data_sha256", data_sha256) != data_sha256:
        text = "The data has changed since this study was saved, so the results may differ."
        notes.append(Note("data_changed", text, caution=True))
    then, now = recorded.get("versions", {}), versions()
    if other := [
        f"{name} {then[name]} (now {now[name]})" for name in now if then.get(name, now[name]) != now[name]
    ]:
        text = f"This study was first run with {listed(other)}, so the results may differ slightly."
        notes.append(Note("versions_changed", text))
    return notes


def _parsed(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. Give a results folder's study.toml."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a study file in TOML: {error}.") from None


def _is_unchanged(data: str, recorded: Mapping[str, Any]) -> bool:
    try:
        return file_sha256(Path(data)) == recorded.get("data_sha256")
    except (OSError, ValueError):
        return False


def _found(stored: str, first_place: object) -> str:
    """The data beside the results; or, where the results were moved alone, where it first was."""
    stayed = isinstance(first_place, str) and Path(first_place).name == Path(stored).name
    moved_alone = stayed and not Path(stored).exists() and Path(str(first_place)).exists()
    return str(first_place) if moved_alone else stored


def _relative(path: str, folder: Path) -> str:
    target = Path(path).parent.resolve() / Path(path).name
    same_drive = target.anchor == folder.resolve().anchor
    return Path(os.path.relpath(target, folder.resolve()) if same_drive else target).as_posix()


def _name(model: Any) -> str:
    if isinstance(model, tuple):
        return str(model[0])
    return model if isinstance(model, str) else type(model).__name__


def _given(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if value is not None}
