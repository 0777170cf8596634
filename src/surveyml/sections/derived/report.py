"""What a report says of derived variables and scales."""

import itertools

from surveyml.errors import listed
from surveyml.render.blocks import Block, Cell, Chapter, Row, Table, under
from surveyml.render.numbers import bounded, count, significant
from surveyml.sections.derived import TABLES
from surveyml.sections.records import Record, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section


def definitions(result: Result) -> dict[str, str]:
    """Each derived variable's expression, with what it learned from the data."""
    found = {}
    for name, own in itertools.groupby(records(result, "derived"), lambda row: row["variable"]):
        rows = list(own)
        learned = [_learned(row) for row in rows if row.get("of")]
        found[name] = rows[0]["expression"] + (f", where {listed(learned)}" if learned else "")
    return found


def derived_sentences(result: Result) -> list[str]:
    """For a paper's method. A variable that is named by its expression needs a word only if it learned."""
    alphas = {row["scale"]: row["alpha"] for row in records(result, "scale_items")}
    sentences, derived = [], records(result, "derived")
    made = {row["variable"]: row["expression"] for row in derived if row["variable"] not in alphas}
    if named := [f"{_named(result, name)} = {text}" for name, text in made.items() if name != text]:
        sentences.append(f"We derived {'; '.join(named)}.")
    if learned := list(dict.fromkeys(_learned(row) for row in derived if row.get("of"))):
        rows = ", in the training rows alone" if result.study.holdout or result.study.split else ""
        sentences.append(f"For centring, {listed(learned, most=20)}{rows}.")
    return sentences + [_scale_sentence(result, name, alpha) for name, alpha in alphas.items()]


def definitions_chapter(result: Result) -> Chapter:
    rows = [Row([name, text]) for name, text in definitions(result).items() if name != text]
    table = Table("derived", "How each derived variable was made", ["Variable", "Made as"], rows)
    return Chapter("Derived variables", [table] if rows else [], listed(list(definitions(result)), most=4))


def scales_chapter(result: Result) -> Chapter:
    tables, gists = [], []
    scales = itertools.groupby(records(result, "scale_items"), lambda row: row["scale"])
    for number, (name, own) in enumerate(scales, 1):
        items = list(own)
        rows = list(map(_item_row, items))
        alpha = items[0]["alpha"]
        note = f"Cronbach's alpha = {bounded(alpha)}, on the {count(items[0]['rows'])} complete rows."
        if alpha is None:
            note = "There is no alpha: too few rows answer every item, or an item does not vary among them."
        columns = ["Item", "Label", "Reversed as", "Item-rest r", "Alpha if dropped"]
        tables.append(Table(f"scale_{number}", f"The scale {name}", columns, rows, note))
        gists.append(name if alpha is None else f"{name}: alpha {bounded(alpha, 2)}")
    return Chapter("Scales", tables, listed(gists))


def _named(result: Result, name: str) -> str:
    """With the label that the user gave it, by which the rest of a paper calls it."""
    return f"{result.study.label[name]} ({name})" if name in result.study.label else name


def _learned(row: Record) -> str:
    spread = "" if row["sd"] == 1 else f" and SD {significant(row['sd'], 4)}"
    return f"{row['of']} has mean {significant(row['mean'], 4)}{spread}"


def _scale_sentence(result: Result, name: str, alpha: float | None) -> str:
    items = records(result, "scale_items", scale=name)
    made = next(iter(records(result, "derived", variable=name)), {})
    turned = [row["item"] for row in items if row["reversed"]]
    details = [f"{listed(turned)} reversed"] if turned else []
    details += [] if alpha is None else [f"α = {bounded(alpha, 2)}"]
    needed = made.get("min_answered") or len(items)
    rows = "every item" if needed == len(items) else f"at least {needed:.0f} of them"
    aside = f" ({'; '.join(details)})" if details else ""
    names = listed([row["item"] for row in items], most=12)
    stretched = ", stretched to one range" if made.get("rescaled") else ""
    score = f"{'sum' if made.get('summed') else 'mean'} of {names}{stretched}{aside}"
    if name in result.study.derive or name in result.study.scale:
        return f"{_named(result, name)} is the {score}, for those who answered {rows}."
    return f"The {score} was taken for those who answered {rows}."


def _item_row(item: Record) -> Row:
    reversal = f"{item['pivot']:g} − answer" if item["reversed"] else ""
    figures = bounded(item["item_rest"], 2), bounded(item["alpha_without"], 2)
    return Row([item["item"], item["label"] or "", reversal, *figures])


def _old_against_new(result: Result) -> list[Block]:
    rows, defined = [], definitions(result)
    for name, own in itertools.groupby(records(result, "derived_values"), lambda row: row["variable"]):
        lines: list[list[Cell]] = [
            [value_text(row, "old") if row["source"] else "", value_text(row, "new"), count(row["rows"])]
            for row in own
        ]
        rows += under(name if defined[name] == name else f"{name} = {defined[name]}", lines)
    table = Table("derived_values", "Derived variables: old against new values", ["Old", "New", "Rows"], rows)
    return [table, *scales_chapter(result).blocks] if rows else []


def value_text(row: Record, side: str) -> str:
    """The "old" or "new" side of a row of `derived_values`, as a table shows it."""
    label, low, high = row[side], row[f"{side}_low"], row[f"{side}_high"]
    if low is None:
        return label or "missing"
    numbers = " to ".join(dict.fromkeys(f"{end:.{4 if abs(end) < 1000 else 9}g}" for end in (low, high)))
    return numbers if label in (None, numbers) else f"{numbers} {label}" if side == "old" else label


DERIVED = Section[object](TABLES, lead=_old_against_new)
"""For `inspect`. An analysis reports its derived variables with its sample."""
