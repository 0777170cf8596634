"""Text that is only roughly a table is read or refused, whatever its rows hold."""

import numpy as np
import pytest
from openpyxl import Workbook

import surveyml
from surveyml.commands import document_of
from surveyml.errors import InputError
from tests.odd import seeds

CELLS = [
    "",
    "",
    " ",
    "1",
    "2.5",
    "1,5",
    "-9",
    "1e400",
    "NA",
    "age",
    "Total",
    "Q1 How old?",
    "# note",
    "sep=;",
]
CELLS += [
    '"',
    '""',
    '"a\nb"',
    'a"b',
    "\r",
    "\0",
    "\ufeff",
    "é",
    "2020-01-31",
    "50%",
    "$1,000",
    "٣",
    "²",
    "TRUE",
]
CELLS += ['{"ImportId":"QID1"}', "Response", "4 - Agree", "9" * 400, "inf", "0000-00-00", "1 - 2"]


def rough_rows(random):
    width, pool = random.integers(1, 5), random.choice(CELLS, random.integers(1, 6)).tolist()
    rows = [[f"v{k}" for k in range(width)], *random.integers(9, size=(random.integers(9), width)).tolist()]
    for _ in range(random.integers(6)):
        length = width if random.random() < 0.6 else random.integers(7)
        row = [pool[k] for k in random.integers(len(pool), size=length)]
        rows.insert(random.choice([0, 1, len(rows), random.integers(len(rows))]), row)
    return rows


def write_text(path, rows, random):
    delimiter, ending = random.choice(list(",,;\t| ")), str(random.choice(["\n", "\r\n", "\r"]))
    text = ending.join(delimiter.join(map(str, row)) for row in rows) + ending * int(random.integers(3))
    content = text.encode(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
    path.write_bytes(content[: random.integers(len(content) + 1)] if random.random() < 0.1 else content)


def write_sheet(path, rows, random):
    book = Workbook()
    for row in rows:
        book.active.append([None if cell in ("", "\0") else cell for cell in row])
    if random.random() < 0.3:
        top, left = random.integers(1, 4, 2).tolist()
        book.active.merge_cells(None, top, left, top + int(random.integers(3)), left + 1)
    book.save(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("write", "name", "usual"), [(write_text, "a.csv", 150), (write_sheet, "a.xlsx", 25)]
)
def test_a_rough_table_is_read_or_refused_for_a_reason_of_ours(write, name, usual, tmp_path):
    read = 0
    for seed in seeds(usual):
        random = np.random.default_rng(seed)
        write(tmp_path / name, rough_rows(random), random)
        options = {"header_row": int(random.integers(1, 12))} if random.random() < 0.2 else {}
        try:
            read += bool(document_of(surveyml.inspect(tmp_path / name, **options)).blocks)
        except InputError as error:
            slip = isinstance(error.__cause__, LookupError | TypeError | AttributeError | ArithmeticError)
            assert not slip, f"case {seed}: {error}"
    assert read > usual / 3
