"""The report of a selection says what was found, and how far it reaches."""

import pytest

import surveyml
from surveyml.commands import document_of
from surveyml.render.blocks import Chart, Table
from tests.sections.subsets.brute import survey


def blocks(result):
    document = document_of(result)
    every = [*document.lead, *(block for section in document.sections for block in section.blocks)]
    return {block.key: block for block in every if isinstance(block, Table | Chart)}


def paper(result):
    (section,) = (each for each in document_of(result).sections if each.title == "Text for a paper")
    return [block.text for block in section.blocks]


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("voted", {}),
        ("score", {"holdout": 0.3, "keep": "age"}),
        ("voted", {"weights": "wt", "cluster": "school"}),
    ],
)
def test_the_report_has_its_parts_and_is_the_same_from_a_saved_folder(people, outcome, options, tmp_path):
    result = surveyml.select(people, outcome, ["age", "trust", "region"], **options)
    found = blocks(result)
    assert {
        "subsets",
        "terms_by_models",
        "pareto",
        "stability",
        "coefficients_selected",
        "held_out",
    } <= found.keys()
    assert "Bonferroni" in found["coefficients_selected"].note
    assert "Corrected p" in found["coefficients_selected"].columns
    assert found["full_model_tests"].columns == ["Term", "p in the full model"]
    assert document_of(result).headline.startswith("Something predicts")
    results = paper(result)[1]
    assert results.startswith("Results. The best model by") and "did better than chance" in results
    assert f"R² was {result.summary['held_out_r2']:.3f}".replace("was 0.", "was .") in results
    loaded = surveyml.load(result.save(tmp_path / "results"))
    assert blocks(loaded) == found
    assert loaded.predict(people).equals(result.predict(people))


def test_the_front_and_the_weights_say_when_they_cover_only_a_shortlist():
    every, bound = (
        blocks(surveyml.select(survey(0), "y", search=how, checks="none")) for how in ("all", "bound")
    )
    assert "covers every model" in every["pareto"].note and "over every model" in every["subsets"].note
    assert "only a shortlist" in bound["pareto"].note and "listed models only" in bound["subsets"].note


def test_a_model_with_no_term_has_a_report():
    result = surveyml.select(survey(0, strength=0), "y", ["a", "c"], criterion="bic", top=1)
    assert blocks(result)["subsets"].rows[0].cells[1] == "(intercept only)"
    assert document_of(result).headline == "No evidence that any candidate predicts"


def test_a_pooled_winner_heads_every_column_and_says_how_it_was_pooled(people):
    people.loc[::6, "trust"] = None
    result = surveyml.select(people, "score", ["age", "trust"], missing="median", draws=5, checks="none")
    table = blocks(result)["coefficients_selected"]
    assert {len(row.cells) for row in table.rows} == {len(table.columns)}
    assert table.columns[-1] == "FMI" and "over 5 imputations" in table.note
    assert "imputed 5 times" in paper(result)[0] and "Wald" not in paper(result)[0]
