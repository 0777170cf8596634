from surveyml.models.base import Trial
from surveyml.sections.learners.tuning import tuning_curves


def test_a_setting_whose_values_follow_another_is_drawn_along_the_chosen_path_only():
    scores = {(1, 0.4): 5, (1, 0.2): 3, (1, 0.1): 4, (0, 0.3): 9, (0, 0.15): 8, (0, 0.05): 7}
    trials = [Trial({"mix": mix, "penalty": penalty}, score) for (mix, penalty), score in scores.items()]
    curves = tuning_curves(trials, {"mix": 1, "penalty": 0.2})
    assert [tuple(row.values()) for row in curves] == [
        ("mix", 1, 3, True),
        ("mix", 0, 7, False),
        ("penalty", 0.4, 5, False),
        ("penalty", 0.2, 3, True),
        ("penalty", 0.1, 4, False),
    ]
