from surveyml.sections.learners.tuning_report import _profiles


def test_a_setting_whose_values_follow_another_is_drawn_along_the_chosen_path_only():
    scores = {(1, 0.4): 5, (1, 0.2): 3, (1, 0.1): 4, (0, 0.3): 9, (0, 0.15): 8, (0, 0.05): 7}
    trials = [
        {"setting": f"mix={mix}, penalty={penalty}", "score": score, "chosen": score == 3}
        for (mix, penalty), score in scores.items()
    ]
    curves = [{point["x"]: point["y"] for point in plot["data"]["values"]} for plot in _profiles(trials)]
    assert curves == [{1: 3, 0: 7}, {0.4: 5, 0.2: 3, 0.1: 4}]
