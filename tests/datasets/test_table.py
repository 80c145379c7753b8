import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tutor.models.table.preparing import prepare
from tutor.models.table.reading import read

from tutor.core.replies import Refusal


def beetles(count=60):
    random = np.random.default_rng(0)
    rows = [["id", "wing length", "mass", "home", "kind"]]
    for i in range(count):
        wing, mass = random.normal(3 + 2 * (i % 3), 0.8), random.normal(3000, 400)
        home = random.choice(["Île verte", "hill, north"])
        kind = ["Käfer", "stag", "weevil"][i % 3]
        rows.append([str(i + 1), "" if i == 7 else f"{wing:.2f}", f"{mass:.0f}", home, kind])
    return rows


def saved(rows, delimiter=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue().encode(encoding)


def changed(change):
    header, *rows = beetles()
    return [
        header,
        *(
            [change(cell, row, column) for column, cell in enumerate(cells)]
            for row, cells in enumerate(rows)
        ),
    ]


def prepared(content, features=()):
    return prepare(read(content), "kind", features, 0)


VARIANTS = {
    "tabs": saved(beetles(), "\t"),
    "decimal commas": saved(changed(lambda cell, *_: cell.replace(".", ",")), ";"),
    "thousands": saved(changed(lambda cell, _, c: f"{int(cell):,}" if c == 2 else cell)),
    "european thousands": saved(
        changed(
            lambda cell, _, c: (
                f"{int(cell):,}".replace(",", ".") if c == 2 else cell.replace(".", ",")
            )
        ),
        ";",
    ),
    "bom": saved(beetles(), encoding="utf-8-sig"),
    "utf-16": saved(beetles(), "\t", "utf-16"),
    "windows": saved(beetles(), encoding="cp1252", lineterminator="\r\n"),
    "old mac": saved(beetles(), lineterminator="\r"),
    "quoted": saved(beetles(), quoting=csv.QUOTE_ALL),
    "NA": saved(changed(lambda cell, *_: cell or "NA")),
    "?": saved(changed(lambda cell, *_: cell or "?")),
    "blank rows": saved([[], *beetles()[:9], [""] * 5, *beetles()[9:], []]),
    "title": saved([["Beetles, 2020"], [], *beetles()]),
    "padded title": saved([["Beetles", "", "", "", ""], *beetles()]),
    "spaces and case": saved(
        changed(lambda cell, row, _: f" {cell.upper()} " if row % 5 == 0 else cell)
    ),
    "shouted header": saved([[f" {name.upper()}" for name in beetles()[0]], *beetles()[1:]]),
    "units": saved(changed(lambda cell, _, c: f"{cell} mm" if cell and c == 1 else cell)),
    "total row": saved([*beetles(), ["Total", "300", "180000", "", "60"]]),
    "trailing separator": saved([[*row, ""] for row in beetles()]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(name):
    clean, other = prepared(saved(beetles())), prepared(VARIANTS[name])
    assert other.classes == clean.classes == ["Käfer", "stag", "weevil"]
    assert other.features == clean.features
    assert np.array_equal(other.examples.x, clean.examples.x)
    assert np.array_equal(other.examples.y, clean.examples.y)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(changed(lambda cell, *at: "3.O1" if at == (4, 1) else cell)), "Row 6 has '3.O1'"),
        (saved(changed(lambda cell, *at: "1e999" if at == (4, 1) else cell)), "Row 6 has '1e999'"),
        (saved([*beetles()[:5], ["1", "2"], *beetles()[5:]]), "Row 6 has 2 cells"),
        (
            saved([["a", "kind"], *[[f"1,{i}00", i % 2] for i in range(9)]], ";"),
            "thousands or decimals",
        ),
        (saved([["a", "A", "kind"], [1, 2, 3]]), "two columns 'a'"),
        (saved([[1.5, 2, "x"], [2.5, 3, "y"]]), "Add a header row"),
        (b'a,kind\n1,x\n2,"y\n3,x\n4,y\n', "quote in row 3"),
        (saved(beetles()[1:]), "Add a header row"),
        (saved([["a", "kind"], [1, "x"], [2, "x"]]), "needs 2 to 50"),
        (saved([[f"c{i}" for i in range(101)]] * 2), "the limit is 100"),
        (b"a,kind\n" + b"1,2\n" * 200_100, "the limit is 200,000"),
        (b"", "no columns"),
        (b"PK\x03\x04\x00\x00\xff\xfe\x01" * 9, "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(content, message):
    with pytest.raises(Refusal, match=message):
        prepared(content)


@given(
    st.lists(st.sampled_from(["1", "2,5", "kind", "a", ",", ",", ";", '"', "\n", "\n", " ", "\0"]))
)
def test_any_text_is_read_whole_or_refused(parts):
    try:
        sheet = read("".join(parts).encode())
    except Refusal:
        return
    assert {len(cells) for cells in sheet.columns.values()} == {len(sheet.lines)}


def test_numbered_columns_are_a_header():
    assert list(read(b"0,1,2,kind\n5,3,9,x\n4,4,1,y\n").columns) == ["0", "1", "2", "kind"]


def test_scaling_and_filling_ignore_the_held_out_rows():
    clean = prepared(saved(beetles()))
    x, y, held_out, _ = clean.examples
    assert y[held_out].sum(axis=0).tolist() == [4, 4, 4]
    assert x[~held_out, 0].mean() == pytest.approx(0, abs=1e-6)
    wild = changed(lambda cell, row, column: "9999" if held_out[row] and 0 < column < 4 else cell)
    assert prepared(saved(wild)).features == clean.features


def test_an_id_is_left_out_and_a_giveaway_is_named():
    table = prepared(
        saved([[*row, row[4][:2] if i else "code"] for i, row in enumerate(beetles())])
    )
    assert "Left out id: it looks like an id" in " ".join(table.remarks)
    assert table.giveaways == ["code"]


def test_a_table_outlives_its_file(learner, tmp_path):
    path = tmp_path / "my beetles.csv"
    path.write_bytes(saved(beetles(150)))
    assert "wing_length, mass, home, kind" in learner.types("train my beetles.csv")["words"]
    assert learner.does('train "my beetles.csv" target=Kind')["held_out"] > 0.75
    path.unlink()
    later = learner.restarted()
    reply = later.does('ask my-beetles Wing Length=7 home="hill, north"')
    assert reply["answer"] == "weevil"
    assert "Filled with typical values: mass" in reply["words"]
    assert later.does("ask my-beetles row 4")["right"] is not None
    assert "Far outside" in later.does("ask my-beetles mass=3")["words"]
    later.does(
        "why", "show", "mistakes", "train my-beetles hidden=4 features=wing_length", "compare"
    )
    later.does("show", "export my-beetles beetles.py", "runs", "models", "help my-beetles")


def test_a_file_cannot_take_a_built_in_models_name(learner):
    assert (
        learner.does("export iris iris.csv", "train iris.csv target=species")["model"] == "my-iris"
    )
