"""The `models/` folder: a JSON file and an `.npz` for each model, and an index that says how data is read.

Without `save_rows`, the parts of a model that hold respondents' rows are left out, and `refitting.py` makes
them again. A model that is made of other models names them.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from surveyml.errors import InputError
from surveyml.files.cells import Cells
from surveyml.models.unsaved import Unsaved
from surveyml.render import file_stems
from surveyml.sample.new_rows import NewRows
from surveyml.sample.sample import Rows, Sample
from surveyml.sections.result import Result
from surveyml.storage import codec
from surveyml.storage.refitting import Refit, Refitter, has_rare_category
from surveyml.storage.stored import FORMAT, damaged, read_bytes, read_json, sound
from surveyml.storage.tags import HOLDING_ROWS, HOLDING_ROWS_IF_RARE
from surveyml.validation.pipeline import Pipeline

_INDEX = "index"


@dataclass(frozen=True)
class LeftOut:
    """Stands in a saved model for a record that holds rows."""

    tag: str


@dataclass(frozen=True)
class OtherModel:
    """Stands in a saved model for another model of the same folder."""

    name: str


@dataclass(frozen=True)
class _Stored:
    """A value as its two files hold it."""

    tree: Any
    packed: bytes
    needs: Mapping[str, Any] = field(default_factory=dict)
    """What makes it whole: other `models`, a `refit`, or the folder that it is `kept_in`."""

    @classmethod
    def read(cls, folder: Path, stem: str) -> Self:
        content = read_json(folder / f"{stem}.json")
        stored = cls(content.get("content"), read_bytes(folder / f"{stem}.npz"), content.get("needs", {}))
        if content.get("sha256") != stored.checksum:
            raise damaged(folder, f"{stem}.json or {stem}.npz has changed since it was saved")
        return stored

    @property
    def checksum(self) -> str:
        """Over the parsed JSON, so that changed line endings do not count as damage."""
        described = [self.tree, self.needs] if self.needs else self.tree
        return hashlib.sha256(json.dumps(described).encode() + self.packed).hexdigest()

    def files(self, stem: str, **remarks: Any) -> Iterator[tuple[str, bytes]]:
        content = {"format": FORMAT, **remarks, "sha256": self.checksum, "needs": self.needs}
        yield f"{stem}.json", json.dumps(content | {"content": self.tree}, allow_nan=False).encode()
        yield f"{stem}.npz", self.packed


def model_files(result: Result, folder: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file, for `folder`. Of the sample, only how it was read is kept."""
    if not result.pipelines or (sample := result.sample) is None:
        return
    models, save_rows = result.pipelines, result.study.save_rows
    if isinstance(models, SavedModels):
        stored = {name: models.stored_again(name, folder, save_rows) for name in models}
    else:
        stored = {name: _stored_model(name, models, None if save_rows else sample) for name in models}
    own = {name for name in stored if "Unsaved" in codec.tags_in(stored[name].tree)}
    not_saved = [name for name in stored if not own.isdisjoint([name, *stored[name].needs.get("models", ())])]
    # The first model is the default, so it must be one that can predict.
    names = sorted(stored, key=not_saved.__contains__)
    stems = dict(zip(names, file_stems([_INDEX, *names])[1:], strict=True))
    for name, stem in stems.items():
        yield from stored[name].files(stem)
    variables = {name: replace(each, notes=(), questions=()) for name, each in sample.variables.items()}
    index = _Stored(*codec.encode((stems, sample.schema, variables, sample.derived)))
    yield from index.files(_INDEX, models=list(stems), not_saved=not_saved)


def _stored_model(name: str, models: Mapping[str, Pipeline], refit_to: Sample | None) -> _Stored:
    """One of the models. Its rows are left out, unless there is no sample that it could be refitted to."""
    pipeline = models[name]
    others = {id(models[other]): other for other in models if models[other] is not pipeline}
    used, left_out = list[str](), list[str]()

    def stand_in(record: Any, tag: str) -> Any:
        if id(record) in others:
            used.append(others[id(record)])
            return OtherModel(used[-1])
        if (
            refit_to
            and tag in HOLDING_ROWS_IF_RARE
            and (tag in HOLDING_ROWS or has_rare_category(pipeline, refit_to))
        ):
            left_out.append(tag)
            return LeftOut(tag)
        return record

    try:
        tree, packed = codec.encode(pipeline, stand_in=stand_in)
    except codec.NotARecord:
        return _Stored(*codec.encode(Pipeline(replace(pipeline.model, form=Unsaved(name)))))
    needs: dict[str, Any] = {"models": used} if used else {}
    if refit_to and left_out:
        needs["refit"] = asdict(Refit.of(pipeline, left_out, refit_to))
    return _Stored(tree, packed, needs)


def load_models(folder: Path, refitter: Refitter) -> tuple[Mapping[str, Pipeline], Sample]:
    """The models, and a sample with no rows that says how their variables are read."""
    index = _Stored.read(folder, _INDEX)
    with sound(folder / f"{_INDEX}.json"):
        stems, schema, variables, derived = codec.decode(index.tree, index.packed)
        if list(stems.values()) != file_stems([_INDEX, *stems])[1:]:
            raise ValueError("it names files that surveyml does not write")
        none = np.empty(0, dtype=np.int64)
        rows = Rows.plain(np.empty((1, len(schema.predictors))), np.empty(1)).take(none)
        sample = Sample(refitter.study, schema, rows, none, variables=variables, derived=derived)
    return SavedModels(folder, stems, sample, refitter), sample


class SavedModels(Mapping[str, Pipeline]):
    """Models that were read and checked. Each is unpacked, and refitted if need be, on first use."""

    def __init__(self, folder: Path, stems: Mapping[str, str], sample: Sample, refitter: Refitter) -> None:
        self._folder, self._stems, self._sample, self._refitter = folder.resolve(), stems, sample, refitter
        self._stored = {name: _Stored.read(folder, stem) for name, stem in stems.items()}
        self._unpacked: dict[str, Pipeline] = {}

    def __getitem__(self, name: str) -> Pipeline:
        if name not in self._unpacked:
            self._unpacked[name] = self._unpack(name)
        return self._unpacked[name]

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def stored_again(self, name: str, folder: Path, save_rows: bool) -> _Stored:
        """A model as it is to be saved in `folder`.

        One that came with its rows cannot be refitted, as an earlier version may have made it. Where rows
        are not to be saved, it stays in its own folder, and any other folder points there.
        """
        stored = self._stored[name]
        if save_rows:
            return _stored_model(name, self, None) if stored.needs.keys() - {"models"} else stored
        if folder.resolve() == self._folder or codec.tags_in(stored.tree).isdisjoint(HOLDING_ROWS):
            return stored
        return _Stored(*codec.encode(None), {"kept_in": [str(self._folder), stored.checksum]})

    def _unpack(self, name: str) -> Pipeline:
        stored, path = self._stored[name], self._folder / f"{self._stems[name]}.json"
        if "kept_in" in stored.needs:
            stored = self._from_other_folder(name, *stored.needs["kept_in"])
        others = {other: self[other] for other in stored.needs.get("models", ())}

        def assemble(refitted: Any) -> Pipeline:
            parts = {tag: iter(codec.records_in(refitted, [tag])) for tag in HOLDING_ROWS_IF_RARE}

            def resolve(record: Any) -> Any:
                if isinstance(record, OtherModel):
                    return others[record.name]
                return next(parts[record.tag]) if isinstance(record, LeftOut) else record

            with sound(path), np.errstate(all="ignore"):
                pipeline: Pipeline = codec.decode(stored.tree, stored.packed, resolve=resolve)
                _try_out(pipeline, self._sample)
            return pipeline

        if "refit" in stored.needs:
            with sound(path):
                saved = codec.decode(stored.tree, stored.packed)
            return self._refitter.refitted(name, Refit(**stored.needs["refit"]), saved, assemble)
        return assemble(None)

    def _from_other_folder(self, name: str, folder: str, checksum: str) -> _Stored:
        file = Path(folder, f"{self._stems[name]}.json")
        if file.is_file() and (stored := _Stored.read(file.parent, file.stem)).checksum == checksum:
            return stored
        raise InputError(
            f"{name} holds respondents' values, so it was not copied from {folder}, and it is no longer "
            "there. Choose another model with --model, or run the analysis again.",
            "model",
        )


def _try_out(pipeline: Pipeline, sample: Sample) -> None:
    """Read and predict one row, so that a model whose parts do not fit fails here."""
    basis, fills = pipeline.model.basis, pipeline.filling is not None
    reader = NewRows.of(sample, basis, basis, fills)
    row = reader.read({name: Cells(np.array([np.nan])) for name in reader.matchers}, 1, None)[0]
    if codec.records_in(pipeline, ["Unsaved"]):
        return
    chosen = pipeline.predict(row if fills else np.nan_to_num(row)) >= pipeline.threshold
    if chosen.shape != sample.schema.targets(np.zeros(1)).shape:
        raise ValueError("it is not a model of this outcome")
