"""The answer in plain words: the choice, whether anything predicts, and whether the choice is stable."""

from surveyml.errors import listed
from surveyml.render.blocks import Block, Paragraph
from surveyml.render.numbers import bounded
from surveyml.sample.sample import Records
from surveyml.sections.records import Record
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT
from surveyml.sections.subsets.ranking.report import criterion_title, ranked_table
from surveyml.sections.subsets.search.requirements import LEVEL
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.subsets.search.spec import model_count


def headline(result: Result) -> str:
    predicts, stable = result.summary["predicts"], result.summary["stable"]
    if predicts is None:
        return "The best model, unchecked" if result.summary["exact"] else "The best model found, unchecked"
    if not predicts:
        return "No evidence that any candidate predicts"
    if stable is None:
        return "Something predicts"
    return f"Something predicts, {'and this choice is' if stable else 'but this choice is not'} stable"


def _answers(summary: Record, terms: Records) -> dict[str, str]:
    """Each question's answer, for those that were asked. `terms` is the table of that name."""
    found = {"choice": _choice(summary, terms)}
    if summary["predicts"] is not None:
        found["predicts"] = _predicts(summary, any(row["kept"] for row in terms))
    if summary["stable"] is not None:
        found["stable"] = _stable(summary, terms)
    if summary.get("held_out_r2") is not None:
        found["held_out"] = _held_out(summary)
    if summary["predicts"] is None:
        found["unchecked"] = (
            "The search was not checked (--checks none), so this choice may be no better than chance."
        )
    return found


def _choice(summary: Record, terms: Records) -> str:
    kept = [row["term"] for row in terms if row["kept"]]
    added = [row["term"] for row in terms if row["chosen"] and not row["kept"]]
    holds = (
        f"adds {listed(added, most=20) or 'nothing'} to the kept {listed(kept)}"
        if kept
        else f"holds {listed(added, most=20) or 'no predictor'}"
    )
    suitable = " that meets the requirements" if summary["require"] else ""
    among = (
        f"Of {model_count(summary['space'])}, the best{'' if summary['exact'] else ' found'} by "
        f"{criterion_title(summary)}{suitable}"
    )
    text = f"{among} {holds}."
    if summary["separated"]:
        text += " It is separated: it predicts some rows perfectly, which flatters its fit."
    if summary["exact"]:
        return text
    if summary["gap"] == 0:
        return f"{text} No model is better, but the rest of the list is not proved."
    room = "" if summary["gap"] is None else f" by up to {summary['gap']:,.2f}"
    return f"{text} That is not proved: a model that the search did not reach could be better{room}."


def _predicts(summary: Record, has_kept: bool) -> str:
    p, test = summary["null_p"], summary["null_test"].replace("_", "-")
    figures = f"{test} test of the whole search, p = {bounded(p)}; the threshold is {LEVEL:g}"
    beyond = " beyond the kept terms" if has_kept else ""
    if summary["predicts"]:
        return f"Something predicts{beyond}: the search seldom does this well on noise ({figures})."
    return (
        f"There is no evidence that anything predicts{beyond}: the search often does this well on noise "
        f"({figures})."
    )


def _stable(summary: Record, terms: Records) -> str:
    samples = f"{summary['bootstraps']} bootstrap samples"
    if summary["stable"]:
        if not any(row["chosen"] and not row["kept"] for row in terms):
            return f"That result is stable: no term is chosen in more than {FIRMLY_OUT:.0%} of {samples}."
        return (
            f"This choice is stable: each of its terms is chosen in at least {FIRMLY_IN:.0%} of {samples}, "
            f"and no other in more than {FIRMLY_OUT:.0%}."
        )

    def named(rows: Records) -> str:
        shares = [f"{row['term']} ({round(100 * row['bootstrap_share'], 1):g}%)" for row in rows]
        return f"{listed(shares)} {'is' if len(rows) == 1 else 'are'}"

    shaky = [row for row in terms if row["chosen"] and row["bootstrap_share"] < FIRMLY_IN]
    rivals = [row for row in terms if not row["chosen"] and row["bootstrap_share"] > FIRMLY_OUT]
    reasons = [f"{named(shaky)} chosen in under {FIRMLY_IN:.0%}"] if shaky else []
    reasons += [f"the omitted {named(rivals)} chosen in over {FIRMLY_OUT:.0%}"] if rivals else []
    text = f"This particular choice is not stable: of {samples}, {', and '.join(reasons)}."
    firm = [row["term"] for row in terms if row["chosen"] and not row["kept"] and row not in shaky]
    return f"{text} The choice of {listed(firm, most=20)} is stable." if firm else text


def _held_out(summary: Record) -> str:
    where = "On the test rows" if summary["part"] == "test" else "With the whole search cross-validated"
    text = (
        f"{where}, R² is {bounded(summary['held_out_r2'])}, against {bounded(summary['apparent_r2'])} on "
        "the rows that chose the model."
    )
    if summary.get("gain") is None:
        return text
    if max(abs(summary["low"]), abs(summary["high"])) < 1e-9:
        return f"{text} The search left no candidate out, so that is the full model's score too."
    verdict = "worse" if summary["high"] < -1e-9 else "not clearly better or worse"
    verdict = "better" if summary["beats_full"] else verdict
    return (
        f"{text} That is {verdict} than using every candidate (gain {bounded(summary['gain'])}, 95% interval "
        f"{bounded(summary['low'])} to {bounded(summary['high'])})."
    )


def _findings(run: Selection, found: Findings) -> list[Findings]:
    sentences = _answers({**run.sample.facts, **found.summary}, found.tables["terms"])
    return [Findings({"text": " ".join(sentences.values()), "answers": sentences})]


def _lead(result: Result) -> list[Block]:
    return [*map(Paragraph, result.summary["answers"].values()), ranked_table(result)]


ANSWER = Section(compute=_findings, lead=_lead)
