import pytest

from surveyml.respelling import as_keyword, respelt


@pytest.mark.parametrize(
    ("message", "python"),
    [
        ("Check --cluster and --strata.", "Check cluster= and strata=."),
        ("--weights wt is zero in every row.", "weights='wt' is zero in every row."),
        ("--folds takes a whole number, not 1.", "folds= takes a whole number, not 1."),
        ("Add --max-size 3, or use --search all.", "Add max_size=3, or use search='all'."),
        ("Read it as a number (--numeric age).", "Read it as a number (numeric=['age'])."),
        ("Name it with -x, or leave --ordered out.", "Name it with predictors=, or leave ordered=True out."),
        ("Use --where to keep those asked.", "Use where= to keep those asked."),
        (
            'If so:  --missing-codes "Health (1=poor)=8,9" b=7 --exclude a "b c"\nIf not:  --keep-codes b',
            "If so:  missing_codes={'Health (1=poor)': [8, 9], 'b': [7]}, exclude=['a', 'b c']\n"
            "If not:  keep_codes=['b']",
        ),
        ("mean(a, -x) has --no-such option.", "mean(a, -x) has --no-such option."),
    ],
)
def test_flags_become_keyword_arguments(message, python):
    assert respelt(message, as_keyword, {"weights": "wt"}) == python
