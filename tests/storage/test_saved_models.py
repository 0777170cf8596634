import json
from dataclasses import replace

import pandas as pd
import pytest

from surveyml import models
from surveyml.commands.predict import predict
from surveyml.errors import InputError
from surveyml.storage.folder import load_result, save_result
from tests.storage.generated import fitted, survey

pytestmark = pytest.mark.usefixtures("plain_report")


@pytest.mark.parametrize("outcome", ["score", "voted", "party"])
@pytest.mark.parametrize("name", models.MODULES)
def test_a_loaded_model_predicts_exactly_as_before(tmp_path, name, outcome):
    if outcome == "party" and not models.learner(name).multiclass:
        pytest.skip("fits at most two classes")
    result, new = fitted(survey(90), outcome, [name]), survey(40, seed=1)
    loaded, before = load_result(save_result(result, tmp_path / "results"), survey(90)), predict(result, new)
    with_rows = load_result(save_result(result, tmp_path / "with rows", save_rows=True))
    assert before["prediction"].notna().all()
    pd.testing.assert_frame_equal(predict(with_rows, new), before, check_exact=True)
    pd.testing.assert_frame_equal(predict(loaded, new), before, rtol=1e-9, atol=1e-12)

    subset = new["region"] == "South"
    new.loc[subset, new.columns[::-1]].to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    pd.testing.assert_frame_equal(
        predict(loaded, tmp_path / "new.tsv"), before[subset].reset_index(drop=True), rtol=1e-9
    )


def test_an_own_estimator_is_reported_as_not_saved(tmp_path):
    result = fitted(survey())
    regression = result.pipelines["regression"]
    own = replace(regression, model=replace(regression.model, form=object()))
    save_result(replace(result, pipelines={"../Mine": own, "regression": regression}), tmp_path)
    assert json.loads((tmp_path / "models/index.json").read_text())["not_saved"] == ["../Mine"]
    with pytest.raises(InputError, match="your own estimator and was not saved"):
        predict(load_result(tmp_path), survey(), "../Mine")
    assert predict(load_result(tmp_path), survey())["prediction"].notna().all()


def test_a_loaded_result_saves_to_the_same_files(tmp_path):
    first = save_result(fitted(survey(), missing="median"), tmp_path / "a")
    second = save_result(load_result(first), tmp_path / "b")
    for file in [first / "results.json", *(first / "models").iterdir()]:
        assert (second / file.relative_to(first)).read_bytes() == file.read_bytes()
