"""Generated columns whose missing codes are known, alone and in whole files."""

from dataclasses import dataclass, field

import numpy as np

from surveyml.codebook import read_variable
from surveyml.codebook.conventions import Conventions
from surveyml.codebook.override import Override
from surveyml.files.cells import Cells

ROWS = 400
RANDOM = np.random.default_rng(7)
AGREEMENT = {1: "Strongly agree", 2: "Agree", 3: "Disagree", 4: "Strongly disagree"}


@dataclass
class Column:
    answers: np.ndarray
    codes: tuple = ()
    """The true missing codes, which are planted in eight rows each."""
    labels: dict = field(default_factory=dict)

    @property
    def cells(self):
        return Cells(np.append(self.answers, np.repeat(self.codes, 8)).astype(float), "", self.labels)


def steps(low, high):
    return RANDOM.integers(low, high + 1, ROWS)


def among(*values):
    return RANDOM.choice(values, ROWS)


def normal(mean, spread, decimals=0, rows=ROWS):
    return RANDOM.normal(mean, spread, rows).round(decimals)


def ends(top, low="Kevés", high="Sok"):
    """The labels of a scale in Hungarian, for which there is no word list."""
    return {1: low, top: high}


INCOME = RANDOM.lognormal(10.6, 0.6, ROWS).round()
CODED = [Column(np.tile(range(1, top + 1), 80), codes) for top in (2, 4, 5) for codes in [(9,), (97, 98, 99)]]
COUNT = np.repeat(range(8), [160, 120, 60, 30, 15, 9, 4, 2])

# Each must be read as missing without a question.
CERTAIN = {
    "0-10 with 77, 88, 99": Column(steps(0, 10), (77, 88, 99)),
    "1-5 with 66": Column(steps(1, 5), (66,)),
    "1-5 with 888888": Column(steps(1, 5), (888888,)),
    "1-5 with the lowest integer": Column(steps(1, 5), (-2147483648,)),
    "1-5 with 12345": Column(steps(1, 5), (12345,)),
    "two-sided with -99 and 99": Column(steps(-4, 4), (-99, 99)),
    "yes or no with -99": Column(steps(0, 1), (-99,)),
    "NS/NC on top": Column(steps(1, 5), (6,), {1: "Nada", 5: "Mucho", 6: "NS/NC"}),
    "a label that starts with a non-answer": Column(
        steps(18, 90), (-6,), {-6: "Not asked, unit nonresponse"}
    ),
    "a labelled negative code": Column(steps(1, 4), (-3,), AGREEMENT | {-3: "Break-off"}),
    "only a labelled negative code": Column(np.array([]), (-3,), AGREEMENT | {-3: "Break-off"}),
    "does not apply beside a scale": Column(steps(1, 4), (5,), AGREEMENT | {5: "Does not apply"}),
}
# Each must be read as missing or asked about, with missing as the suggested answer.
DOUBTFUL = {
    "1-5 with -42, -9, -8": Column(steps(1, 5), (-42, -9, -8)),
    "1-5 with -10": Column(steps(1, 5), (-10,)),
    "1-5 with 9": Column(steps(1, 5), (9,)),
    "1-5 with 995": Column(steps(1, 5), (995,)),
    "yes or no with 6, 8, 9": Column(steps(1, 2), (6, 8, 9)),
    "yes or no with -2, -1": Column(steps(1, 2), (-2, -1)),
    "a count with -9": Column(COUNT, (-9,)),
    "ages with 999": Column(steps(18, 90), (999,)),
    "ages with a heap at 99": Column(steps(18, 90)[:150], (99,)),
    "ages to 97 with a heap at 99": Column(steps(18, 97)[:150], (99,) * 3),
    "ages with -1": Column(steps(18, 90), (-1,)),
    "years with 6666 and 8888": Column(steps(1940, 2020), (6666, 8888)),
    "z-scores with -99": Column(normal(0, 1, 2), (-99,)),
    "a measurement with 999.9": Column(normal(27, 4, 1), (999.9,)),
    "ages with the highest short integer": Column(steps(18, 90), (32767,)),
    "birth year 0": Column(steps(1930, 2005), (0,)),
    "BMI 0": Column(normal(27, 4, 1), (0,)),
    "heaps among incomes": Column(np.append(INCOME, 150_000), (99_998, 99_999)),
    "a thermometer with five codes": Column(steps(0, 20) * 5, (-9, -8, -7, -6, -2)),
    "an unknown label on top": Column(steps(1, 5), (6,), {1: "Nada", 5: "Mucho", 6: "Ni idea tengo"}),
    "no thought on top": Column(steps(1, 5), (6,), ends(5) | {6: "Haven't thought much about this"}),
    "a label beyond a whole scale": Column(steps(1, 4), (5,), AGREEMENT | {5: "I do not work"}),
    "other beside a scale": Column(steps(1, 4), (55,), AGREEMENT | {55: "Other"}),
    "a label on top of ages": Column(steps(18, 98), (99,), {99: "Nem tudom"}),
    "a proxy among hours": Column(steps(0, 60), (-7,), {-7: "Proxy"}),
}
# None may lose a value, even to --accept-guesses.
KEPT = {
    "a change from -2 to 10": Column(steps(-2, 10)),
    "-1 to 3": Column(steps(-1, 3)),
    "a top-code": Column(np.append(steps(0, 60) * 700, [99_999] * 5)),
}
# None may lose a value without a question.
ASKED_AT_MOST = {
    "prices": Column(among(0, 9, 19, 99)),
    "prices that are mostly small": Column(among(0, 1, 2, 5, 99)),
    "none of these for most": Column(np.append(steps(1, 6), [88] * 900)),
    "two-sided without a middle": Column(
        np.append(steps(1, 2), [-2, -1]), (), {-2: "W", -1: "X", 1: "Y", 2: "Z"}
    ),
    "a count with an outlier": Column(np.append(COUNT, 60)),
    "ages of 99 where 99 is a code": [*CODED, Column(np.append(steps(18, 90), [99] * 4))],
    "a 9 beside the file's wider codes": [*CODED, Column(np.append(steps(1, 5), [9] * 9), (99,))],
    "95 for other": [Column(np.append(steps(1, top), [95] * 9), (99,)) for top in (4, 5, 6, 7)],
    "97 for none": [*CODED, Column(np.append(steps(1, 12), [97] * 60), (98, 99))],
    "97 as one code too many": [*CODED, Column(np.append(steps(1, 12), [96, 97]), (98, 99))],
    "other in an unknown language": [
        Column(np.append(steps(1, n), [88] * 9), (), {**dict(enumerate("ABCDEFG"[:n], 1)), 88: "Egyéb"})
        for n in (4, 5, 7)
    ],
}
# None may even raise a question.
CLEAN = {
    "ages": Column(steps(18, 99)),
    "ages with gaps on top": Column(np.append(steps(18, 70), [77, 88])),
    "percentages": Column(steps(0, 100)),
    "a skewed percentage with outliers": Column(np.append(INCOME[INCOME < 120_000] // 2400, [98, 99])),
    "1-9": Column(steps(1, 9)),
    "a Polity score": Column(among(-10, -9, -8, -7, -6, -4, -3, -2, -1, 0, 2, 4, 5, 6, 7, 8, 9, 10)),
    "UTC offsets": Column(among(-8, -7, -6, -5, -3, 0, 1, 2, 3, 5.5, 8, 9, 10)),
    "two-sided": Column(steps(-3, 3)),
    "two-sided without zero": Column(among(-3, -2, -1, 1, 2, 3)),
    "effect coding": Column(among(-1, 1)),
    "temperatures": Column(normal(10, 7, 1)),
    "balances": Column(np.append(normal(500, 900, 2), [-99, -1])),
    "incomes with zeros": Column(np.append(INCOME, [0] * 40)),
    "a count that skips a number": Column(np.append(COUNT, 9)),
    "a count that skips three": Column(np.repeat([*range(6), 9], [100, 90, 70, 50, 30, 12, 1])),
    "numbers of cylinders": Column(np.tile([4, 6, 8], 50)),
    "one measure in four waves": [Column(np.tile(range(5), 50))] * 4,
    "hours with zeros": Column(np.append(normal(39, 5), [0] * 150)),
    "a two-sided scale whose low end nobody chose": Column(
        np.repeat(range(-2, 4), [4, 30, 90, 130, 100, 40])
    ),
    "a two-sided scale in a small file": Column(np.repeat(range(-3, 6), [1, 1, 3, 3, 4, 4, 4, 5, 5])),
    "household sizes in a small file": Column(np.repeat([1, 2, 3, 4, 5, 8], [7, 12, 6, 2, 2, 1])),
    "a ragged tail below zero": Column(np.append(range(2, 90, 3), [-4, -14, -23])),
    "waves": Column(among(0, 3, 6, 9)),
    "96 to 99": Column(steps(96, 99)),
    "a labelled top": Column(np.append(steps(15, 60), [99] * 5), (), {99: "99 or older"}),
    "other among parties": Column(
        among(1, 2, 3, 55), (), {1: "Labour", 2: "Greens", 3: "Reform", 55: "Other"}
    ),
    "religions after a gap": Column(
        among(1, 2, 3, 6, 7), (), dict(zip((1, 2, 3, 6, 7), "VWXYZ", strict=True))
    ),
    "bands on top of a count": Column(steps(0, 6), (), {0: "None", 4: "4-6", 5: "7-9", 6: "10 or more"}),
    "a lopsided two-sided scale": Column(np.append(steps(0, 2), [-2, -1]), (), dict(enumerate("VWXYZ", -2))),
    "labelled two-sided": Column(steps(-3, 3), (), {-3: "Left", 0: "Centre", 3: "Right"}),
    "a scale from -1": Column(steps(-1, 2), (), {-1: "Never", 0: "Rarely", 1: "Often", 2: "Always"}),
}
# Whole files, in which the other columns show what the last one's codes are.
FILES = {
    "-9 to -1": [*(Column(steps(1, top), (-9, -1)) for top in (2, 4, 5, 7)), Column(steps(0, 10), (-9, -1))],
    "a run of codes above sparse ones": [
        *(Column(steps(1, top), (98, 99)) for top in (4, 5, 7)),
        Column(among(1, 2, 3, 4, 11, 50, 60), (98, 99) * 20),
    ],
    "96 above ratings": [Column(steps(0, 10), (96, 98)) for _ in range(4)],
    "9 above sparse answers": [Column(among(1, 2, top), (9,)) for top in (3, 3, 4, 5)],
    "8 and 9": [Column(steps(1, top), (8, 9)) for top in (2, 4, 5, 5, 6)],
    "999 for age": [*(Column(steps(1, top), (999,)) for top in (4, 5, 7)), Column(steps(18, 90), (999,))],
    "codes of several widths": [
        *(Column(steps(0, 10), (88,)) for _ in range(3)),
        Column(steps(0, 600), (8888,)),
    ],
    "an unknown language": [
        Column(steps(1, n), (88,), ends(n, f"a{n}") | {88: "Nem tudom"}) for n in (4, 5, 7)
    ],
}
# The same, but a question is enough.
DOUBTFUL_FILES = {
    "-1, 0 and 1": [
        *(Column(steps(1, top), (-9, -1)) for top in (2, 4, 5, 7)),
        Column(steps(0, 1), (-9, -1)),
    ],
    "an unknown label without a gap": [
        *(Column(steps(1, n), (88,), ends(n, f"a{n}") | {88: "Nem tudom"}) for n in (4, 5, 7)),
        Column(steps(1, 3), (4,), {1: "Pest", 2: "Buda", 3: "Győr", 4: "Nem tudom"}),
    ],
    "9 above a thin top": [
        *(Column(steps(1, top), (9,)) for top in (2, 3, 4, 5)),
        Column(np.repeat(range(8), [90, 60, 40, 20, 9, 5, 3, 1]), (9,)),
    ],
    "7, 8, 9 without a gap": [Column(steps(1, top), (7, 8, 9)) for top in (2, 4, 5, 6)],
    "siblings that end at 5": [*(Column(steps(1, 5)) for _ in range(4)), Column(steps(1, 5), (6,))],
    "-1 beside 0 and 1": [
        *(Column(steps(1, top), (-1,)) for top in (3, 4, 5)),
        Column(steps(0, 1), (-1,) * 20),
    ],
}
# Each must raise a question, whichever answer it suggests.
FILTERED = [Column(steps(1, top), (0,)) for top in (2, 4, 5, 5)]
TAILS = [[Column(normal(mean, spread, rows=rows)) for _ in range(20)] for mean, spread, rows in
         [(10, 7, 60), (12, 5, 150), (6, 3.5, 60), (6, 3.5, 300)]]  # fmt: skip


def readings(columns):
    """For each column of a file: the codes read as missing, those suggested as missing, and any question."""
    cells = {f"q{k}": column.cells for k, column in enumerate(columns)}
    conventions = Conventions(lambda words_only: cells, {n: own.value_labels for n, own in cells.items()})
    for name, own in cells.items():
        variable = read_variable(name, own, Override(), conventions)[0]
        guesses = [question.answers[0].options.get("missing_codes", {}) for question in variable.questions]
        suggested = {code for guess in guesses for code in guess.get(name, ())}
        yield set(variable.missing_codes), suggested - set(variable.missing_codes), bool(variable.questions)


def misreads():
    """The names of the cases that are not read as they should be."""
    checks = [
        (CERTAIN | CLEAN | FILES, lambda true, read, guessed, asked: read == true and not asked),
        (DOUBTFUL | DOUBTFUL_FILES | KEPT, lambda true, read, guessed, asked: read | guessed == true),
        ({"0 after a filter": FILTERED}, lambda true, read, guessed, asked: asked and not read),
        (
            ASKED_AT_MOST | {f"tails {k}": file for k, file in enumerate(TAILS)},
            lambda true, read, *_: read <= true,
        ),
    ]
    return [
        name
        for cases, is_right in checks
        for name, case in cases.items()
        for columns in [case if isinstance(case, list) else [case]]
        if not all(
            is_right(set(c.codes), *found) for c, found in zip(columns, readings(columns), strict=True)
        )
    ]
