"""The answer in plain words: the choice, whether anything predicts, and whether the choice is stable."""

from collections.abc import Mapping
from typing import Any

from surveyml.errors import listed
from surveyml.sample.sample import Records
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT
from surveyml.sections.subsets.spec import model_count
from surveyml.sections.subsets.suitability import LEVEL
from surveyml.sections.verdict.gains import figure

CRITERIA = {
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "deviance": "deviance",
    "accuracy": "accuracy",
    "adjusted_r2": "adjusted R²",
}

Summary = Mapping[str, Any]


def criterion_title(summary: Summary) -> str:
    title = CRITERIA[summary["criterion"]]
    return f"design-based {title}" if summary["design"] and title == "AIC" else title


def answers(summary: Summary, terms: Records) -> dict[str, str]:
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


def _choice(summary: Summary, terms: Records) -> str:
    kept = [row["term"] for row in terms if row["kept"]]
    added = [row["term"] for row in terms if row["chosen"] and not row["kept"]]
    holds = (
        f"adds {listed(added, most=20) or 'nothing'} to the kept {listed(kept)}"
        if kept
        else f"holds {listed(added, most=20) or 'no predictor'}"
    )
    suitable = " that meets the requirements" * bool(summary["require"])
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


def _predicts(summary: Summary, has_kept: bool) -> str:
    p, test = summary["null_p"], summary["null_test"].replace("_", "-")
    figures = f"{test} test of the whole search, p = {figure(p)}; the threshold is {LEVEL:g}"
    beyond = " beyond the kept terms" * has_kept
    if summary["predicts"]:
        return f"Something predicts{beyond}: the search seldom does this well on noise ({figures})."
    return (
        f"There is no evidence that anything predicts{beyond}: the search often does this well on noise "
        f"({figures})."
    )


def _stable(summary: Summary, terms: Records) -> str:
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


def _held_out(summary: Summary) -> str:
    where = "On the test rows" if summary["part"] == "test" else "With the whole search cross-validated"
    text = (
        f"{where}, R² is {figure(summary['held_out_r2'])}, against {figure(summary['apparent_r2'])} on "
        "the rows that chose the model."
    )
    if summary.get("gain") is None:
        return text
    if max(abs(summary["low"]), abs(summary["high"])) < 1e-9:
        return f"{text} The search left no candidate out, so that is the full model's score too."
    verdict = "worse" if summary["high"] < -1e-9 else "not clearly better or worse"
    verdict = "better" if summary["beats_full"] else verdict
    return (
        f"{text} That is {verdict} than using every candidate (gain {figure(summary['gain'])}, 95% interval "
        f"{figure(summary['low'])} to {figure(summary['high'])})."
    )
