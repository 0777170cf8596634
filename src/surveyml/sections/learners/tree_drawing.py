"""A decision tree as a drawing of its main branches and a table of its leaves."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from surveyml.render.blocks import Block, Chart, Paragraph, Row, Table
from surveyml.render.charts.style import INK, MUTED, Spec, frame, wrapped
from surveyml.render.numbers import bounded, count, percent, significant
from surveyml.sample.sample import Records

DRAWN_DEPTH = 4
DRAWN_TIPS = 12
LISTED_LEAVES = 40

_WIDTH, _ROOT_WIDTH, _GAP, _LINE, _LETTERS = 144, 78, 16, 13, 25
Node = Mapping[str, Any]


def tree_blocks(nodes: Records, classes: bool, predicts: str) -> list[Block]:
    """`nodes` are the rows of the table `tree`, and `predicts` says what a node's number is."""
    if len(nodes) == 1:
        return [Paragraph("No split survived pruning, so the tree predicts the same for everyone.")]
    several = len({node["class"] for node in nodes}) > 1

    def prediction(node: Node) -> str:
        number = (bounded(node["prediction"], 2) if classes else significant(node["prediction"])).text
        return f"{wrapped(node['class'], 12, 1)[0]} {number}" if several else number

    branches = _main_branches(nodes)
    note = f"Read from left to right. Each box gives {predicts}, and its share of the sample."
    if 2 * len(branches) + 1 < len(nodes):
        note += " A dotted line leads to further splits."
    drawing = Chart(
        "tree", "The pruned tree", _drawing(nodes, branches, prediction, shaded=not several), note
    )
    return [drawing, _leaves(nodes, classes, several)]


def _main_branches(nodes: Records) -> dict[int, list[int]]:
    """The children of the splits that are drawn: those of the most rows, as far as there is room."""
    children = defaultdict(list)
    for node in nodes[1:]:
        children[node["parent"]].append(node["node"])
    branches, waiting = dict[int, list[int]](), [(0.0, 0)]
    while waiting and len(branches) + 1 < DRAWN_TIPS:
        _, place = heapq.heappop(waiting)
        if children[place] and nodes[place]["depth"] < DRAWN_DEPTH:
            branches[place] = children[place]
            for child in children[place]:
                heapq.heappush(waiting, (-nodes[child]["share"], child))
    return branches


def _words(node: Node) -> list[str]:
    if node["parent"] < 0:
        return ["Everyone"]
    if len(together := _clause(node)) <= _LETTERS:
        return wrapped(together, _LETTERS)
    return [*wrapped(node["label"], _LETTERS, 3), *wrapped(_condition(node), _LETTERS)]


def _condition(node: Node) -> str:
    return str(node["levels"]) if node["relation"] == "in" else f"{node['relation']} {node['cut']:.15g}"


def _clause(node: Node) -> str:
    return f"{node['label']}{':' if node['relation'] == 'in' else ''} {_condition(node)}"


def _drawing(
    nodes: Records, branches: Mapping[int, list[int]], prediction: Callable[[Node], str], shaded: bool
) -> Spec:
    """Boxes placed in pixels: the tips one under another, and each split level with its children."""
    drawn = [0, *(child for children in branches.values() for child in children)]
    step = _LINE * (max(len(_words(nodes[place])) for place in drawn) + 1) + 16
    boxes, links, tips = list[Spec](), list[Spec](), list[int]()

    def put(place: int) -> Spec:
        node, below = nodes[place], [put(child) for child in branches.get(place, ())]
        tips.extend([] if below else [place])
        y = (below[0]["middle"] + below[1]["middle"]) / 2 if below else step * (len(tips) - 0.5)
        right, words = _ROOT_WIDTH + node["depth"] * (_WIDTH + _GAP), _words(node)
        half = _LINE * (len(words) + 1) / 2 + 4
        box = {"x": max(right - _WIDTH, 0), "x2": right, "y": y - half, "y2": y + half, "middle": y}
        box |= {"words": words, "result": f"{prediction(node)}  ·  {percent(node['share'])}"}
        box |= {"value": node["prediction"] if shaded else 0, "end": right + _GAP}
        box |= {"more": not (below or node["leaf"])}
        for child in below:
            bend, level = right + _GAP / 2, child["middle"]
            corners = [(right, y, bend, y), (bend, y, bend, level), (bend, level, child["x"], level)]
            links.extend(dict(zip(("x", "y", "x2", "y2"), each, strict=True)) for each in corners)
        boxes.append(box)
        return box

    put(0)
    return frame(boxes, max(box["x2"] for box in boxes), step * len(tips)) | {"layer": _layers(links)}


def _layers(links: list[Spec]) -> list[Spec]:
    def at(field: str) -> Spec:
        return {"field": field, "type": "quantitative", "scale": None, "axis": None}

    corners = {"x": at("x"), "y": at("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    shade: Spec = {"field": "value", "type": "quantitative", "legend": None}
    shade |= {"scale": {"range": ["#ffffff", "#a9cfea"], "interpolate": "rgb", "zero": False}}
    text = {"type": "text", "align": "left", "dx": 6, "fontSize": 11, "color": INK, "lineHeight": _LINE}
    return [
        {"data": {"values": links}, "mark": {"type": "rule", "color": MUTED}, "encoding": corners},
        {
            "mark": {"type": "rect", "stroke": MUTED, "cornerRadius": 3},
            "encoding": corners | {"fill": shade},
        },
        {
            "transform": [{"filter": "datum.more"}],
            "mark": {"type": "rule", "color": INK, "strokeWidth": 2, "strokeDash": [2, 3]},
            "encoding": {"x": at("x2"), "x2": {"field": "end"}, "y": at("middle")},
        },
        {
            "mark": text | {"baseline": "top", "dy": 5},
            "encoding": {"x": at("x"), "y": at("y"), "text": {"field": "words"}},
        },
        {
            "mark": text | {"baseline": "bottom", "dy": -4, "fontWeight": "bold"},
            "encoding": {"x": at("x"), "y": at("y2"), "text": {"field": "result"}},
        },
    ]


def _leaves(nodes: Records, classes: bool, several: bool) -> Table:
    leaves = [node for node in nodes if node["leaf"]]
    largest = heapq.nlargest(LISTED_LEAVES, leaves, key=lambda node: node["share"])
    rows, style = [], bounded if classes else significant
    for leaf in sorted(largest, key=lambda node: (node["class"], -node["prediction"])):
        size = count(leaf["rows"]), percent(leaf["share"], 1)
        likeliest = [leaf["class"]] if several else []
        rows.append(Row([_path(nodes, leaf), *size, *likeliest, style(leaf["prediction"], 3)]))
    columns = ["Who", "Rows", "Share", *(["Likeliest class"] if several else [])]
    columns.append("Probability" if classes else "Mean")
    note = "Trees are unstable: another sample may split on other variables and predict as well."
    if len(rows) < len(leaves):
        note = f"The {len(rows)} largest of {count(len(leaves))} leaves. {note}"
    return Table("tree_leaves", "The tree's leaves", columns, rows, note)


def _path(nodes: Records, node: Node) -> str:
    """The conditions from the root down, with only the narrowest on each variable."""
    steps = []
    while node["parent"] >= 0:
        steps.append(node)
        node = nodes[node["parent"]]
    narrowest: dict[str, dict[bool, Node]] = defaultdict(dict)
    for step in reversed(steps):
        narrowest[step["variable"]][step["relation"] == "≤"] = step
    return "; ".join(
        _between(own[False], own[True]) if len(own) > 1 else _clause(*own.values())
        for own in narrowest.values()
    )


def _between(lower: Node, upper: Node) -> str:
    if lower["relation"] == ">":
        return f"{_clause(lower)} and {_condition(upper)}"
    low, high = lower["cut"], upper["cut"]
    return f"{lower['label']} " + (f"= {low:.15g}" if low == high else f"from {low:.15g} to {high:.15g}")
