import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.core.errors import InputError
from alzfuse.tables import sheets
from alzfuse.tables.findings import Findings
from alzfuse.tables.table import Table, read_table
from alzfuse.tables.values import date_readings, number_readings

CLEAN = "subject,site,value,date\n007,Zürich,1.25,2020-03-04\nNA,Málaga,0.5,2020-12-31\n"
DAYS = [date(2020, 3, 4).toordinal(), date(2020, 12, 31).toordinal()]


@pytest.fixture
def table(tmp_path):
    def read(content, findings=None):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = sheets.read_rows(path, "t.csv", ("subject", "value"), findings or Findings())
        return Table("t.csv", rows, findings)

    return read


def column(*cells):
    return "subject\tvalue\n" + "".join(f"s{row}\t{cell}\n" for row, cell in enumerate(cells))


def assert_clean(table):
    assert list(table.ids("subject")) == ["007", "NA"]
    assert list(table.text("site")) == ["Zürich", "Málaga"]
    assert list(table.numbers("value")) == [1.25, 0.5]
    assert list(table.days("date")) == DAYS


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        ("Données\n".encode("cp1252") + CLEAN.encode()),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("1.25", '"1,25"').replace("0.5", '"0,5"'),
        CLEAN.replace("subject,site,value", " SUBJECT ,Site,\xa0Value"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "Total,,1.75,\n",
        CLEAN.replace("ü", "u\u0308"),
        "Subject list, May; final\n\n" + CLEAN,
        CLEAN.replace("NA,", "subject,site,value,date\nNA,"),
        CLEAN.replace("2020-03-04", "3/4/2020").replace("2020-12-31", "12/31/2020"),
        CLEAN.replace("2020-03-04", "04.03.2020").replace("2020-12-31", "31.12.2020"),
        CLEAN.replace("2020-03-04", "4-Mar-20").replace("2020-12-31", "2020-12-31T23:59:00Z"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(table, content):
    assert_clean(table(content))


def test_a_workbook_reads_as_the_clean_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Title"],
        [],
        ["Subject", "Site", "Value", "Date"],
        [7, "Zürich", 1.25, datetime(2020, 3, 4)],
        ["NA", "Málaga", "0,5", "2020-12-31"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["subject"], Findings())
    assert_clean(table)
    assert list(table.rows) == [4, 5]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "t.xlsx", ["subject"], Findings())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("s1,1.5\ns2,2.5\n", "no header"),
        (b"\xd0\xcf\x11\xe0\0\0\x81\x8d", "Save it as CSV UTF-8"),
        (b"PK\x05\x06" + bytes(18), "not a sound .xlsx"),
        ("subject,value\ns1,1,5\n", r"more cells than the header(.|\n)*row 2"),
        ("subject,value,,\ns1,1,,\ns2,1,5,\n", r"more cells than the header(.|\n)*row 3"),
        ("subject,value\ns1,1,,5\n", r"more cells than the header(.|\n)*row 2"),
        ("subject,value,x\ns1,1,2\ns2,5\n", r"fewer cells than the header(.|\n)*row 3"),
        ('subject,value\n\ns1,"1\ns2,2\n', "row 3: a quotation mark"),
        ('""subject"",""value""\n""s1"",""1""\n', "quotation marks too many"),
        ('"subject,value"\n"s1,1"\n', "quotation marks too many"),
        ('subject,""value""\ns1,1\n', "quotation marks too many"),
        ("a,1,2\nsubject,value,x\nz,3,4\n", "row 1: a row of data lies above the header"),
        ("subject,value,VALUE\ns1,1,2\n", "several columns"),
        ("subject,other\ns1,1\n", r"it has subject, other.*no column value"),
        (column("1", "high"), r"not a number(.|\n)*t.csv, row 3: 'high'"),
        (column("1\xa0500").encode("cp1252"), "row 2: value has characters that are not UTF-8"),
        (column("inf"), "not a number"),
        (column("1e999"), "not a number"),
        (column("9" * 400), "not a number"),
        (column("<0.1"), "not a number"),
        (column("1,234"), "decimals or thousands"),
        (column("0,5", "1.234"), "decimals or thousands"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content).numbers("value")


def test_jottings_beyond_an_empty_column_are_passed_over(table):
    assert table("subject,value,,\ns1,1,,\ns2,2,,seen\n").numbers("value").tolist() == [1, 2]


def test_the_table_or_the_range_tells_decimals_from_thousands(table):
    assert list(table(column("1,234", "0,5")).numbers("value")) == [1.234, 0.5]
    assert list(table(column("1.234")).numbers("value")) == [1.234]
    assert list(table(column("1,234", "1 500")).numbers("value", 700, 2600)) == [1234, 1500]
    assert list(table(column("1,234.5", "1.234,5")).numbers("value")) == [1234.5, 1234.5]


def test_missing_codes_and_censored_values(table):
    cells = column("-4", "−4,0", "n/a", "", "<0.1", "> 1700")
    values = table(cells).numbers("value", 0, codes=[-4], censored=True)
    assert list(values.fillna(-1)) == [-1, -1, -1, -1, 0.1, 1700]


def test_day_and_month_are_never_guessed(table):
    cells = column("03/04/2020", "05/05/2020")
    with pytest.raises(InputError, match=r"data.date_order.* \[1\]\n.*row 2: '03/04/2020'"):
        table(cells).days("value")
    assert table(cells).days("value", "month-first")[2] == DAYS[0]
    assert table(cells).days("value", "day-first")[2] == date(2020, 4, 3).toordinal()


@pytest.mark.parametrize(
    "cells", [("13/01/2020", "01/14/2020", "01/02/2020"), ("20/03/04",), ("43894",)]
)
def test_dates_in_mixed_orders_or_as_serial_numbers_are_refused(table, cells):
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        table(column(*cells)).days("value")


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "a\\b", "..", "=1+1", "-1", "@x", "<b>", "x" * 81]
)
def test_an_id_cannot_be_a_path_markup_or_a_formula(table, name):
    with pytest.raises(InputError, match="cannot be an id"):
        table(column(name)).ids("value")


@pytest.mark.parametrize("name", ["7.0", "7,00", "1.23457E+11", "1,23457E+11", "1e+05", "3-Mar"])
def test_an_id_that_a_spreadsheet_mangled_is_refused(table, name):
    with pytest.raises(InputError, match=r"turned into a number or a date(.|\n)*row 3"):
        table(column("8", name)).ids("value")


def test_ids_that_only_resemble_numbers_stay(table):
    names = ["7.0", "7.1", "1E5", "MAR-01", "123457000000"]
    assert list(table(column(*names)).ids("value")) == names


def test_every_skipped_row_is_reported(table):
    findings = Findings()
    text = "My list\n" + CLEAN.replace("NA,", "subject,site,value,date\nNA,") + "Mean,,0.9,\n"
    assert_clean(table(text, findings))
    assert [each.where for each in findings.warnings] == [f"t.csv, row {n}" for n in (1, 4, 6)]


@given(st.lists(st.sampled_from(["a,CN,1", "Sum,CN,1", "total,,2", "mean,0,1", "sum,,", "b,0,1"])))
def test_each_row_is_read_or_reported_and_one_with_text_is_read(tmp_path_factory, lines):
    path, findings = tmp_path_factory.getbasetemp() / "rows.csv", Findings()
    path.write_text("\n".join(["subject,label,value", *lines]))
    read = list(read_table(path, ["subject"], findings).rows)
    reported = [int(each.where.split()[-1]) for each in findings.warnings]
    assert sorted(read + reported) == list(range(2, len(lines) + 2))
    assert all(lines[row - 2] in ("total,,2", "mean,0,1") for row in reported)


@pytest.mark.parametrize(
    ("saved", "computed", "value"),
    [
        ("><f>1+1</f><v />", False, None),
        ("><f>1+1</f><v>0</v>", False, None),
        ("><f>1-1</f><v>0</v>", True, 0),
        ("><f>1+1</f><v>2</v>", True, 2),
        (' t="str"><f>""</f><v></v>', True, float("nan")),
    ],
)
def test_a_formula_needs_its_saved_result(tmp_path, saved, computed, value):
    book = openpyxl.Workbook()
    for row in (["subject", "value", "unread"], ["s1", "=1+1", "=2+2"]):
        book.active.append(row)
    book.calculation.fullCalcOnLoad = None if computed else True
    book.save(tmp_path / "made.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "made.xlsx") as made,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as edited,
    ):
        for part in made.namelist():
            text = re.sub(r"><f>1\+1</f><v ?(/|></v)>", saved, made.read(part).decode())
            edited.writestr(part, text)
    table = read_table(tmp_path / "t.xlsx", ["subject"], Findings())
    if value is None:
        with pytest.raises(InputError, match="row 2: value has a formula without a saved result"):
            table.numbers("value")
    else:
        assert list(table.numbers("value")) == pytest.approx([value], nan_ok=True)


def test_findings_gather_every_bad_cell(table):
    findings = Findings()
    values = table(column("x", "5", "500"), findings).numbers("value", 0, 100)
    assert list(values.notna()) == [False, True, False]
    assert [each.where for each in findings.problems] == [
        "t.csv, row 2: 'x'",
        "t.csv, row 4: '500'",
    ]


def test_a_table_past_the_limits_is_refused(table, monkeypatch):
    with pytest.raises(InputError, match="16,384 columns"):
        table("subject" + ",x" * 20_000)
    monkeypatch.setattr(sheets, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="may take"):
        table(CLEAN)


@given(st.floats(-1e15, 1e15))
def test_any_number_reads_back_under_its_own_mark(value):
    assert number_readings(repr(value))["."] == value
    assert number_readings(repr(value).replace(".", ","))[","] == value


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)))
def test_any_date_reads_back(day):
    for style in ("%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%B %d, %Y", "%Y/%m/%d 1:02:03 PM"):
        assert set(date_readings(day.strftime(style)).values()) == {day}
    assert date_readings(day.strftime("%d/%m/%Y"))["day-first"] == day


@given(st.text("0123456789²٣.,-/: eEMar", max_size=12))
def test_no_text_breaks_the_parsers(text):
    assert all(isinstance(value, float) for value in number_readings(text).values())
    assert all(isinstance(value, date) for value in date_readings(text).values())
