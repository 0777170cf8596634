"""What the search of `regression_plus` found: its terms, its coefficients and the list that refits it."""

from collections.abc import Iterator
from dataclasses import replace

from surveyml.errors import counted, listed
from surveyml.models.regression_plus import NAME
from surveyml.render.blocks import Block, Cell, Chapter, Code, Number, Paragraph, Row, Table, under
from surveyml.render.numbers import bounded, count, percent
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    by_class,
    errors_note,
    fit_statistics,
    inference_cells,
    outcome_note,
    ratio_cells,
    term_rows,
    units_note,
)
from surveyml.sections.found_terms import TABLES
from surveyml.sections.found_terms.compute import findings
from surveyml.sections.found_terms.wording import advised_terms, in_words
from surveyml.sections.records import Record, capitalised, family_of, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.study import as_arguments

_MAX_NAMED = 4
_FOUND_BY_SEARCH = (
    "† Found by search on these same rows. The standard errors do not allow for that, so no p-values or "
    "intervals are given. A variable in an interaction has its main effect where the other is zero or at its "
    "reference."
)


def found_sentences(result: Result) -> list[str]:
    """What the search found, and what that is worth on held-out rows."""
    found, own = records(result, "added_terms", in_model=True), records(result, "gains", model=NAME)[0]
    if not found:
        return ["A search found no curve, recoding or two-way interaction that the regression needs."]
    if not (advised := advised_terms(result)):
        return [
            f"A search found {listed([in_words(row) for row in found], most=_MAX_NAMED)}, but the extended "
            "regression has no clear gain on held-out rows, so no term is advised."
        ]
    if result.summary.get("cause") == "missing_terms":  # The verdict has just named them.
        return [f"With those terms the extended regression gains {bounded(own['gain'])}.", *_recovery(result)]
    gain = f", which raises held-out R² by {bounded(own['gain'])}" if own["gain"] is not None else ""
    return [
        f"A search extended the regression with {listed(advised, most=_MAX_NAMED)}{gain}.",
        *_recovery(result),
    ]


def found_lead(result: Result) -> list[Block]:
    return [Paragraph(" ".join(found_sentences(result)))]


def found_sections(result: Result) -> list[Chapter]:
    terms = records(result, "added_terms")
    if not terms:
        return []
    found = sum(row["in_model"] for row in terms)
    blocks: list[Block] = [_terms_table(result, terms), *_coefficient_tables(result)]
    if advised_terms(result):
        text = (
            "To fit this model as your regression, give these terms in place of your own. The p-values of "
            "that run are valid on new data, not on the rows that chose the terms."
        )
        searched = [*result.study.searched, *(row["term"] for row in terms if row["in_model"])]
        options = {"predictors": result.summary["refit_terms"], "searched": searched}
        blocks += [Paragraph(text), Code(as_arguments(options))]
    gist = counted(found, "term") + " found" if found else "no term found"
    title = "What the regression was missing" if advised_terms(result) else "The search for terms"
    return [Chapter(title, blocks, gist)]


def found_methods(result: Result) -> list[str]:
    search = records(result, "term_search")[0]
    tests = "design-based" if result.summary["design"] else "robust"
    sentences = [
        "The extended regression came from a forward search over squares, natural splines, recodings "
        f"to categories and two-way interactions. A term was added if its {tests} score test was significant "
        f"at {bounded(search['level'], 2 if search['level'] >= 0.01 else 6)} divided by the number of "
        f"candidates ({count(search['candidates'])}). The search was repeated within every set of training "
        "rows, so held-out scores allow for it."
    ]
    if search["rows"] < result.summary["training_rows"]:
        sentences.append(
            f"It ran on a random sample of {count(search['rows'])} rows, and the terms that it chose were "
            "then fitted to all the training rows."
        )
    return sentences


def _recovery(result: Result) -> list[str]:
    """The extended regression beside the best other challenger, if that one has a clear gain."""
    if (share := result.summary["recovered"]) is None:
        return []
    other = the_model(result, result.summary["recovered_from"])
    if share >= 1:
        return [f"That is at least as much as the best other challenger, {other}."]
    return [f"That is {percent(max(share, 0))} of the gain of {other}, the best other challenger."]


def _terms_table(result: Result, terms: Records) -> Table:
    summary, search = result.summary, records(result, "term_search")[0]
    crossed = summary["part"] == "cv"
    labelled = any(list(row["labels"]) != list(row["variables"]) for row in terms)

    def cells(row: Record) -> list[Cell]:
        labels = [" × ".join(row["labels"])] if labelled else []
        return [row["term"], *labels, row["kind"], *([_folds(row)] if crossed else []), bounded(row["gain"])]

    found = [Row(cells(row)) for row in terms if row["in_model"]]
    others = under("In some folds only", (cells(row) for row in terms if not row["in_model"]))
    note = f"In the order found, among {counted(search['candidates'], 'candidate')}. "
    columns = ["Term", *(["Variables"] if labelled else []), "Kind"]
    if crossed:
        note += "Each fold searched its own training rows; trust a term that most folds chose. "
        columns.append(f"Folds (of {summary['folds']})")
    note += (
        f"The gain is the rise in {family_of(result).r2_title} on the rows searched, when the term entered."
    )
    if search["rows"] < summary["training_rows"]:
        note += f" The search used a random sample of {count(search['rows'])} rows."
    if len(found) >= search["most"]:
        note += f" It stopped at its limit; --set {NAME}.most_terms=N raises that."
    return Table("added_terms", "Terms found by search", [*columns, "Gain"], found + others, note)


def _folds(row: Record) -> Number:
    chosen, in_any_form = count(row["folds_chosen"]), count(row["folds_in_any_form"])
    return chosen if chosen == in_any_form else replace(chosen, text=f"{chosen} ({in_any_form} in any form)")


def _coefficient_tables(result: Result) -> Iterator[Table]:
    if not (coefficients := records(result, "coefficients", model=NAME)):
        return
    marked = [row | {"label": f"{row['label']} †"} if row["found_by_search"] else row for row in coefficients]
    family, fit = family_of(result), fit_statistics(result, NAME)
    prefix = "robust_" if any(row.get("robust_se") for row in marked) else ""

    def cells(row: Record) -> list[Cell]:
        ratio = ratio_cells(family, row, prefix)[:1] if family.effect and row["role"] != "cut" else []
        return [*inference_cells(row, prefix)[:2], *ratio]

    note = [f"N = {count(fit['rows'])}.", *outcome_note(result, marked[0]), units_note(result)]
    if "penalised" in fit:
        note.append("Because of separation, the estimates are penalised.")
    note += [*errors_note(result, marked, fit, prefix), _FOUND_BY_SEARCH]
    title = f"Extended regression of {result.summary['outcome_label']}, with terms found by search"
    columns = ["", "B", "SE", *([capitalised(family.effect)] if family.effect else [])]
    for number, contrast, rows in by_class(marked):
        key = f"coefficients_{NAME}{number}"
        yield Table(key, title + contrast, columns, term_rows(rows, cells), " ".join(note))


FOUND_TERMS = Section(
    TABLES, findings, found_lead, found_sections, found_methods, found_sentences, needs="term_search"
)
