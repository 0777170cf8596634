import numpy as np
import pandas as pd
import pytest

from surveyml.codebook.survey import Level
from surveyml.errors import InputError
from tests.codebook.reading_support import column, labelled, labels, read

SCALES = [
    "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
    "Disagree strongly|Disagree a little|Neutral|Agree a little|Agree strongly",
    "Strongly disagree|Disagree|Somewhat disagree|Somewhat agree|Agree|Strongly agree",
    "Very dissatisfied|Dissatisfied|Satisfied|Very satisfied",
    "Extremely unlikely|Somewhat unlikely|Neither likely nor unlikely|Somewhat likely|Extremely likely",
    "Not at all important|Slightly important|Moderately important|Very important|Extremely important",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Sometimes|About half the time|Most of the time|Always",
    "Never|Less than once a month|Once a month|Several times a month|Once a week|2-3 times a week|Daily",
    "Not at all|Several days|More than half the days|Nearly every day",
    "Poor|Fair|Good|Very good|Excellent",
    "None at all|A little|A moderate amount|A lot|A great deal",
    "Low|Medium|High",
    "Under 18|18-24|25 to 34|35–64|65+",
    "Less than $10,000|$10,000 - $49,999|$50,000 - $99,999|$100,000 or more",
    "Less than 30 minutes|Between 1 and 2 hours|More than 2 hours",
    "None|One|Two|Three or more",
    "Under $50k|$50k-$100k|$100k-$1m|Over $1m",
    "Below -10|-10 to -1|0 to 9|10 or more",
    "Up to 5 GB|5-20 GB|20-100 GB|No limit",
    "Not at all distressed|Slightly distressed|Very distressed|Extremely distressed",
    "1 bis 2|3 bis 5|mehr als 5",
    "Stimme gar nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll und ganz zu",
    "Nie|Einmal im Monat|2-3 mal pro Woche|Täglich",
    "Muy en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo",
    "Menos de 500 mil|De 500 mil a 1 millón|Más de 1 millón",
    "Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Discordo totalmente|Discordo em parte|Concordo em parte|Concordo totalmente",
    "Per niente soddisfatto|Poco soddisfatto|Abbastanza soddisfatto|Molto soddisfatto",
    "Helemaal mee oneens|Mee oneens|Neutraal|Mee eens|Helemaal mee eens",
    "Zdecydowanie się nie zgadzam|Raczej się nie zgadzam|Raczej się zgadzam|Zdecydowanie się zgadzam",
    "Совершенно не согласен|Скорее не согласен|Скорее согласен|Полностью согласен",
    "非常不同意|不同意|一般|同意|非常同意",
    "1万以下|1-3万|3万以上",
]
CATEGORIES = [
    "A11|A12|A13",
    "Group 1|Group 2|Group 3",
    "North|South|East",
    "Yes|No|Maybe",
    "Agree|Disagree|It depends",
    "1 Private|11 Govt|SELF",
    "Never married|Married|Divorced",
    "Often|Rarely|Blue",
]


@pytest.mark.parametrize("scale", SCALES)
def test_scales_are_ordered_in_words_and_in_labels(scale, tmp_path):
    answers = scale.split("|")
    variable, _ = column(sorted(answers) * 3)
    assert (variable.kind, labels(variable)) == ("ordered", answers)
    assert [level.code for level in variable.levels] == [*range(1, len(answers) + 1)]
    falling = dict(enumerate(answers[::-1], 1))
    assert labelled(tmp_path, falling, falling)[0].kind == "ordered"


@pytest.mark.parametrize("categories", CATEGORIES)
def test_other_answers_are_nominal(categories, tmp_path):
    answers = dict(enumerate(categories.split("|"), 1))
    assert column([*answers.values()] * 3)[0].kind == "nominal"
    assert labelled(tmp_path, answers, answers)[0].kind == "nominal"


def test_a_step_that_nobody_chose_keeps_its_place():
    variable, _ = column(["Strongly disagree", "Neutral", "Agree", "Strongly agree"])
    assert [level.code for level in variable.levels] == [1, 3, 4, 5]


def test_scale_words_whose_codes_are_out_of_order_are_nominal(tmp_path):
    names = {1: "Better", 2: "Worse", 3: "About the same"}
    assert labelled(tmp_path, names, names)[0].kind == "nominal"


@pytest.mark.parametrize("form", ["{} - {}", "{}. {}", "{} = {}", "({}) {}", "{} {}", "{1} ({0})", "{}: {}"])
def test_answers_typed_with_their_codes_become_labelled_codes(form):
    names = {1: "Disagree", 2: "Neutral", 4: "Agree", 9: "Don't know"}
    variable, values = column([form.format(*pair) for pair in names.items()])
    assert (variable.kind, variable.text, values) == ("ordered", False, [1, 2, 4, None])
    assert labels(variable) == ["Disagree", "Neutral", "Agree"]


def test_a_scale_labelled_only_at_its_ends_is_ordered(tmp_path):
    variable, _ = labelled(tmp_path, range(11), {0: "Left", 10: "Right"})
    assert (variable.kind, labels(variable)[:2]) == ("ordered", ["Left", "1"])
    assert labelled(tmp_path, [1, 2, 3], {1: "Cold", 3: "Hot"})[0].kind == "ordered"
    assert column(["1 - Cold", "2", "3", "4", "5 - Hot"])[1] == [1, 2, 3, 4, 5]
    assert column(["Very satisfied", "1", "2", "3", "Very dissatisfied"])[1] == [4, 1, 2, 3, 0]


def test_a_labelled_code_that_does_not_occur_is_no_level(tmp_path):
    variable, _ = labelled(tmp_path, [1, 2, 4], {1: "1 North", 2: "2 South", 3: "3 East", 4: "4 West"})
    assert (variable.kind, labels(variable)) == ("nominal", ["North", "South", "West"])


def test_two_codes_with_one_label_stay_apart(tmp_path):
    variable, values = labelled(tmp_path, [1, 2, 3], {1: "Labour", 2: "Other", 3: "Other"})
    assert (labels(variable), values) == (["Labour", "Other (2)", "Other (3)"], [1, 2, 3])


def test_a_count_with_a_labelled_top_is_numeric(tmp_path):
    assert labelled(tmp_path, [*range(18, 90)] * 2, {89: "89 or older"})[0].kind == "numeric"
    variable, values = column([*map(str, range(18, 89)), "89 or older"] * 2)
    assert (variable.kind, values[-1], variable.spellings["89 or older"]) == ("numeric", 89, 89)
    assert column(["0", "1", "2", "More than 2"])[1] == [0, 1, 2, 3]


def test_numbers_with_one_unit_are_numbers():
    assert column(["170 cm", "182cm", "165"])[1] == [170, 182, 165]
    assert column(["1 year", "2 years", "10 years"])[1] == [1, 2, 10]


def test_a_battery_shares_its_coding():
    steps = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    survey = read({"a": steps * 6, "b": steps[2:] * 10, "c": steps[3:] * 15})
    assert [survey.codes(name)[:2].tolist() for name in "abc"] == [[1, 2], [3, 4], [4, 5]]
    assert survey.variables["b"].direction == "1 = Strongly disagree … 5 = Strongly agree"


def test_choice_ids_are_no_distances(tmp_path):
    names = {1: "Never", 13: "Rarely", 14: "Sometimes", 15: "Often", 16: "Always"}
    variable, _ = labelled(tmp_path, [*names] * 9, names)
    assert [(level.code, level.label) for level in variable.levels] == list(enumerate(names.values(), 1))
    assert labelled(tmp_path, [*names] * 9, names, numeric=["x"])[1][:2] == [1, 13]


def test_the_ends_of_a_scale_are_known_even_if_nobody_chose_them(tmp_path):
    variable, _ = labelled(
        tmp_path, [2, 3, 4, 9] * 9, {1: "Agree strongly", 5: "Disagree strongly", 9: "Refused"}
    )
    assert variable.direction == "1 = Agree strongly … 5 = Disagree strongly"
    assert column([2, 3, 4] * 9)[0].ends == ()
    steps = {1: "Never", 2: "Rarely", 3: "Often", 4: "Always", 5: "Nem tudom"}
    assert labelled(tmp_path, [2, 3] * 9, steps)[0].ends == (Level(1, "Never"), Level(4, "Always"))


def test_levels_give_the_order_in_any_language_and_label_a_name(tmp_path):
    steps = ["Soha", "Ritkán", "Néha", "Gyakran"]
    survey = read({"q1": steps * 3, "q2": steps[1:] * 4}, levels={"q*": steps}, label={"q2": "Trust"})
    assert (survey.codes("q2")[:3].tolist(), survey.variables["q2"].label) == ([2, 3, 4], "Trust")
    assert (survey.variables["q1"].kind, survey.variables["q1"].declared_order) == ("ordered", True)
    assert read(survey).variables == survey.variables
    names = {1: "Better", 2: "Worse", 3: "Same"}
    for order in ("x=worse,same,better", "x=2,3,1"):
        assert labels(labelled(tmp_path, names, names, levels=[order])[0]) == ["Worse", "Same", "Better"]
    with pytest.raises(InputError, match="does not list: 'Soha'"):
        column(steps, levels={"x": steps[1:]})


def test_a_frames_order_is_kept_and_a_non_answer_leaves_no_gap():
    order = ["lo", "mid", "Don't know", "hi"]
    for ordered, kind in ((True, "ordered"), (False, "nominal")):
        variable = read(pd.DataFrame({"x": pd.Categorical(order, order, ordered)})).variables["x"]
        assert (variable.kind, variable.declared_order, labels(variable)) == (kind, True, ["lo", "mid", "hi"])
        assert [level.code for level in variable.levels] == [1, 2, 3]


def test_the_order_that_read_stata_gives_every_label_is_not_believed(tmp_path):
    answers = {
        "race": ["White", "Black", "Asian"],
        "pet": ["Cat", "Dog", "Fish"],
        "ok": ["Poor", "Fair", "Good"],
    }
    data = pd.DataFrame({name: pd.Categorical(each * 4, each) for name, each in answers.items()})
    data.assign(age=range(20, 32)).to_stata(tmp_path / "a.dta", write_index=False)
    race, pet, ok, _ = read(pd.read_stata(tmp_path / "a.dta")).variables.values()
    assert (race.kind, ok.kind, race.questions, ok.questions) == ("nominal", "ordered", (), ())
    assert pet.questions[0].answers[0].options == {"categorical": ["pet"]}


def test_unlabelled_codes_are_categories_if_name_and_values_agree():
    for name in ("region", "Party", "religion_code", "isco08", "Bundesland"):
        assert column([1, 2, 3, 4] * 9, name)[0].kind == "nominal"
    assert column([1, 2, 3, 4] * 9, "party_support")[0].kind == "numeric"
    assert column([0.5, 2.25, 3, 4] * 9, "region")[0].kind == "numeric"


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        (["1200,-", "950,-", "12,50"], [1200, 950, 12.5]),
        (["50k", "45000", "62.5K"], [50_000, 45_000, 62_500]),
        ([5.397605346934028e-79, 1, 2], [0, 1, 2]),
        (["None", 1, 2, 5], [0, 1, 2, 5]),
        (pd.to_timedelta(["1.5s", "90s", "3s"]), [1.5, 90, 3]),
    ],
)
def test_numbers_in_disguise(typed, values):
    variable, found = column(typed)
    assert (found, variable.questions) == (values, ())


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        (["1.200 €", "950 €"], "decimal_mark"),
        (["1,3", "1,7", "2,3", "2"], "decimal_mark"),
        (["12%", "0.15", "30%"], "mixed_units"),
        (["$12", "15 €", "$30"], "mixed_units"),
    ],
)
def test_numbers_that_cannot_be_compared_are_asked_about_and_never_guessed(typed, code):
    (question,) = column(typed)[0].questions
    assert (question.code, question.guessable) == (code, False)
    assert not any(column(typed, **answer.options)[0].questions for answer in question.answers)


def test_any_two_values_are_binary():
    assert [column(values)[0].kind for values in ([1, 2], ["m", "f"], [True, False], [0.5, 7.5])] == [
        "binary"
    ] * 4
    assert column(["TRUE", "false", None])[1] == [1, 0, None]


def test_padded_and_differently_cased_answers_are_one():
    variable, values = column(["Yes", "Yes", " yes.", "ＹＥＳ\xa0", "No  way", "No way"])
    assert values == ["Yes"] * 4 + ["No way"] * 2
    assert [note.code for note in variable.notes] == ["joined_answers"]


def test_text_clusters_keep_their_case_and_have_codes():
    survey = read(pd.DataFrame({"c": ["aB", "Ab", "aB", "Refused", None]}), cluster="c")
    codes = survey.codes("c")
    assert (len(set(codes[:4])), codes[0] == codes[2], np.isnan(codes[4])) == (3, True, True)


def test_stray_words_among_numbers_are_asked_about():
    typed = [*map(str, range(20, 60))] * 2 + ["twenty"]
    (question,) = column(typed)[0].questions
    assert "first in data row 81" in question.text
    assert column(typed, **question.answers[0].options)[1][-2:] == [59, None]
    assert column(typed, **question.answers[1].options)[0].kind == "nominal"


@pytest.mark.parametrize("stray", ["6 months", "5 ft 10", "TRUE", "30 or so"])
def test_a_stray_cell_that_holds_a_number_is_not_taken_at_its_word(stray):
    assert column([*map(str, range(20, 60))] * 2 + [stray])[0].questions


def test_very_large_numbers_stay_numbers():
    assert column([str(10**18), str(3 * 10**18), "5"])[1] == [1e18, 3e18, 5]


def test_kinds_can_be_overridden():
    assert column([1, 2, 3], categorical=["x"])[0].kind == "nominal"
    assert column(["Low", "Medium", "High"], categorical=["x"])[0].kind == "nominal"
    assert column(["High", "Low", "Medium"], numeric=["x"])[1] == [3, 1, 2]
    assert column(["1970-01-02", "1970-02-01", "1971-01-01"], numeric=["x"])[1] == [1, 31, 365]
    survey = read(pd.DataFrame({"q1": [1, 2, 3], "q2": [1, 2, 3]}), categorical=["q*"], numeric=["q2"])
    assert [variable.kind for variable in survey.variables.values()] == ["nominal", "numeric"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"numeric": ["x"]}, "x holds 'East', which is no number"),
        ({"categorical": ["y"]}, "There is no column 'y'"),
        ({"categorical": ["x"], "numeric": ["x"]}, "both name x"),
    ],
)
def test_an_override_that_cannot_apply_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        column(["North", "South", "East"], **options)


def test_infinite_values_stay_infinite():
    assert column(["1.5", "inf", "-Infinity"])[1] == [1.5, np.inf, -np.inf]
    assert column([1, np.inf])[0].kind == "numeric"


RANDOM = np.random.default_rng(1)
ROWS = 200


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x1", RANDOM.permutation(ROWS) + 1, "id"),
        ("ResponseId", [f"R_{k:x}z" for k in range(ROWS)], "id"),
        ("hhid", np.arange(ROWS) // 4 * 13, "id"),
        ("key", [str(10**17 + k) for k in range(ROWS)], "id"),
        ("when", pd.date_range("2024-01-01", periods=ROWS, freq="h"), "timestamp"),
        ("when", [f"4/{k % 28 + 1}/2022 19:18:47" for k in range(ROWS)], "timestamp"),
        ("why", [f"because of reason {k}" for k in range(ROWS)], "free text"),
        ("town", [f"town{k % 60}" for k in range(ROWS)], "many categories"),
        ("wave", [3] * ROWS, "constant"),
        ("skipped", [None] * ROWS, "empty"),
        ("pspwght", RANDOM.gamma(4, 100, ROWS), "weights"),
        ("weight", RANDOM.gamma(16, 1 / 16, ROWS), "weights"),
        ("SDMVSTRA", np.arange(ROWS) % 14 + 90, "strata"),
        ("psu", np.arange(ROWS) % 3, "cluster"),
        ("part", ["train", "test"] * 100, "split"),
        ("weight", RANDOM.normal(75, 12, ROWS), None),
        ("weight", RANDOM.integers(435, 43_515, ROWS), "weights"),
        ("phone", np.arange(ROWS) * 10_000_007 + 2_000_000_000, "id"),
        ("deviceid", [f"collect:{k % 20}x" for k in range(ROWS)], "id"),
        ("base_weight", RANDOM.normal(80, 12, ROWS), None),
        ("hours_email", RANDOM.integers(0, 40, ROWS), None),
        ("coping_strat", RANDOM.integers(1, 6, ROWS), None),
        ("train", RANDOM.integers(0, 2, ROWS), None),
        ("D1A_ID", RANDOM.integers(18, 90, ROWS), None),
        ("class_rank", np.arange(ROWS) + 1, None),
        ("bwt", RANDOM.integers(700, 5000, ROWS), None),
        ("PID", np.arange(ROWS) % 7, None),
        ("paid", RANDOM.choice(90_000, ROWS, replace=False), None),
        ("income", np.sort(RANDOM.choice(90_000, ROWS, replace=False)), None),
    ],
)
def test_columns_that_are_no_predictors_are_left_out(name, values, reason):
    assert column(values, name)[0].left_out == reason


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        ("Living well on my pay|Coping on my pay|Difficult on my pay|Very difficult on my pay", "ordered"),
        ("Never|Just once or twice|Several times|Many times|Always", "ordered"),
        ("None|Some of them|Most of them|All of them", "ordered"),
        ("Mehrmals am Tag|Einmal am Tag|Nur an Feiertagen|Seltener|Nie", "ordered"),
        ("Friendly|In between|Hostile", "ordered"),
        ("White|Mixed|Black", "nominal"),
        ("Self-employed|Regular employee|Casual worker", "nominal"),
        ("More jobs|More schools|Less tax|More police", "nominal"),
        (
            "Agree strongly with A|Agree with A|Agree with B|Agree strongly with B|Agree with neither",
            "nominal",
        ),
        ("Working full time|Working part time|Retired|Studying full time", "nominal"),
    ],
)
def test_labelled_codes_are_a_scale_where_their_words_show_degrees(tmp_path, answers, kind):
    names = dict(enumerate(answers.split("|"), 1))
    assert labelled(tmp_path, [*names] * 9, names)[0].kind == kind


def test_steps_whose_ids_are_out_of_order_follow_their_words(tmp_path):
    names = {1: "Poor", 6: "Fair", 2: "Good", 3: "Very good", 4: "Excellent"}
    variable, _ = labelled(tmp_path, [*names] * 9, names)
    assert (variable.kind, labels(variable), variable.questions) == ("ordered", [*names.values()], ())


def test_measures_in_two_units_are_asked_about():
    variable, _ = column(["70 kg", "150 lb", "82 kg"] * 9)
    assert [question.code for question in variable.questions] == ["mixed_units"]


@pytest.mark.parametrize("name", ["strat", "cluster"])
def test_a_score_is_no_part_of_the_design_whatever_its_name(name):
    assert column([k / 7 for k in range(40)], name)[0].left_out is None
