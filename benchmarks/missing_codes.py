"""How well undeclared missing-value codes are found: ESS9GB.sav with its declarations hidden.

    python benchmarks/missing_codes.py

The file's own declarations are the truth. Each pair of a numeric column and a value counts once.
"""

import tempfile
from collections import Counter
from pathlib import Path

import pyreadstat
from timing import SHARED, print_header, print_row

import surveyml

FATES = ("Read as missing", "Asked about", "Kept as data")


def fates(survey, declared):
    found = Counter()
    for name, variable in survey.variables.items():
        asked = {code for question in variable.questions for code in getattr(question, "codes", ())}
        for code in declared[name] | asked | set(variable.missing_codes):
            fate = FATES[0 if code in variable.missing_codes else 1 if code in asked else 2]
            found[code in declared[name], fate] += 1
    return found


def main():
    path = SHARED / "surveys" / "ESS9GB.sav"
    data, meta = pyreadstat.read_sav(path, user_missing=True)
    truth = surveyml.read(path, keep_codes="*")
    # A question that was not asked in this country has no answers to tell codes from.
    data = data[[name for name in data if data[name].dtype.kind == "f" and truth.data[name].notna().any()]]
    declared = {name: set(truth.variables[name].missing_codes) for name in data}
    labels = {name: each for name, each in meta.variable_value_labels.items() if name in data}
    print_header("Labels", "The file says", *FATES)
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(data, labelled := Path(folder, "a.sav"), variable_value_labels=labels)
        for form, source in (("kept", labelled), ("hidden", data)):
            found = fates(surveyml.read(source), declared)
            print_row(form, "missing", *(found[True, fate] for fate in FATES))
            print_row(form, "an answer", *(found[False, fate] for fate in FATES[:2]), "all others")


if __name__ == "__main__":
    main()
