"""The `models/` folder: a JSON file and an `.npz` for each model, and an index that says how data is read."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from surveyml.files.cells import Cells
from surveyml.models.unsaved import Unsaved
from surveyml.render import file_stems
from surveyml.sample.new_rows import NewRows
from surveyml.sample.sample import Rows, Sample
from surveyml.sections.result import Result
from surveyml.storage import codec
from surveyml.storage.stored import FORMAT, damaged, read_bytes, read_json, sound
from surveyml.study import Study
from surveyml.validation.pipeline import Pipeline

_INDEX = "index"


def model_files(result: Result) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file. Of the sample, only how its variables were read is kept."""
    if not result.models or (sample := result.sample) is None:
        return
    stems = dict(zip(result.models, file_stems([_INDEX, *result.models])[1:], strict=True))
    not_saved = []
    for name, pipeline in result.models.items():
        try:
            yield from _files(stems[name], pipeline)
        except codec.NotARecord:
            pipeline = replace(pipeline, model=replace(pipeline.model, form=Unsaved(name)))
            yield from _files(stems[name], pipeline)
        not_saved += [name] * isinstance(pipeline.model.form, Unsaved)
    variables = {name: replace(each, notes=(), questions=()) for name, each in sample.variables.items()}
    index = (stems, sample.schema, variables, sample.scales)
    yield from _files(_INDEX, index, models=list(stems), not_saved=not_saved)


def load_models(folder: Path, study: Study) -> tuple[Mapping[str, Pipeline], Sample]:
    """The models, and a sample with no rows that says how their variables are read."""
    index = _Stored.read(folder, _INDEX)
    with sound(index.path):
        stems, schema, variables, scales = index.value()
        if list(stems.values()) != file_stems([_INDEX, *stems])[1:]:
            raise ValueError("it names files that surveyml does not write")
        none = np.empty(0, dtype=np.int64)
        rows = Rows.plain(np.empty((1, len(schema.predictors))), np.empty(1)).take(none)
        sample = Sample(study, schema, rows, none, variables=variables, scales=scales)
    return _Models({name: _Stored.read(folder, stem) for name, stem in stems.items()}, sample), sample


def _files(stem: str, value: Any, **remarks: Any) -> list[tuple[str, bytes]]:
    tree, packed = codec.encode(value)
    content = {"format": FORMAT, **remarks, "sha256": _checksum(tree, packed), "content": tree}
    return [(f"{stem}.json", json.dumps(content, allow_nan=False).encode()), (f"{stem}.npz", packed)]


def _checksum(tree: Any, packed: bytes) -> str:
    """Over the parsed JSON, so that changed line endings do not count as damage."""
    return hashlib.sha256(json.dumps(tree).encode() + packed).hexdigest()


@dataclass(frozen=True)
class _Stored:
    path: Path
    tree: Any
    packed: bytes

    @classmethod
    def read(cls, folder: Path, stem: str) -> "_Stored":
        content = read_json(path := folder / f"{stem}.json")
        stored = cls(path, content.get("content"), read_bytes(folder / f"{stem}.npz"))
        if content.get("sha256") != _checksum(stored.tree, stored.packed):
            raise damaged(folder, f"{stem}.json or {stem}.npz has changed since it was saved")
        return stored

    def value(self) -> Any:
        return codec.decode(self.tree, self.packed)


def _try_out(pipeline: Pipeline, sample: Sample) -> None:
    """Read and predict one row, so that a model whose parts do not fit fails here."""
    basis, fills = pipeline.model.basis, pipeline.filling is not None
    reader = NewRows.of(sample, basis, basis, fills)
    row = reader.read({name: Cells(np.array([np.nan])) for name in reader.matchers}, 1, None)[0]
    if isinstance(pipeline.model.form, Unsaved):
        return
    chosen = pipeline.predict(row if fills else np.nan_to_num(row)) >= pipeline.threshold
    if chosen.shape != sample.schema.targets(np.zeros(1)).shape:
        raise ValueError("it is not a model of this outcome")


class _Models(Mapping[str, Pipeline]):
    """Models that were read and checked, each unpacked on first use."""

    def __init__(self, stored: Mapping[str, _Stored], sample: Sample) -> None:
        self._stored, self._sample = stored, sample
        self._unpacked: dict[str, Pipeline] = {}

    def __getitem__(self, name: str) -> Pipeline:
        if name not in self._unpacked:
            with sound(self._stored[name].path), np.errstate(all="ignore"):
                _try_out(pipeline := self._stored[name].value(), self._sample)
            self._unpacked[name] = pipeline
        return self._unpacked[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)
