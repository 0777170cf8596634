"""What the search of `regression_plus` found: its terms, its coefficients and the list that refits it."""

from collections.abc import Iterator
from dataclasses import replace

from surveyml.errors import counted, listed
from surveyml.models.regression_plus import NAME
from surveyml.render.blocks import Block, Cell, Chapter, Code, Number, Paragraph, Row, Table, under
from surveyml.render.numbers import bounded, count, percent, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.report import by_class, fit_statistics, term_rows
from surveyml.sections.found_terms import TABLES
from surveyml.sections.found_terms.compute import findings
from surveyml.sections.found_terms.wording import advised_terms, in_words
from surveyml.sections.records import Record, family_of, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.study import as_arguments

_MAX_NAMED = 4


def found_sentences(result: Result) -> list[str]:
    """What the search found, and what that is worth on held-out rows."""
    if "refit_terms" not in result.summary:
        return []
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
    return [Paragraph(" ".join(sentences))] if (sentences := found_sentences(result)) else []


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
    return [
        Chapter(
            "What the regression was missing" if advised_terms(result) else "The search for terms",
            blocks,
            gist,
        )
    ]


def found_methods(result: Result) -> list[str]:
    if not (searches := records(result, "term_search")):
        return []
    search = searches[0]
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
        words = [row["term"], *[" × ".join(row["labels"])] * labelled, row["kind"]]
        return [*words, *[_folds(row)] * crossed, bounded(row["gain"])]

    found = [Row(cells(row)) for row in terms if row["in_model"]]
    others = under("In some folds only", (cells(row) for row in terms if not row["in_model"]))
    measure = family_of(result).explained
    note = f"In the order found, among {counted(search['candidates'], 'candidate')}. "
    note += "Each fold searched its own training rows; trust a term that most folds chose. " * crossed
    note += f"The gain is the rise in {measure} on the rows searched, when the term entered."
    if search["rows"] < summary["training_rows"]:
        note += f" The search used a random sample of {count(search['rows'])} rows."
    if len(found) >= search["most"]:
        note += f" It stopped at its limit; --set {NAME}.most_terms=N raises that."
    columns = ["Term", *["Variables"] * labelled, "Kind", *[f"Folds (of {summary['folds']})"] * crossed]
    return Table("added_terms", "Terms found by search", [*columns, "Gain"], found + others, note)


def _folds(row: Record) -> Number:
    chosen, in_any_form = count(row["folds_chosen"]), count(row["folds_in_any_form"])
    return chosen if chosen == in_any_form else replace(chosen, text=f"{chosen} ({in_any_form} in any form)")


def _coefficient_tables(result: Result) -> Iterator[Table]:
    coefficients = [
        row | {"label": row["label"] + " †" * row["found_by_search"]}
        for row in records(result, "coefficients", model=NAME)
    ]
    family = family_of(result)

    def cells(row: Record) -> list[Cell]:
        first: list[Cell] = [significant(row["estimate"]), significant(row.get("robust_se") or row["se"])]
        if not family.effect:
            return first
        return [*first, "" if row["role"] == "cut" else significant(row[family.effect_column])]

    title = f"Extended regression of {result.summary['outcome_label']}, with terms found by search"
    for number, contrast, rows in by_class(coefficients):
        columns, note = ["", "B", "SE", *filter(None, [family.effect.capitalize()])], _note(result, rows[0])
        yield Table(f"coefficients_{NAME}{number}", title + contrast, columns, term_rows(rows, cells), note)


def _note(result: Result, first: Record) -> str:
    summary, family, fit = result.summary, family_of(result), fit_statistics(result, NAME)
    sentences = [
        f"N = {count(fit['rows'])}.",
        summary["event"] is not None and f"The event is “{summary['event']}”.",
        f"B is in {family.scale}." if family.scale else "B is in the variables' own units.",
        "penalised" in fit and "Because of separation, the estimates are penalised.",
        summary["design"] and f"Standard errors are design-based ({summary['design']}).",
        "draws" in fit and "Pooled over imputations of the missing predictors.",
        "plausible_values" in fit and "Pooled over the plausible values.",
        first.get("robust_se") and f"Standard errors are {family.robust}.",
        "† Found by search on these same rows. The standard errors do not allow for that, so no p-values or "
        "intervals are given. A variable in an interaction has its main effect where the other is zero or "
        "at its reference.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


FOUND_TERMS = Section(TABLES, findings, found_lead, found_sections, found_methods, found_sentences)
