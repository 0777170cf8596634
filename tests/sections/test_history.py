import surveyml
from surveyml.commands import document_of
from surveyml.render.blocks import Caution, Code
from surveyml.sections.history import with_reveals

QUICK = {"importance": "none", "folds": 3, "jobs": 1}


def paper_text(result):
    (chapter,) = (each for each in document_of(result).sections if each.title == "Text for a paper")
    return " ".join(getattr(block, "text", "") for block in chapter.blocks)


def test_the_advice_to_refit_found_terms_marks_them_as_searched(people):
    people["score"] += 1.5 * people["trust"] ** 2
    result = surveyml.compare(people, "score", ["age", "trust"], models="regression_plus", **QUICK)
    commands = [block.text for block in document_of(result).blocks if isinstance(block, Code)]
    assert any(command.endswith('--searched "trust^2"') for command in commands)
    assert "not specified in advance" not in paper_text(result)


def test_searched_terms_and_reveals_outlast_saving_and_a_rerun(people, tmp_path):
    people.to_csv(data := tmp_path / "people.csv", index=False)
    options = {"searched": "trust^2", "holdout": 0.3, "models": "regression", **QUICK}
    first = surveyml.compare(data, "score", ["trust", "trust^2"], **options)
    with_reveals(with_reveals(first, 1), 2).save(tmp_path / "out")
    for result in (surveyml.load(tmp_path / "out"), surveyml.run(tmp_path / "out")):
        assert result.tables["notes"]["code"].tolist().count("holdout_revealed") == 1
        cautions = " ".join(block.text for block in document_of(result).lead if isinstance(block, Caution))
        assert "A search of this file chose trust^2." in cautions
        assert "revealed 2 times" in cautions
        assert "The term trust^2 was not specified in advance" in paper_text(result)
        assert "examined 2 times" in paper_text(result)
