import ast
import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tutor.insight import trace
from tutor.subjects import catalog

# One process runs every script, since importing Keras takes longer than most of them.
WITHOUT_THE_TUTOR = "import sys; sys.modules['tutor'] = None\n"
RUN_SCRIPTS = """
import runpy
for name in sys.argv[1:]:
    print("script", name)
    runpy.run_path(name + ".py", run_name="__main__")
"""
LOAD_MODELS = """
import json, keras, numpy as np
for name in sys.argv[1:]:
    model, x = keras.saving.load_model(name + ".keras"), np.load(name + ".npy").astype("float32")
    x = np.split(x, [model.inputs[0].shape[1]], axis=1) if len(model.inputs) > 1 else x
    print(json.dumps(np.asarray(model(x)).tolist()))
"""
NASTY = 'a""";print(1)#\\ $x$'


def python(code, *words):
    done = subprocess.run(
        [sys.executable, "-P", "-c", WITHOUT_THE_TUTOR + code, *words],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


@pytest.fixture
def names(learner, tmp_path):
    """Every model, and a table whose names try to be code."""
    learner.does("export iris flowers.csv")
    path, quoted = tmp_path / "flowers.csv", '"{}"'.format(NASTY.replace('"', '""'))
    path.write_text(path.read_text().replace("setosa", quoted).replace("petal_width", quoted))
    learner.does("train flowers.csv target=species", "set or w1=-1")
    learner.does("train seq2seq digits=2 teacher=on steps=2500")
    return [*catalog.built_in(), "flowers"]


def test_every_script_trains_to_a_like_result(learner, names, tmp_path):
    for name in names:
        learner.does(f"export {name} {name}.py")
    printed = python(RUN_SCRIPTS, *names).split("script ")[1:]
    for name, text in zip(names, printed, strict=True):
        accuracy = float(re.search(r"training accuracy: ([\d.]+)%", text)[1]) / 100
        assert accuracy == pytest.approx(learner.run(name).score.accuracy, abs=0.03), name
    assert (
        learner.does("show adder code")["text"].splitlines()[0]
        in (tmp_path / "adder.py").read_text()
    )
    constants = [
        n.value
        for n in ast.walk(ast.parse((tmp_path / "flowers.py").read_text()))
        if isinstance(n, ast.Constant)
    ]
    assert NASTY in constants


def test_plain_keras_opens_every_saved_model(learner, names):
    wanted = []
    for name in names:
        learner.does(f"export {name} {name}.keras")
        run = learner.run(name)
        np.save(name, x := learner.session.lab.model(name).examples(run.options).x[-4:])
        wanted.append(trace.outputs(run, x))
    for line, outputs in zip(python(LOAD_MODELS, *names).splitlines(), wanted, strict=True):
        np.testing.assert_allclose(json.loads(line), outputs, atol=1e-4)


@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler is installed")
@pytest.mark.parametrize("options", ["", "loss=squared batch=1 seed=2", "batch=5 lr=0.1 steps=300"])
def test_the_compiler_trains_the_same_weights(learner, tmp_path, options):
    weights = learner.does(f"train logistic {options}")["weights"]
    command = shlex.split(learner.does("export logistic my fit.cpp")["text"].splitlines()[-1])
    subprocess.run(command, check=True)
    printed = subprocess.run([tmp_path / "my fit"], capture_output=True, text=True).stdout
    found = {name: float(value) for name, value in re.findall(r"(\w) = (\S+)", printed)}
    assert found == pytest.approx(weights, abs=1e-4)
    source = tmp_path / "my fit.cpp"
    source.write_text(source.read_text().replace("-= rate * slope.b", "+= 0"))
    assert b"static assertion failed" in subprocess.run(command, capture_output=True).stderr


def test_pictures(learner, tmp_path):
    learner.does("export iris iris.png", "show adder loss", "export adder adder.svg")
    learner.does("show playground units", "export plot units.png")
    assert (tmp_path / "iris.png").read_bytes().startswith(b"\x89PNG")
    assert "held out" in (tmp_path / "adder.svg").read_text()


def test_without_matplotlib_the_message_says_how_to_add_it(learner, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert ".[plot]" in learner.types("export iris iris.png")["text"]
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_nothing_is_overwritten_unless_told(learner, tmp_path):
    (tmp_path / "xor.py").write_text("mine")
    assert "--force" in learner.types("export xor xor.py")["text"]
    assert (tmp_path / "xor.py").read_text() == "mine"
    learner.does("export xor xor.py --force")
    assert "keras" in (tmp_path / "xor.py").read_text()


def test_notes_hold_answers_and_runs_as_text(pupil, tmp_path):
    pupil.does("learn demo 3", "a", "b", "learn demo 8", "# ``` <script>", "", "train xor hidden=0")
    pupil.does("export notes notes.md")
    notes = (tmp_path / "notes.md").read_text()
    assert "- wrong: ` a ` (A circle)\n- right: ` b ` (A straight line)" in notes
    assert "` train xor hidden=0 `" in notes
    assert "<script>" not in MarkdownIt().render(notes)
