"""How one variable's answers are spread."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.survey import Survey
from surveyml.codebook.usable import PERSONAL
from surveyml.errors import counted
from surveyml.files.spelling import spelt_number
from surveyml.render import charts
from surveyml.render.blocks import Block, Chart, Paragraph
from surveyml.render.charts.style import ACCENT, THEME, Spec, number_axis
from surveyml.render.numbers import significant

MAX_BARS = 25


def distribution_blocks(survey: Survey, name: str) -> list[Block]:
    """A bar for each answer, or a histogram. Ids and free text get neither."""
    variable, codes = survey.variables[name], survey.codes(name)
    present = codes[np.isfinite(codes)]
    values, counts = np.unique(present, return_counts=True)
    note = f"{counted(len(present), 'answer')} and {len(codes) - len(present):,} missing, unweighted."
    if not len(present) or variable.left_out in PERSONAL:
        return [Paragraph(f"{counted(len(values), 'distinct value')}. {note}")]
    if not variable.levels:
        ends = " to ".join(f"{end:,.6g}" for end in values[[0, -1]])
        note += f" From {ends}, with a median of {significant(np.median(present))}."
        if len(values) > MAX_BARS:
            return [Chart("distribution", "Distribution", _histogram(present), note)]
    labels = {level.code: level.label for level in variable.levels}
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_BARS])
    bars = [charts.Estimate(_answer(values[at], labels, variable.text), counts[at]) for at in shown]
    if len(values) > MAX_BARS:
        note += f" The commonest {MAX_BARS} of {len(values):,} answers are shown."
    return [Chart("distribution", "Distribution", charts.bars(bars, "Rows") | {"width": 300}, note)]


def _answer(code: float, labels: dict[float, str], worded: bool) -> str:
    number = spelt_number(code)
    label = labels.get(code, number)
    return label if worded or label == number else f"{label} ({number})"


def _histogram(values: Floats) -> Spec:
    """Whole numbers get bins of a whole width, so that no bin holds more of them than its neighbour."""
    low, high = values.min(), values.max()
    edges = np.linspace(low, high, MAX_BARS + 1)
    if not (values % 1).any():
        width = np.ceil((high - low + 1) / MAX_BARS)
        edges = low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    counts = np.histogram(values, edges)[0].tolist()
    bins = [{"from": edges[at], "to": edges[at + 1], "rows": rows} for at, rows in enumerate(counts)]
    encoding = {
        "x": number_axis("from", "", 420, nice=False) | {"bin": "binned"},
        "x2": {"field": "to"},
        "y": number_axis("rows", "Rows", 220, zero=True),
    }
    frame = {"config": THEME, "data": {"values": bins}, "width": 420, "height": 220}
    return frame | {"mark": {"type": "bar", "color": ACCENT, "opacity": 0.8}, "encoding": encoding}
