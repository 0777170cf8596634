"""A document with every kind of block and chart, under awkward labels."""

import numpy as np

from surveyml.render import charts, numbers
from surveyml.render.blocks import Caution, Chapter, Chart, Code, Document, Paragraph, Row, Table
from surveyml.render.charts import Estimate, Point, Tile

LONG = "How satisfied are you with the way that democracy works in your country, all things considered"
MARKUP = "R&D_share <5% {a} #1 $x^2$ ~\\end [bold]<script>alert(1)</script>"
LABELS = [
    LONG,
    MARKUP,
    "Доверие к парламенту",
    "Εμπιστοσύνη",
    "对政府的信任程度",
    "=1+1",
    "bell\x07 \x1b[31mred",
]


def coefficients():
    rows = [Row(["Region (reference: North)"], "heading")]
    for index, label in enumerate(LABELS):
        b = (-12.3456) ** (3 - index * 1.0)
        cells = [numbers.significant(b), numbers.significant(abs(b) / 3), numbers.interval(b - 1, b + 1)]
        cells += [numbers.p_value(0.3**index), numbers.percent(index / 7), numbers.count(1500 * index)]
        rows.append(Row([label, *cells], "indented" if index < 2 else "strong" if index == 3 else "plain"))
    columns = ["Term", "b", "SE", "95% CI", "p", "Share", "n"]
    return Table("coefficients", f"Coefficients for {MARKUP}", columns, rows, "R² ≥ .10; χ² and β are shown.")


def every_chart():
    random = np.random.default_rng(0)
    models, x = ["random forest", "Regression", "对政府的信任程度"], np.linspace(0.05, 1, 12)
    one = [Estimate(label, i / 50, i / 50 - 0.03, i / 50 + 0.02) for i, label in enumerate(LABELS)]
    several = [Estimate(label, random.random(), 0, 1, model) for label in LABELS[:3] for model in models]
    curves = [Point(at, at ** (1 / k), model) for k, model in enumerate(models, 2) for at in x]
    banded = [Point(at, at**2, "", at**2 - 0.1, at**2 + 0.1, at == 1) for at in x]
    cloud = [Point(a, a + b) for a, b in random.normal(size=(400, 2))]
    tiles = [Tile(f"{2**c}", row, c + len(row), f"{c}", c == 2) for c in range(6) for row in LABELS[:4]]
    small = [(label, charts.lines(curves, label, "Predicted")) for label in LABELS[:3]]
    small.append(("Factor", charts.intervals(several, "Predicted")))
    specs = {
        "intervals": charts.intervals(one, "Gain in R²", references={0: "no gain", 0.01: "margin"}),
        "series": charts.intervals(several, MARKUP),
        "bars": charts.bars(one, "Share", percent=True),
        "roc": charts.lines(curves, "1 − specificity", "Sensitivity", diagonal=True, x_range=(0, 1)),
        "band": charts.lines(banded, "C", LONG, dots=True, log_x=True, y_references={0.5: "half"}),
        "scatter": charts.scatter(cloud, "Predicted", "Observed", diagonal=True),
        "heat": charts.heat_grid(tiles, "C", "Row", "Held-out error"),
        "panels": charts.panels(small),
    }
    return [Chart(key, f"A chart: {key}", spec, "A note under it.") for key, spec in specs.items()]


def document():
    first, *others = every_chart()
    lead = [Paragraph(f"The forest predicts {MARKUP} better."), Caution("Few events."), first, coefficients()]
    words = Table("words", "Labels", ["Name", "Label"], [Row([f"v{i}", t]) for i, t in enumerate(LABELS)])
    sections = [
        Chapter("Charts", others, "seven of them", folded=False),
        Chapter(MARKUP, [words, Code("surveyml compare 'a b.csv' -y x_1 --models forest")], LONG),
    ]
    return Document(
        "Comparing models", "survey.sav · 1,200 rows", "Machine learning predicts better", lead, sections
    )
