"""The weights as a table with a row for every row of the input, and that table as a file."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from surveyml.arrays import Floats
from surveyml.codebook.ids import as_numbers, harmless, id_columns, output_beside_ids
from surveyml.codebook.reading import Source
from surveyml.files.writing import Labels, OutputKind, write_table
from surveyml.sample.losses import Losses
from surveyml.sample.sample import Sample
from surveyml.stats.weighting import Adjustment

LABELS = {
    "row": "Row of the input file",
    "responded": "Responded (1) or not (0)",
    "propensity": "Estimated probability of responding",
    "propensity_class": "Propensity class, from the lowest",
    "base_weight": "Weight before the adjustment",
    "adjustment": "Nonresponse adjustment",
    "weight": "Weight adjusted for nonresponse",
    "reason": "Why the weight is zero or empty",
}


def weights_kind(ids: Collection[str]) -> OutputKind:
    return output_beside_ids("weights", LABELS.keys() - {"propensity_class"}, "propensity_class", ids)


def weights_table(
    sample: Sample, losses: Losses, base: Floats, propensities: Floats, adjustment: Adjustment
) -> pd.DataFrame:
    """`base` has the unscaled base weight of each row of the file."""
    used = {
        "responded": sample.rows.outcome,
        "propensity": propensities,
        **({} if adjustment.classes is None else {"propensity_class": adjustment.classes + 1.0}),
        "base_weight": base[sample.positions],
        "adjustment": adjustment.factors,
        "weight": adjustment.factors * base[sample.positions],
    }
    table = pd.DataFrame(used, index=sample.positions).reindex(range(len(base)))
    table.insert(0, "row", np.arange(len(base)) + 1)
    causes = {f"{reason} ({name})" if name else reason: rows for (reason, name), rows in losses.steps.items()}
    if losses.dropping:
        causes |= {f"missing a predictor ({name})": rows for name, rows in losses.gaps.items()}
    causes["nonrespondent"] = table["responded"].to_numpy() == 0
    reasons = np.full(len(table), None)
    for reason, rows in reversed(causes.items()):
        reasons[rows] = reason
    return table.assign(reason=pd.array(reasons, "str"))


def read_ids(source: Source, sample: Sample) -> dict[str, pd.Series]:
    """The file's ids as it spells them, under names that the weights do not use."""
    names = id_columns(source, sample.study.ids, sample.tables["variables"])
    cells = source.raw(names) if names else {}
    return {
        f"{name}_id" if name.casefold() in LABELS else name: pd.Series(cells[name].values) for name in names
    }


def with_ids(table: pd.DataFrame, ids: Mapping[str, pd.Series], *, as_text: bool = False) -> pd.DataFrame:
    shown = {name: (harmless if as_text else as_numbers)(column) for name, column in ids.items()}
    return table.assign(**shown)[["row", *ids, *table.columns[1:]]]


def write_weights(table: pd.DataFrame, ids: Mapping[str, pd.Series], target: Path) -> None:
    table = with_ids(table, ids, as_text=target.suffix.lower() in (".csv", ".tsv"))
    labels = Labels({name: label for name, label in LABELS.items() if name in table})
    write_table(table, target, labels, verbatim=list(ids))
