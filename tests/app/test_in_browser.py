"""The app as its user meets it, in Chromium and in Firefox."""

import json
import runpy
import shlex
import shutil
import signal
import stat

import docx
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import surveyml
from surveyml.cli import main
from tests.app.driving import running_app
from tests.without_charts import without_charts  # noqa: F401

expect = pytest.importorskip("playwright.sync_api").expect

PREDICTORS = ["age", "trust", "region"]
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def choose(tab, analysis, outcome, *predictors):
    tab.go_to(analysis.title())
    tab.point(f"{analysis}-outcome", outcome)
    tab.point(f"{analysis}-predictors", *predictors)


def ranked_terms(tab):
    return tab["#ranking tbody td:nth-child(3)"]


def as_listed(result):
    return [", ".join(terms) or "(intercept only)" for terms in result.tables["subsets"]["terms"]]


def untimed(folder):
    saved = json.loads((folder / "results.json").read_text())
    return saved["summary"], {name: rows for name, rows in saved["tables"].items() if name != "timing"}


def as_typed(tab, tmp_path, name):
    """Run the command that the screen gives, and require the very numbers that the screen downloads."""
    tab.show("Reproduce")
    command = tab["#reproduce code"].first.inner_text()
    assert main([*shlex.split(command)[1:], "--out", name]) == 0
    tab.show("Download")
    shutil.unpack_archive(tab.download("Results folder", tmp_path), f"{name}-clicked")
    assert untimed(tmp_path / f"{name}-clicked") == untimed(tmp_path / name)
    return command, surveyml.load(name)


def test_a_paper_is_made_with_the_mouse_alone_and_outlives_a_reload_at_each_stage(tab, survey, tmp_path):
    tab.upload(survey)
    tab.unfold("Survey design")
    tab.point("data-cluster", "school")
    tab.click(tab["#variables .name"].get_by_text("region"))
    tab.press("Recode…")
    tab["#maker .margin select"].nth(1).select_option("1")
    tab.reload()
    expect(tab["#preview tr"].filter(has_text="South").last).to_contain_text("North or South")
    tab.press("Save the variable")

    choose(tab, "compare", "voted", "age")
    tab.point("compare-block2", "trust", "region_recoded")
    tab.choose("compare-block3-term", "trust:region_recoded")
    tab.challengers("elastic_net")
    tab.unfold("Explanation")
    tab.choose("compare-importance", "none")
    tab.reload()
    expect(tab.held("compare-block3")).to_have_text(["trust:region_recoded"])
    tab.press("Compare")
    tab.reload()
    expect(tab[".heading h1"]).to_be_visible()
    tab.go_to("Data")
    tab.page.go_back()
    command, typed = as_typed(tab, tmp_path, "paper")
    assert "--block age --block trust region_recoded --block trust:region_recoded" in command
    assert "--cluster school" in command and {"descriptives", "blocks", "slopes"} <= typed.tables.keys()
    tab.show("Reproduce")
    (tmp_path / "script.py").write_text(tab["#reproduce code"].last.inner_text())
    assert runpy.run_path("script.py")["result"].summary["gain"] == typed.summary["gain"]

    tab.show("Download")
    downloads = []
    tab.page.on("download", lambda download: downloads.append(download))
    with tab.page.expect_download(lambda _: len(downloads) == 2):
        for title in ("Word tables", "Excel tables"):
            tab.page.get_by_role("button", name=title).click()
    for download in downloads:
        download.save_as(download.suggested_filename)
    paper = docx.Document("report.docx")
    assert (tmp_path / "report.xlsx").exists() and len(paper.tables) > 3 and len(paper.inline_shapes)

    tab.show("Threshold")
    cells = typed.tables["thresholds"].query("model == 'regression' and threshold >= 0.25").iloc[0]
    tab[".slider input"].fill(f"{100 * cells.threshold:.0f}")
    tab.reload()
    expect(tab["#threshold .sm-indented"].nth(1).locator("td")).to_have_text(
        ["Actually Yes", f"{cells.false_negative:.0f}", f"{cells.true_positive:.0f}"]
    )

    tab.go_to("Predict")
    tab.upload(survey, "#upload-rows")
    tab.press("Predict")
    predictions = pd.read_csv(tab.download("Download the file", tmp_path))["prediction"]
    np.testing.assert_allclose(predictions, typed.predict(survey)["prediction"])


def test_table_1_weights_and_imputations_are_those_of_the_command_line(tab, people, tmp_path):
    people.loc[::9, "trust"] = np.nan
    people.drop(columns=["school", "area", "wt"]).to_csv(file := tmp_path / "gaps.csv", index=False)
    tab.upload(file)

    def same_file(name):
        (clicked := tmp_path / "clicked").mkdir(exist_ok=True)
        written = tab.download("Download the file", clicked)
        as_typed(tab, tmp_path, name)
        assert written.read_bytes() == (tmp_path / written.name).read_bytes()

    tab.go_to("Impute")
    tab.point("impute-columns", "trust")
    tab.press("Fill the gaps")
    same_file("imputed")

    tab.go_to("Nonresponse")
    tab.point("propensity-outcome", "voted")
    tab.point("propensity-predictors", "age", "region")
    tab.challengers("regression", form="propensity")
    tab.press("Make the weights")
    same_file("adjusted")

    tab.go_to("Rake")
    tab.point("rake-margins", "region")
    for level, share in {"North": "50", "South": "30", "West": "20"}.items():
        tab.write(f"rake-target-region-{level}", share)
    tab.press("Rake")
    same_file("raked")
    tab.press("Go on with it")

    tab.go_to("Table 1")
    tab.point("describe-columns", "age", "region")
    tab.point("describe-by", "voted")
    tab.press("Describe")
    shares = as_typed(tab, tmp_path, "described")[1].tables["descriptives"].query("level == 'North'")["mean"]
    assert shares.iloc[0] == pytest.approx(0.5, abs=0.005)


def test_a_selection_is_reranked_filtered_and_pinned_and_downloaded_as_shown(tab, survey, tmp_path):
    candidates = [*PREDICTORS, "wt", "score"]

    def afresh(terms=candidates, **options):
        options |= {"checks": "none", "unrelated": ["school", "area"]}
        return surveyml.select(survey, "voted", terms, jobs=1, **options)

    tab.upload(survey)
    choose(tab, "select", "voted", *candidates)
    tab.unfold("More about the search")
    tab.choose("select-checks", "none")
    expect(tab["#search-size"]).to_contain_text("32 models of 5 candidates, on 240 rows")
    tab.press("Search")
    expect(ranked_terms(tab)).to_have_text(as_listed(afresh()))
    tab.page.get_by_label("Rank by").select_option("bic")
    expect(ranked_terms(tab)).to_have_text(as_listed(best := afresh(criterion="bic")))
    assert "Adjusted" not in tab["#filters"].inner_text() and "Signs" not in tab["#filters"].inner_text()

    for place in range(5):
        tab.click(tab["button.pin"].nth(place))
    expect(tab["#notice"]).to_contain_text("At most 4 models")
    tab.page.get_by_label("Most terms").press("3")
    tab.page.keyboard.press("Control+Enter")
    tab.reload()
    expect(tab["#pinned thead"].first.locator("th")).to_have_text(["", *(f"Model {x}" for x in "ABCD")])
    expect(tab["#pinned tr"].filter(has_text="BIC")).to_contain_text(
        f"{best.tables['subsets']['bic'][0]:.2f}"
    )
    assert tab["#pinned .sm-scroll"].first.evaluate("table => table.scrollWidth <= table.clientWidth")

    # None of these models was on screen: all of those hold trust.
    tab.page.get_by_label("Must leave out").fill("trust")
    tab.press("Unpin A")
    filtered = afresh([name for name in candidates if name != "trust"], criterion="bic", max_size=3)
    expect(ranked_terms(tab)).to_have_text(as_listed(filtered))
    pair = ", ".join(filtered.tables["best_by_size"].set_index("size")["terms"][2])
    tab.click(tab[f"path.pin[aria-label='{pair}']"].first)
    expect(tab["#pareto text"].get_by_text("A", exact=True).first).to_be_visible()
    expect(tab[f"path.pin[aria-label='{pair}']"].first).to_have_attribute("aria-pressed", "true")
    tab.show("Download")
    report = tab.download("Report", tmp_path).read_text()
    assert (
        "Explored models, unchecked" in report and "Must leave out: trust" in report and "Model D" in report
    )


def test_a_sealed_project_outlives_the_server_and_its_uploads_do_not(open_tab, people, tmp_path):
    people = people.assign(score=people["score"] + 1.5 * people["trust"] ** 2)[["score", *PREDICTORS]]
    people.to_csv(curved := tmp_path / "curved.csv", index=False)
    verdict = surveyml.compare(
        curved, "score", ["age", "trust"], models="regression_plus", holdout=0.3, importance="none", jobs=1
    )
    with running_app(tmp_path) as (process, address):
        tab = open_tab(address)
        tab.upload(curved)
        choose(tab, "compare", "score", "age", "trust")
        tab.challengers("regression_plus")
        tab.unfold("Explanation")
        tab.choose("compare-importance", "none")
        tab.unfold("Evaluation")
        tab.write("compare-holdout", "0.3")
        tab.press("Compare")
        expect(tab[".heading h1"]).to_have_text("The verdict is sealed")
        tab.reload()
        assert "Held-out performance" not in tab.page.content()
        tab.press("Reveal the test results")
        expect(tab["#report"]).to_contain_text(verdict.summary["text"])

        tab["#compare-predictors"].fill("region")
        tab.press("Add to the regression and run again")
        expect(tab.held("compare-predictors")).to_have_text(["age", "trust", "region", "trust^2"])
        expect(tab[".seal"]).to_contain_text("Reveals for this file and outcome: 1.")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert not list((tmp_path / "temporary").iterdir()) and not list(tmp_path.glob("projects/**/curved.csv"))
    assert stat.S_IMODE((tmp_path / "projects" / "curved").stat().st_mode) == 0o700

    with running_app(tmp_path) as (_, address):
        tab = open_tab(address)
        tab.press("curved")
        expect(tab[".heading h1"]).to_have_text("The verdict is sealed")
        tab.upload(curved)
        tab.press("Reveal the test results")
        expect(tab["#report"]).to_contain_text("have been revealed 2 times")
        expect(tab[".stale"]).to_have_count(0)
        tab.point("compare-outcome", "age")
        expect(tab[".stale"]).to_contain_text("Changed since: Outcome.")


def test_a_long_search_outlives_a_dropped_connection_and_can_be_cancelled(tab, tmp_path):
    noise = np.random.default_rng(5).normal(size=(200, 33))
    pd.DataFrame(noise).add_prefix("x").to_csv(wide := tmp_path / "wide.csv", index=False)
    tab.upload(wide)
    tab.go_to("Select")
    tab.unfold("More about the search")
    tab.choose("select-search", "all")
    tab.write("select-time_limit", "3600")
    tab.point("select-outcome", "x0")
    tab.press("Search")
    tab.reload()
    expect(tab["#status"]).to_contain_text("4,294,967,296 models")
    tab.page.evaluate("window.online = window.fetch; window.fetch = async () => { throw new TypeError() }; 0")
    tab.page.get_by_role("button", name="Cancel").click()
    expect(tab["#lost"]).to_be_visible()
    tab.page.evaluate("window.fetch = window.online; 0")
    expect(tab["#status"]).to_have_text("Cancelled. Your choices are kept.")
    expect(tab["#select-outcome"]).to_have_value("x0")


def test_the_data_screen_forgives_slips_and_finds_variables_by_their_sense(tab, people, tmp_path):
    frame = people[["score", "region"]].assign(years=people["age"], stflife=people["trust"])
    frame["health"] = np.where(frame.index % 50, frame.index % 5 + 1, 9)
    frame["sleep"] = np.where(frame.index % 40, frame.index % 4 + 1, 8)
    labels = {"years": "Âge", "stflife": "How satisfied with life as a whole", "score": MARKUP}
    pyreadstat.write_sav(frame, file := tmp_path / "<b>coded.sav", column_labels=labels)
    tab.upload(file)
    expect(tab[".card h2"]).to_have_text(MARKUP)
    for typed, found in (("life satisfaction", "stflife"), ("age", "years")):
        tab["#search"].fill(typed)
        expect(tab["#variables .name"]).to_have_text([found])

    tab.unfold("Subpopulation")
    tab.write("data-where", "helth >= 4")
    expect(tab["#data-where-problem"]).to_contain_text("Did you mean 'health'?")
    tab.write("data-where", "health >= 4")
    expect(tab["#asking summary"]).to_contain_text("2 open questionsThe subpopulation")
    first = tab["#asking button"].first.bounding_box()
    for _ in range(2):
        tab.page.mouse.click(first["x"] + 5, first["y"] + 5)
        tab.page.wait_for_timeout(400)
    tab.page.mouse.move(0, 0)
    expect(tab["#asking summary"]).to_contain_text("1 open question")
    expect(tab["#overview h1"]).to_contain_text(f"{frame['health'].between(4, 5).sum()} in the subpopulation")
    tab.press("Undo")
    expect(tab["#asking summary"]).to_contain_text("2 open questions")

    (empty := tmp_path / "empty.csv").touch()
    tab.upload(empty)
    expect(tab["#notice"]).to_be_in_viewport()
    expect(tab["#file-name"]).to_have_text(file.name)
    expect(tab["body img, body b"]).to_have_count(0)
    tab.page.set_viewport_size({"width": 390, "height": 800})
    for screen in ("Compare", "Project", "Data"):
        tab.go_to(screen)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390
