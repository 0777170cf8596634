"""Methods and results paragraphs on a selection, written from what was run."""

from collections.abc import Iterator

from surveyml.errors import counted, listed
from surveyml.render.blocks import Chapter
from surveyml.render.citations import paper_section
from surveyml.render.numbers import bounded, gain_cells, p_phrase, percent
from surveyml.sections.records import is_numeric, records
from surveyml.sections.result import Result
from surveyml.sections.sample.paper import sample_sentences, software_sentence
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT
from surveyml.sections.subsets.spec import model_count
from surveyml.sections.subsets.wording import criterion_title


def methods_section(result: Result) -> Chapter:
    sentences = [*sample_sentences(result), *_search(result), *_checks(result), software_sentence(result)]
    return paper_section(sentences, list(_results(result)))


def _search(result: Result) -> list[str]:
    summary, study = result.summary, result.study
    kind = "linear" if is_numeric(result) else "logistic"
    source = " (Lumley & Scott, 2015)" * bool(summary["design"] and summary["criterion"] == "aic")
    how = "fitting every model" if summary["complete"] else "exact branch and bound"
    how = how if summary["exact"] else "a search that was stopped before it had proved its result"
    sentences = [
        f"We ranked {model_count(summary['space'])}, {kind} regressions on subsets of "
        f"{counted(summary['candidates'], 'candidate term')}, by {criterion_title(summary)}{source}, "
        f"through {how}.",
        "Factors entered whole, and an interaction or power only with its lower-order terms.",
    ]
    if kept := [row["label"] for row in records(result, "terms", kept=True)]:
        sentences.append(f"Every model held {listed(kept, most=20)}.")
    if study.max_size:
        sentences.append(f"At most {counted(study.max_size, 'term')} could be added.")
    if study.require:
        sentences.append(f"Models had to pass the flags {listed(study.require)}.")
    return [*sentences, "The reported p-values are those of the full model, with a Bonferroni correction."]


def _checks(result: Result) -> list[str]:
    summary, sentences = result.summary, []
    if summary["predicts"] is not None:
        resamples = (
            "permutations of the outcome"
            if summary["null_test"] == "permutation"
            else "random sign flips of the scores, by cluster where there were clusters"
        )
        sentences.append(
            "Whether anything predicts was tested by repeating the search, on score statistics, over "
            f"{summary['null_resamples']} {resamples}."
        )
    if summary["stable"] is not None:
        sentences.append(
            f"Stability was judged by repeating it on {summary['bootstraps']} bootstrap samples."
        )
    if summary.get("part") == "cv":
        sentences.append(
            "Its predictive value was estimated by cross-validating the whole search (Varma & Simon, 2006)."
        )
    elif summary.get("part") == "test":
        sentences.append(
            f"The search used {counted(summary['searched_rows'], 'training row')}, and was scored once on "
            "the rest."
        )
    return sentences


def _results(result: Result) -> Iterator[str]:
    summary, terms = result.summary, records(result, "terms", chosen=True)
    held = listed([row["label"] for row in terms], most=30) or "no predictor"
    yield f"The best model{'' if summary['exact'] else ' found'} by {criterion_title(summary)} held {held}."
    if summary["predicts"] is not None:
        did = "did" if summary["predicts"] else "did not do clearly"
        yield f"The search {did} better than chance ({p_phrase(summary['null_p'])})."
    if summary["stable"] is not None:
        shares = [row["bootstrap_share"] for row in terms if not row["kept"]]
        each = f", and each of its terms in at least {percent(min(shares), 1)}" if shares else ""
        yield (
            f"This model was chosen in {percent(summary['same_model_share'], 1)} of the bootstrap samples"
            f"{each}. The choice was {'stable' if summary['stable'] else 'not stable'}, by the rule that "
            f"each chosen term recurs in at least {FIRMLY_IN:.0%} and no other in over {FIRMLY_OUT:.0%}."
        )
    if "part" in summary:
        yield (
            f"{'Test-set' if summary['part'] == 'test' else 'Cross-validated'} R² was "
            f"{bounded(summary['held_out_r2'])}, against {bounded(summary['apparent_r2'])} on the rows that "
            "chose the model."
        )
    if summary.get("gain") is not None:
        gain, ends = gain_cells(summary["gain"], summary["low"], summary["high"])
        yield f"Its difference from that of the full model was {gain}, 95% interval {ends}."
