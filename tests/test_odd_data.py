"""Small, odd data sets end in a whole result or a message. SURVEYML_ODD_CASES multiplies their number."""

import io
import re
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import surveyml
from surveyml.commands import document_of
from surveyml.commands.predict import predict_file
from surveyml.errors import InputError
from surveyml.render import terminal
from tests.odd import case, seeds
from tests.without_charts import charts_left_blank

pytestmark = pytest.mark.filterwarnings("error")
SUFFIXES = ("csv", "sav", "dta", "xlsx")
UNREADABLE = re.compile(r"\b(nan|inf)\b|[0-9]{30}|\w+(Error|Warning): ")


def shown(results):
    """The words and figures of the whole report, with every note."""
    document, text = document_of(results), io.StringIO()
    terminal.show_blocks(document.blocks, Console(file=text, width=1000))
    return "\n".join([text.getvalue(), *results.tables["notes"]["text"]])


@pytest.mark.parametrize("seed", seeds(50))
def test_odd_data_gives_a_result_or_a_message(seed, tmp_path):
    command, frame, options = case(seed)
    data, written = tmp_path / "data.csv", tmp_path / f"written.{SUFFIXES[seed % len(SUFFIXES)]}"
    frame.to_csv(data, index=False)
    options |= {"to": written} if command in ("propensity", "impute") else {}
    assert shown(surveyml.inspect(data))
    try:
        results = getattr(surveyml, command)(data if seed % 3 else frame, **options)
    except InputError as error:
        assert not UNREADABLE.search(str(error))
        return
    assert not UNREADABLE.search(shown(results))
    if (scores := results.tables.get("scores")) is not None and "reason" in scores:
        assert (np.isfinite(scores["value"]) | scores["reason"].notna()).all()
    with nullcontext() if seed % 5 == 2 else charts_left_blank():
        folder = results.save(tmp_path / "out", ["docx", "tex", "xlsx"] if seed % 50 == 2 else [])
    loaded = surveyml.load(folder, None if seed % 3 else frame)
    assert not UNREADABLE.search(shown(loaded))
    for name in results.pipelines:
        predicted = loaded.predict(frame, name)
        pd.testing.assert_frame_equal(predicted, results.predict(frame, name))
        assert (predicted["prediction"].isna() == predicted["reason"].notna()).all()
    if results.pipelines:
        assert predict_file(loaded, data, written.with_stem("predicted")).rows <= len(frame)
