import pandas as pd
import pytest

import surveyml
from surveyml.commands import document_of

QUICK = {"predictors": ["age", "trust"], "folds": 3, "importance": "none"}


def test_results_from_an_untouched_survey_can_be_rerun(people, tmp_path):
    people.to_csv(path := tmp_path / "people.csv", index=False)
    survey = surveyml.read(path, missing_codes={"age": [18]})
    first = surveyml.compare(survey, "score", models="elastic_net", **QUICK)
    assert surveyml.run(first.save(tmp_path / "out")).summary == first.summary
    survey.data = survey.data.head(100)
    edited = surveyml.compare(survey, "score", models="elastic_net", **QUICK).save(tmp_path / "out")
    with pytest.raises(surveyml.InputError, match="names no data file"):
        surveyml.run(edited)


def test_a_search_that_adds_nothing_leaves_an_empty_table(people, tmp_path):
    results = surveyml.compare(people, "score", models="regression_plus", **QUICK)
    for each in (results, surveyml.load(results.save(tmp_path))):
        pd.testing.assert_frame_equal(
            each.tables["added_terms"], pd.DataFrame(columns=["term", "folds_chosen", "gain"])
        )


def test_the_text_for_a_paper_accounts_for_every_row_and_term(people):
    people = people.assign(score=people.score.mask(people.index < 4), age=people.age.mask(people.index == 9))
    results = surveyml.compare(
        people, "score", ["age", "age^2", "trust"], models=["forest", "regression_plus"], folds=3
    )
    (section,) = (each for each in document_of(results).sections if each.title == "Text for a paper")
    method, found = (block.text for block in section.blocks[:2])
    assert (
        "Of 240 records, 235 were used, leaving out 4 missing the outcome and 1 missing a predictor."
        in method
    )
    assert "linear regression, including age^2." in method
    assert "For the best gain of any challenger" in found
