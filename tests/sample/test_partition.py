import numpy as np
import pandas as pd
import pytest

from surveyml import Study
from surveyml.sample.prepare import prepare


def panel(person_effect, people=80, waves=4):
    random = np.random.default_rng(3)
    traits = pd.DataFrame(random.normal(size=(people, 3)), columns=["a", "b", "c"]).assign(
        id=np.arange(people) + 1
    )
    effect = person_effect * random.normal(size=people)
    return pd.concat(
        [traits.assign(wave=wave, y=effect + random.normal(size=people)) for wave in range(waves)]
    )


def test_ids_and_copies_both_keep_rows_together():
    data = panel(2)
    groups = prepare(Study(outcome="y"), pd.concat([data, data.assign(id=data.id + 100)])).rows.groups
    np.testing.assert_array_equal(groups, np.tile(np.arange(80), 8))


def test_a_recode_of_the_outcome_elsewhere_in_the_file_changes_no_group():
    random = np.random.default_rng(0)
    trait = random.normal(size=(1000, 1))
    data = pd.DataFrame((trait + random.normal(size=(1000, 30)) > 0) * 1).add_prefix("q")
    data.iloc[800:] = data.iloc[:200].to_numpy()
    data["y"] = (trait[:, 0] + random.logistic(size=1000) > 0) * 1
    recoded = data.assign(
        said=data.y.map({0: "No", 1: "Yes"}), finer=data.y * 2 + random.integers(2, size=1000)
    )
    plain, beside = (
        prepare(Study(outcome="y", predictors="q*"), each).rows.groups for each in (data, recoded)
    )
    assert plain.max() < 900
    np.testing.assert_array_equal(plain, beside)


def test_a_holdout_of_two_clusters_per_stratum_keeps_its_degrees_of_freedom(people):
    people = people.assign(area=people.school // 2)
    sample = prepare(
        Study(outcome="score", predictors="age", cluster="school", strata="area", holdout=0.25), people
    )
    assert sample.rows.take(sample.held_out).grouping.degrees_of_freedom == 9


@pytest.mark.parametrize(("spread", "groups"), [(1, 40), (0, 1)])
def test_a_very_common_pattern_is_one_group_only_if_its_outcome_repeats_too(spread, groups):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(1, 6, (200, 8))).add_prefix("q").assign(y=random.normal(size=200))
    data.iloc[:40, :8], data.iloc[:40, 8] = 1, spread * data.y[:40]
    assert len(set(prepare(Study(outcome="y"), data).rows.groups[:40])) == groups
