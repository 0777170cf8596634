import csv
import gzip
import io

import openpyxl
import pandas as pd
import pytest

from surveyml.codebook.reading import open_source
from surveyml.errors import InputError
from surveyml.files import cells as limits
from surveyml.files import delimited, records
from surveyml.study import Study
from tests.codebook.reading_support import cells, read

NAMES = ["age", "score", "town", "smoker"]
TOWNS = ["Zürich", "Genève", 'Basel, "Stadt"']
BODY = [[20 + k * 7 % 31, k * 1.25 - 3, TOWNS[k % 3], ["Yes", "No"][k % 2]] for k in range(30)]
EXPECTED = pd.DataFrame(BODY, columns=NAMES).astype({"age": float})

LAYOUTS = {
    "plain": [NAMES, *BODY],
    "title": [["Health survey"], NAMES, *BODY],
    "title and gap": [["Health survey", "", "", ""], [""] * 4, NAMES, *BODY],
    "export details": [["Exported", "2024-01-05"], ["Rows", 30], [], NAMES, *BODY],
    "group names": [["Person", "", "Place", ""], NAMES, *BODY],
    "units": [NAMES, ["years", "points", "", ""], *BODY],
    "empty rows": [[], NAMES, [], *BODY[:9], [""] * 4, [" "], *BODY[9:], [], []],
    "empty columns": [["", row[0], "", *row[1:], ""] for row in [NAMES, *BODY]],
    "totals": [NAMES, *BODY, ["Total", 453.75, "", ""]],
    "source line": [NAMES, *BODY, [], ["Source: our own survey"]],
    "pasted twice": [NAMES, *BODY[:9], NAMES, *BODY[9:]],
    "padded": [[f" {name} " for name in NAMES], *([*row[:3], f"{row[3]} "] for row in BODY)],
}
FRENCH = ["Île-de-France", "Côte d'Azur", "Rhône", "Très âgé"]


def text_of(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def saved(folder, content, name="data.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def workbook(folder, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    if merge:
        sheet.merge_cells(merge)
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_table_is_found_in_text_and_in_a_sheet(layout, tmp_path):
    for path in (saved(tmp_path, text_of(LAYOUTS[layout])), workbook(tmp_path, data=LAYOUTS[layout])):
        pd.testing.assert_frame_equal(read(path).data, EXPECTED)
        pd.testing.assert_frame_equal(read(path, ["smoker"]).data, EXPECTED[["smoker"]])


@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_any_delimiter_line_ending_and_quoting(delimiter, ending, quoting, tmp_path):
    text = text_of([NAMES, *BODY], delimiter=delimiter, lineterminator=ending, quoting=quoting)
    pd.testing.assert_frame_equal(read(saved(tmp_path, text)).data, EXPECTED)


@pytest.mark.parametrize(
    ("encoding", "answers"),
    [
        *((name, TOWNS) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        ("latin-1", FRENCH),
        ("cp1252", ["Très satisfait", "Peu satisfait", "Ça dépend", "Coût élevé – 5 €"]),
        ("cp1252", ["Don’t agree", "Agree"]),
        ("cp1250", ["Zdecydowanie się zgadzam", "Średnie wykształcenie", "Łódź i województwo śląskie"]),
        ("cp1251", ["Полностью согласен", "Скорее не согласен", "Высшее образование"]),
        ("shift_jis", ["男性", "女性", "東京都"]),
        ("gbk", ["非常满意我们的服务", "不太满意这个结果", "高中以上学历"]),
    ],
)
def test_common_encodings_are_detected(encoding, answers, tmp_path):
    text = text_of([["n", "answer"], *enumerate(answers * 10)])
    assert cells(read(saved(tmp_path, text.encode(encoding))), "answer") == answers * 10


@pytest.mark.parametrize("block", [1, 64, 500])
def test_the_size_of_the_blocks_changes_nothing(block, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK", block)
    for rows in LAYOUTS.values():
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            pd.testing.assert_frame_equal(
                read(saved(tmp_path, text_of(rows, quoting=quoting))).data, EXPECTED
            )
    remarks = [[k, "one,\n\ntwo" if k % 7 == 0 else "x"] for k in range(200)]
    assert cells(read(saved(tmp_path, text_of([["n", "remark"], *remarks]))), "n") == [*range(200)]
    with pytest.raises(InputError, match="Line 102 of"):
        read(saved(tmp_path, "a,b,c\n" + "1,2,3\n" * 100 + "1,2,3,4\n1,2\n" + "1,2,3\n" * 100), ["a"])


def test_the_stream_gives_pandas_no_more_than_it_asks_for():
    """pandas copies any surplus on every read, which takes quadratic time."""
    stream = delimited._Stream(iter(["abcde", "", "fg"]))
    assert [stream.read(3) for _ in range(4)] == ["abc", "de", "fg", ""]


def test_an_accent_far_down_a_file_decides_its_encoding(tmp_path):
    text = "n,town\n" + "1,Bern\n" * 60_000 + "2,Genève et Neuchâtel\n"
    for encoding in ("utf-8", "cp1252"):
        assert cells(read(saved(tmp_path, text.encode(encoding))), "town")[-1] == "Genève et Neuchâtel"


@pytest.mark.parametrize("stray", ["\x1a", "\0\0", "1,x\0\n", "1,\x1b[0mx\n"])
def test_a_stray_control_character_does_not_make_a_file_of_numbers_binary(stray, tmp_path):
    survey = read(saved(tmp_path, "a,b\n" + "".join(f"{k},{k % 3}\n" for k in range(99)) + stray))
    assert cells(survey, "a")[:99] == [*range(99)]


def test_a_given_encoding_wins(tmp_path):
    assert read(saved(tmp_path, '\ufeff"a,b",c\n1,2\n'), encoding="utf-8").variables.keys() == {"a,b", "c"}
    path = saved(tmp_path, "n,town\n1,Zürich\n".encode("mac_roman"))
    assert cells(read(path, encoding="mac_roman"), "town") == ["Zürich"]
    with pytest.raises(InputError, match="not all utf-8 text"):
        read(path, encoding="utf-8")
    for unknown in ("klingon", "base64"):
        with pytest.raises(InputError, match="no text encoding"):
            read(path, encoding=unknown)


@pytest.mark.parametrize(
    "typed",
    [
        ["1234,5", "-0,25", "12"],
        ["1.234,50", "−0,25", "12,00"],
        ["1\xa0234,5", "0,25-", "12"],
        ["1,234.50", "(0.25)", "12"],
        ["$1,234.5", "-$0.25", "$12"],
        ["1'234.5", "-.25", "1.2E+01"],
        ["1234,5 €", "-0,25 €", "１２"],
    ],
)
def test_numbers_are_read_however_they_are_dressed(typed, tmp_path):
    text = text_of([["n", "x"], *enumerate(typed)], delimiter=";")
    assert cells(read(saved(tmp_path, text)), "x") == [1234.5, -0.25, 12]


def test_an_open_decimal_mark_is_settled_by_the_file_or_asked_about(tmp_path):
    assert cells(read(saved(tmp_path, "x;y\n1.234;0,5\n2.500;1,5\n"), ["x"]), "x") == [1234, 2500]
    assert cells(read(saved(tmp_path, "x,y\n1.234,1\n2.500,2\n")), "x") == [1.234, 2.5]
    path = saved(tmp_path, "x;y\n1,234;1\n2,500;2\n")
    (question,) = read(path).variables["x"].questions
    assert not question.guessable
    assert [cells(read(path, **a.options), "x") for a in question.answers] == [[1234, 2500], [1.234, 2.5]]


def test_a_word_far_down_a_column_of_decimals_is_seen(tmp_path):
    rows = [["n", "x"], *([k % 3, f"{k}.5"] for k in range(400)), [1, "Refused"], [2, "."]]
    assert cells(read(saved(tmp_path, text_of(rows))), "x")[-3:] == [399.5, None, None]


def test_names_that_repeat_or_are_missing_are_numbered(tmp_path):
    survey = read(saved(tmp_path, ",q,q,q_2\n0,1,2,3\n1,4,5,6\n"))
    assert list(survey.data) == ["column_1", "q", "q_3", "q_2"]
    assert cells(survey, "q_3") == [2, 5]


def test_row_names_without_a_heading_do_not_shift_the_columns(tmp_path):
    survey = read(saved(tmp_path, '"a" "b"\n"1" 10 20\n"2" 11 21\n"3" 12 22\n'))
    assert (cells(survey, "a"), cells(survey, "b")) == ([10, 11, 12], [20, 21, 22])


def test_a_table_of_words_alone_keeps_its_first_row_of_answers(tmp_path):
    survey = read(saved(tmp_path, "Our survey\nsex,town,pet\nf,Oslo,cat\nm,Bern,\nf,Rome,dog\n"))
    assert cells(survey, "town") == ["Oslo", "Bern", "Rome"]


def test_sparse_first_and_last_respondents_are_data(tmp_path):
    rows = [
        ["who", *NAMES],
        ["Ann Lee", "", "", "", ""],
        *(["Bo", *row] for row in BODY),
        ["Cy Wu", *[""] * 4],
    ]
    assert len(read(saved(tmp_path, text_of(rows))).data) == 32


def test_a_first_respondent_who_gave_no_answers_is_data(tmp_path):
    rows = [["a", "b"], ["Don't know", "Refused"], *([k, k % 3] for k in range(20))]
    assert len(read(saved(tmp_path, text_of(rows))).data) == 21


@pytest.mark.parametrize(
    "text",
    [
        "health,age\nGood,30\nPoor,40\nAverage,50\n",
        "age,sex,town\n30,f,Oslo\n40,m,Bern\nRefused,,\n",
        "sex,age,town\nf,twenty,Oslo\nm,30,Bern\nm,31,Rome\n",
        "name\nAnn Lee\nBo Wu\nCy Young\n",
    ],
)
def test_unusual_respondents_are_neither_header_nor_footer(text, tmp_path):
    assert len(read(saved(tmp_path, text)).data) == 3


def test_qualtrics_and_surveymonkey_headers(tmp_path):
    names, questions = ["StartDate", "EndDate", "Progress", "Q1"], ["Start", "End", "Progress", "How\nold?"]
    body = [["2024-01-01 10:00:00", "2024-01-01 10:05:00", 100 - k, 20 + k] for k in range(5)]
    imports = ['{"ImportId":"x"}'] * 4
    for header in ([names, questions], [names, questions, imports], [names, [], questions, [], imports]):
        survey = read(saved(tmp_path, text_of([*header, *body])))
        assert (cells(survey, "Q1")[0], survey.variables["Q1"].label) == (20, "How old?")
        assert [name for name, variable in survey.variables.items() if not variable.left_out] == ["Q1"]
    monkey = "Respondent ID,Age?,Pets?,\n,Open-Ended Response,Cat,Dog\n1,30,Cat,\n2,40,,Dog\n"
    assert list(read(saved(tmp_path, monkey)).data) == ["Respondent ID", "Age?", "Pets? - Cat", "Pets? - Dog"]


def test_the_header_row_can_be_given(tmp_path):
    rows = [["Sales"], [], [2019, 2020], [1, 2], [3, 4], [5, 6]]
    for path in (saved(tmp_path, text_of(rows)), workbook(tmp_path, data=[["", *row] for row in rows])):
        assert cells(read(path, header_row=3), "2020") == [2, 4, 6]


def test_the_data_sheet_is_chosen_over_a_cover_page(tmp_path):
    path = workbook(tmp_path, Cover=[["About"], ["x"]], Wave1=[NAMES, *BODY], Wave2=[NAMES, *BODY[:20]])
    survey = read(path)
    assert (len(survey.data), "'Wave1'" in survey.notes[0].text) == (30, True)
    assert [len(read(path, sheet=sheet).data) for sheet in ("wave2", 3)] == [20, 20]
    with pytest.raises(InputError, match=r"no sheet 'Wave3'\. Did you mean"):
        read(path, sheet="Wave3")


def test_a_cell_merged_over_rows_holds_for_each(tmp_path):
    rows = [[], ["", "school", "score"], ["", "A", 1], ["", "", 2], ["", "B", 3]]
    assert cells(read(workbook(tmp_path, merge="B3:B4", data=rows)), "school") == ["A", "A", "B"]


def test_content_chooses_the_reader_not_the_name(tmp_path):
    text = text_of([NAMES, *BODY], delimiter="\t")
    sheet = workbook(tmp_path, data=[NAMES, *BODY]).read_bytes()
    for content, name in ((text, "a.xls"), (sheet, "b.csv"), (gzip.compress(text.encode()), "c.tsv.gz")):
        pd.testing.assert_frame_equal(read(saved(tmp_path, content, name)).data, EXPECTED)


def test_raw_cells_and_blocks_keep_the_spelling(tmp_path):
    source = open_source(saved(tmp_path, "id,x\n007,NA\n\n008,1.50\n009,99\n"), Study())
    assert [list(column.values) for column in source.raw().values()] == [
        ["007", "008", "009"],
        ["NA", "1.50", "99"],
    ]
    blocks = source.blocks(["id", "x"], verbatim=["id"], rows=2)
    assert [list(block["id"].values) for block in blocks] == [["007", "008"], ["009"]]


def test_a_row_that_ends_early_is_reported(tmp_path):
    (note,) = read(saved(tmp_path, "a,b,c\n1,2,3\n4,5,6\n7,8")).notes
    assert (note.caution, "line 4" in note.text) == (True, True)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("\n \n", "a.csv", "is empty"),
        ("a,b\n", "a.csv", "no rows of data"),
        ("1,2\n3,4\n5,6\n", "a.csv", "no column names.*--header-row 1"),
        ("1,m\n3,f\n5,m\n", "a.csv", "no column names"),
        ("a,b\n1,x\n2,y\n3,Basel, Stadt\n4,z\n", "a.csv", "Line 4 of a.csv has 3 cells"),
        ("a,b\n" + "1,x\n" * 300 + "3,Basel, Stadt\n", "a.csv", "Line 302 of a.csv has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "a.csv", "line 3 of a.csv is never closed"),
        ('a,b,c\n1,x,1\n2,"y,1\n3,z,1\n4,w",1\n5,v,1\n', "a.csv", "swallows the 2 rows"),
        (bytes(range(256)) * 4, "a.csv", "Or save it again"),
        ("a,b\n1,2\n", "a.sav", "cannot be read"),
        (b"PK\x03\x04broken", "a.xlsx", "cannot be read"),
        ("{}", "a.json", "does not read .json"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content, name))


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    saved(tmp_path, "a\n1\n", "survey.csv")
    with pytest.raises(InputError, match=r"no file .*Did you mean 'survey.csv'"):
        read(tmp_path / "survy.csv")
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_data_past_a_limit_are_refused(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    for data in (
        saved(tmp_path, text_of([NAMES, *BODY * 40])),
        workbook(tmp_path, data=[NAMES, *BODY]),
        EXPECTED,
    ):
        with pytest.raises(InputError, match="limit"):
            read(data)
