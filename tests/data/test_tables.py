"""Tables as people save them give the clean table's samples, or a message that leads to them."""

import csv
import re
import shlex
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REAL_DATA, TINY, picture

from tlrun.config.datasets import Table
from tlrun.data import limits, sheets, table

AWKWARD = ["007", "1e5", "318e4052", "NA", "None", "nan", "1,5", 'a "b"', "a;b", "健康", "HER2+", "${x}"]


def words(images, *more):
    return ("dataset=table", f"dataset.path={images / 'index.csv'}", *more)


def read(images, name="index.csv", **settings):
    samples = table.read(Table(path=str(images / name), file="path", label="label", group="who", **settings))
    return samples.ids, samples.labels, samples.groups


def edit(images, change):
    index = pd.read_csv(images / "index.csv", dtype=str)
    change(index).to_csv(images / "index.csv", index=False)


def with_cell(row, column, value):
    def change(index):
        index.loc[row - 2, column] = value
        return index

    return change


@given(
    rows=st.lists(st.lists(st.sampled_from(AWKWARD), min_size=3, max_size=3), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    above=st.sampled_from([[], [["Study 7, labels; final"], []], [["Label", "", ""]]]),
    header=st.sampled_from([["path", "label", "who"], [" Path", "LABEL ", "who"]]),
    blank=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_cells_come_back_as_typed_however_the_file_was_saved(rows, delimiter, ending, encoding, above, header, blank):
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "index.csv")).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter, lineterminator=ending).writerows(
                [*above, header, *blank, *rows, *blank]
            )
        found = sheets.read(path, ["path", "label"], None)

    assert found.to_numpy().tolist() == rows
    assert found.index[0] == len(above) + len(blank) + 2


def test_a_workbook_reads_as_it_is_shown(images):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("labels")
    sheet.append(["Labels"])
    sheet.append(["Path", "Label", "Who"])
    for row in pd.read_csv(images / "index.csv").itertuples():
        sheet.append([row.path, row.label, row.who])
        sheet.cell(sheet.max_row, 3).number_format = "000"
    book.save(images / "index.xlsx")

    assert read(images, "index.xlsx") == read(images)


@pytest.mark.parametrize(
    "spell",
    [
        lambda path: path.replace("/", "\\"),
        lambda path: f"./{path} ",
        lambda path: path.upper(),
        lambda path: Path(path).name,
        lambda path: Path(path).stem,
        lambda path: str(Path("images", path).absolute()),
        lambda path: f"D:\\study\\{path}",
    ],
    ids=["backslashes", "dot", "case", "name", "bare id", "absolute", "another machine"],
)
def test_files_are_found_however_they_are_named(images, spell):
    clean = read(images)
    edit(images, lambda index: index.assign(path=index["path"].map(spell), label=index["label"] + " ")[::-1])

    assert read(images) == clean


def test_a_table_may_lie_apart_from_its_images(refusal, images, tmp_path):
    clean = read(images)
    (tmp_path / "tables").mkdir()
    (images / "index.csv").rename(tmp_path / "tables" / "index.csv")

    assert "dataset.root" in refusal(*words(tmp_path / "tables"))
    assert read(tmp_path / "tables", root=str(images)) == clean


def test_a_bare_id_that_fits_several_files_names_them(refusal, images):
    edit(images, with_cell(2, "path", "patient000_0"))
    picture(1).save(images / "ill" / "patient000_0.jpg")

    assert "row 2, patient000_0: healthy/patient000_0.png or ill/patient000_0.jpg" in refusal(*words(images))


def test_one_message_names_every_faulty_row_and_skipping_is_counted(refusal, train, images):
    for fault in [(3, "label", ""), (5, "path", "healthy/gone.png"), (7, "label", "ill, healthy")]:
        edit(images, with_cell(*fault))

    message = refusal(*words(images))
    assert re.findall(r"row (\d)", message) == ["3", "7", "5"]
    done = train(*words(images, re.search(r"dataset.skip=[\w,]+", message)[0]))
    assert len(done.predictions) == 27
    assert done.stderr.count("Left out by dataset.skip") == 3


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ((4, "label", "Healthy"), "Healthy (row 4) and healthy"),
        ((4, "who", ""), "No who in row 4"),
        ((4, "path", "ill/patient100_0.png"), "ill/patient100_0.png (rows 4, 17)"),
    ],
)
def test_an_ambiguous_row_is_named(refusal, images, fault, expected):
    edit(images, with_cell(*fault))

    assert expected in refusal(*words(images, "dataset.group=who"))


def test_a_row_that_is_there_twice_is_used_once(images):
    clean = read(images)
    edit(images, lambda index: pd.concat([index, index[:1]]))

    assert read(images) == clean
    assert "row 32" in table.read(Table(path=str(images / "index.csv"), file="path", label="label")).notes[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "no rows"),
        (b"path,label\n", "no rows"),
        ("path,label\na.png,bénin\n".encode("cp1252"), "CSV UTF-8"),
        (b"path,label\na.png,ill,badly\n", "more cells than its header in rows 2"),
        (b'path,label\na.png,"ill\nb.png,ill\n', "never closed"),
        (b"path,label,label\na.png,ill,ill\n", "more than one column called label"),
        (b"image;diagnosis\na.png;ill\n", "dataset.file=COLUMN dataset.label=COLUMN. Its columns are: image (a.png"),
    ],
)
def test_a_broken_table_gets_its_cause(refusal, images, content, expected):
    (images / "index.csv").write_bytes(content)

    assert expected in refusal(*words(images))


@pytest.mark.parametrize(("limit", "value"), [("ROWS", 29), ("CLASSES", 1), ("TABLE_BYTES", 99)])
def test_a_table_past_a_limit_is_refused(refusal, images, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)

    assert re.search(f"limit(,| is) {value}", refusal(*words(images)))


@pytest.mark.parametrize("name", ["patient", "Subject ID", "slide_no"])
def test_a_column_of_patients_must_be_answered_for(refusal, train, images, name):
    edit(images, lambda index: index.rename(columns={"who": name}))

    assert f"dataset.group={shlex.quote(name)} to keep" in refusal(*words(images))
    assert "every image taken as independent" in train(*words(images, "dataset.group=none")).summary["caveats"]


@pytest.mark.parametrize(
    ("where", "count"), [("part=0|2", 18), ("part!=0;label=ill", 9), ("Who>=4; who<102", 9), ("part=1", 12)]
)
def test_rows_can_be_filtered(images, where, count):
    assert len(read(images, where=where)[0]) == count


def test_a_patient_with_several_groups_is_warned_of(images):
    edit(images, lambda index: index.assign(patient=index["who"].str[:2]))
    samples = table.read(Table(path=str(images / "index.csv"), file="path", label="label", group="who"))

    assert "one patient has more than one who" in samples.notes[0]


def test_a_filter_with_a_typo_is_refused(refusal, images):
    assert "Did you mean healthy?" in refusal(*words(images, "dataset.where=label!=helthy"))


@pytest.mark.skipif(not (REAL_DATA / "blood").exists(), reason="needs the blood smears")
def test_the_messages_alone_lead_to_a_run_on_a_real_table(tlrun):
    typed = [
        "dataset=table",
        f"dataset.path={REAL_DATA / 'blood/labels.csv'}",
        "dataset.file=Image",
        "dataset.label=Category",
    ]
    for _ in range(3):
        done = tlrun("check", *typed, *TINY)
        typed += [shlex.split(word)[0] for word in re.findall(r"(dataset\.\w+=\S+)\.$", done.stderr, re.MULTILINE)]

    assert done.status == 0
    assert "348 samples" in done.stdout


@pytest.mark.parametrize(("typed", "cause"), [("ill,rare", "Several labels"), ("ill.", "spelled in several ways")])
def test_an_odd_label_is_no_class_even_when_a_filter_drops_its_part(train, images, typed, cause):
    table = pd.read_csv(images / "index.csv", dtype=str)
    table.loc[[0, 1], "label"] = ["rare", typed]
    table.to_csv(images / "index.csv", index=False)

    done = train("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.where=label!=rare")

    assert (done.status, cause in done.stderr) == (2, True)
