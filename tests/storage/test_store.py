import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.learner import TUTOR, Learner, command_line, environment
from tutor.core.replies import Refusal
from tutor.storage.store import Store


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path / "tutor.sqlite")
    learner = Learner(tmp_path, course=Learner.DEMO)
    assert learner.does("lessons")["lessons"][0]["done"] == 2
    assert learner.does("learn")["step"] == "a-word"
    runs = [run["run"] for run in learner.does("runs")["runs"]]
    assert runs == ["and-1", "xor-1", "xor-2", "adder-1", "flowers-1"]
    assert learner.does("ask and 1 0")["answer"] == "1"
    assert learner.does("ask xor 1 0")["run"] == "xor-1"
    assert learner.does("ask flowers petal_length=1.4 petal_width=0.2")["answer"] == "setosa"
    for run in runs[1:]:
        learner.does(
            f"show {run}",
            f"show {run} loss",
            f"mistakes {run}",
            f"export {run} {tmp_path / run}.py",
        )


def test_two_tutors_at_once_both_keep_their_work(tmp_path):
    (tmp_path / "lines").write_text("set and b=-0.6\n" * 40)
    with (tmp_path / "lines").open() as first, (tmp_path / "lines").open() as second:
        tutors = [
            subprocess.Popen(
                TUTOR, stdin=lines, stdout=subprocess.DEVNULL, env=environment(tmp_path)
            )
            for lines in (first, second)
        ]
        assert [tutor.wait() for tutor in tutors] == [0, 0]
    assert len({run["run"] for run in Learner(tmp_path).does("runs")["runs"]}) == 80


@pytest.mark.parametrize("kept", [0, 4096], ids=["header", "tables"])
def test_a_damaged_store_is_set_aside(tmp_path, kept):
    command_line(tmp_path, "set", "and", "b=1")
    path = tmp_path / "tutor.sqlite"
    damaged = path.read_bytes()[:kept].ljust(path.stat().st_size, b"?")
    path.write_bytes(damaged)
    assert "was damaged" in Learner(tmp_path).does("ask 57+8=")["words"]
    [aside] = tmp_path.glob("*damaged*")
    assert aside.read_bytes() == damaged


def test_a_damaged_run_is_passed_over(tmp_path):
    command_line(tmp_path, "set", "and", "b=1")
    with closing(sqlite3.connect(tmp_path / "tutor.sqlite")) as database, database:
        database.execute("UPDATE runs SET arrays = x'00'")
    reply = Learner(tmp_path).does("ask and 0 0")
    assert reply["run"] == "and-shipped"
    assert "and-1 is damaged" in reply["words"]


def test_a_newer_store_is_refused_untouched(tmp_path):
    database = sqlite3.connect(tmp_path / "tutor.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = (tmp_path / "tutor.sqlite").read_bytes()
    with pytest.raises(Refusal, match="newer tutor"):
        Store(tmp_path).models()
    assert (tmp_path / "tutor.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "pragma", ["query_only = 1", "max_page_count = 1"], ids=["read-only", "full"]
)
def test_a_disk_that_fails_is_reported_and_work_goes_on(tmp_path, pragma):
    learner = Learner(tmp_path, course=Learner.DEMO)
    learner.does("learn demo 2", "0.5")
    learner.session.store.database.connection.execute(f"PRAGMA {pragma}")
    told = [learner.does(f"set and b={b}")["words"] for b in range(5)]
    assert sum("Nothing is being saved" in words for words in told) == 1
    assert learner.does("ask and 0 0")["answer"] == "1"
    assert learner.does("lessons")["lessons"][0]["done"] == 1
    assert learner.restarted().does("lessons")["lessons"][0]["done"] == 1


def test_a_folder_that_cannot_be_made_still_lets_ask_work(tmp_path):
    (tmp_path / "file").touch()
    reply = Learner(tmp_path / "file" / "home").does("ask 57+8=")
    assert reply["answer"] == "65"
    assert "Nothing is being saved" in reply["words"]
