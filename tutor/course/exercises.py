"""Grades a learner's Python by what it does, in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from tutor.course.grading import Verdict
from tutor.course.lesson import Task

SECONDS = 3
RUNNER = Path(__file__).with_name("exercise_runner.py")


def run_cases(source: str, task: Task) -> list[dict[str, Any]]:
    """For each case that finished: what came out, and whether that is what was wanted."""
    job = json.dumps({"source": source, "cases": task.cases, "seconds": SECONDS})
    try:
        results = subprocess.run(
            [sys.executable, "-I", str(RUNNER)],
            input=job.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=SECONDS,
        ).stdout
        ending = "no result: Python stopped before it finished"
    except subprocess.TimeoutExpired as late:
        results = late.stdout or b""
        ending = f"no result within {SECONDS} seconds. Does a loop never end?"
    found = [json.loads(line) for line in results.splitlines()]
    return found if len(found) == len(task.cases) else [*found, {"got": ending, "same": False}]


def grade_code(task: Task, source: str) -> Verdict:
    results = run_cases(source, task)
    for case, result in zip(task.cases, results, strict=False):
        if result["same"]:
            continue
        rows = {"input": case.call, "came out": result["got"], "wanted": case.wanted}
        rows |= {"printed": result["printed"]} if result.get("printed") else {}
        report = "\n".join(f"    {name:9} {' '.join(text.split())}" for name, text in rows.items())
        # A likely mistake is known by behaving the same, however it is written.
        outputs = [each["got"] for each in results]
        for answer in task.answers:
            if answer.reply and [each["got"] for each in run_cases(answer.text, task)] == outputs:
                return Verdict(False, f"{answer.reply}\n\n{report}")
        nothing = " Does your function `return` its result?" if result["got"] == "None" else ""
        return Verdict(False, f"Here is a case that differs.{nothing}\n\n{report}")
    return Verdict(True)
