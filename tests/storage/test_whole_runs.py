import shutil

import pandas as pd

import surveyml
from surveyml.commands import document_of
from surveyml.sections.withholding import withheld
from tests.storage.generated import OPTIONS, survey
from tests.without_charts import without_charts  # noqa: F401


def test_a_saved_comparison_loads_reruns_elsewhere_and_notices_new_data(tmp_path):
    (project := tmp_path / "project").mkdir()
    survey().to_csv(project / "data.csv", index=False)
    options = {"models": "elastic_net", "folds": 3, "importance": "none", "out": project / "results"}
    first = surveyml.compare(project / "data.csv", "voted", **OPTIONS, **options)
    assert document_of(surveyml.load(project / "results")) == document_of(withheld(first))

    moved = shutil.move(project, tmp_path / "moved")
    again = surveyml.run(moved / "results" / "study.toml")
    assert again.summary == first.summary
    for name in ("scores", "coefficients", "notes"):
        pd.testing.assert_frame_equal(again.tables[name], first.tables[name], check_exact=True)

    survey(seed=2).to_csv(moved / "data.csv", index=False)
    assert "data_changed" in surveyml.run(moved / "results").tables["notes"]["code"].tolist()
