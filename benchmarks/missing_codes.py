"""How well undeclared missing-value codes are found: ESS9GB.sav with its labels and declarations hidden.

    python benchmarks/missing_codes.py

The file's own declarations are the truth. Each pair of a numeric column and a value counts once.
"""

from collections import Counter

import numpy as np
from timing import SHARED, print_header, print_row

from surveyml.codebook import read_variable
from surveyml.codebook.override import Override
from surveyml.codebook.reading import open_source
from surveyml.files.cells import Cells
from surveyml.study import Study


def main():
    found = Counter()
    for name, cells in open_source(SHARED / "surveys" / "ESS9GB.sav", Study()).raw().items():
        if cells.values.dtype.kind != "f":
            continue
        declared = set(read_variable(name, cells, Override(keep_codes=True))[0].missing_codes)
        if declared.issuperset(np.unique(cells.values[~np.isnan(cells.values)]).tolist()):
            continue  # not asked in this country, so there are no answers to tell codes from
        bare = read_variable(name, Cells(cells.values), Override())[0]
        answers = [answer.options for question in bare.questions for answer in question.answers]
        asked = {code for a in answers if "keep_codes" not in a for code in a["missing_codes"][name]}
        for code in declared | asked | set(bare.missing_codes):
            fate = "read as missing" if code in bare.missing_codes else "asked" if code in asked else "kept"
            found[code in declared, fate] += 1
    print_header("The file says", "Read as missing", "Asked about", "Kept as data")
    print_row("missing", *(found[True, fate] for fate in ("read as missing", "asked", "kept")))
    print_row("an answer", found[False, "read as missing"], found[False, "asked"], "all others")


if __name__ == "__main__":
    main()
