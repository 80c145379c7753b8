import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.learner import TUTOR, environment
from tutor.conversation import registry
from tutor.subjects import catalog

ROOT = Path(__file__).parent.parent


def named_in(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return set(re.findall(r"`([\w-]+)", text))


def test_every_command_is_documented():
    assert {command.name for command in registry.every().values()} <= named_in("commands.md")


@pytest.mark.parametrize("model", catalog.built_in().values(), ids=lambda model: model.name)
def test_every_model_and_option_is_documented(model):
    assert {model.name, *(option.name for option in model.options.declared)} <= named_in(
        "models.md"
    )


def test_a_wheel_is_whole_and_a_new_model_needs_only_a_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    folder = tmp_path / "tutor/models/same"
    shutil.copytree(tmp_path / "tutor/models/xor", folder, ignore=shutil.ignore_patterns("shipped"))
    source = (folder / "__init__.py").read_text()
    (folder / "__init__.py").write_text(
        source.replace('name = "xor"', 'name = "same"\n    gate = "or"')
    )
    variables = environment(tmp_path / "home")
    subprocess.run(
        [sys.executable, "-m", "tutor.rebuild", "same"], cwd=tmp_path, env=variables, check=True
    )
    lines = "learn perceptron\nwhat is a bias\nask 57+8=\nask iris 1 1\nexport logistic l.cpp\n"
    lines += "show same\nask same 1 1\nexport same\n"
    done = subprocess.run(
        TUTOR, input=lines, cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "1 or 1 = 1 ✓" in done.stdout
