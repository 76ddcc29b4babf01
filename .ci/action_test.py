"""Runs the shell steps of action.yml as GitHub would, and notes the others."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PROGRAM = Path(sys.prefix) / "bin" / "tensorsift"


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.summary = folder / "summary.md"

    def run(self, **inputs):
        """The exit status of the first step that fails, or 0."""
        defaults = {name: entry.get("default", "") for name, entry in ACTION["inputs"].items()}
        inputs = defaults | {name.replace("_", "-"): value for name, value in inputs.items()}
        self.context = {f"inputs.{name}": str(value) for name, value in inputs.items()}
        self.context["runner.temp"] = str(self.folder)
        self.used = []
        for step in filter(self.is_due, ACTION["runs"]["steps"]):
            if "uses" in step:
                self.used.append((step["uses"].partition("@")[0], self.expand(step["with"])))
            elif status := self.run_shell(step):
                return status
        return 0

    def is_due(self, step):
        terms = re.findall(r"(\S+) ([=!])= '(\w*)'", step.get("if", ""))
        return all((self.context.get(a, "") == b) == (sign == "=") for a, sign, b in terms)

    def expand(self, table):
        def value_of(match):
            return self.context.get(match[1], "")

        return {k: re.sub(r"\$\{\{ (\S+) \}\}", value_of, str(v)) for k, v in table.items()}

    def run_shell(self, step):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        environment = {
            **os.environ,
            **self.expand(step.get("env", {})),
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_OUTPUT": outputs,
            "GITHUB_STEP_SUMMARY": self.summary,
            "RUNNER_TEMP": self.folder,
        }
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        status = subprocess.run(command, cwd=self.folder, env=environment).returncode
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return status


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_no_expression_is_pasted_into_a_script():
    steps = list(ACTION["runs"]["steps"])
    for path in (ROOT / ".github" / "workflows").glob("*.yml"):
        for job in yaml.safe_load(path.read_text())["jobs"].values():
            steps += job["steps"]
    assert [step for step in steps if "${{" in step.get("run", "")] == []


def test_inputs_stay_text(job, tmp_path):
    echo = tmp_path / "my program"
    echo.write_text(
        f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open('seen', 'w'))"
    )
    echo.chmod(0o755)
    odd = "a b'\"; $(touch ran) `touch ran`\nstatus=1"
    status = job.run(
        program=echo, target=odd, baseline_python="old python", arguments="--ops *\n $(touch ran)"
    )
    assert json.loads((tmp_path / "seen").read_text()) == [
        "fuzz",
        f"--target={odd}",
        "--python=python3",
        "--baseline-python=old python",
        "--out=tensorsift-out",
        *["--ops", "*", "$(touch", "ran)"],
        "--junit=tensorsift-out/junit.xml",
        f"--summary={job.summary}",
    ]
    assert status == 0
    assert not (tmp_path / "ran").exists()
    assert re.fullmatch(r"[\w.-]+", job.used[-1][1]["name"])


def test_a_finding_fails_the_job_after_it_is_saved_until_it_is_accepted(job, tmp_path):
    inputs = {
        "program": PROGRAM,
        "target": "engine:eager",
        "seed": 1,
        "runs": 200,
        "shard": "1/2",
        "out": "my campaign",
        "resume": "true",
        "arguments": "--fault neg-subtracts-from-zero --ops neg --kind programs --jobs 1",
    }
    assert job.run(**inputs) == 1
    assert [name for name, _ in job.used] == [
        "actions/cache/restore",
        "actions/cache/save",
        "actions/upload-artifact",
    ]
    assert job.used[-1][1]["name"] == "tensorsift-engine-eager-1-2"
    outputs = job.expand({name: entry["value"] for name, entry in ACTION["outputs"].items()})
    assert outputs["status"] == "1"
    assert "neg" in (tmp_path / outputs["report"]).read_text()
    assert "neg" in job.summary.read_text()
    assert ElementTree.parse(tmp_path / outputs["junit"]).findall(".//failure")

    accept = [PROGRAM, "accept", "my campaign", "--known", "known.toml"]
    subprocess.run(accept, cwd=tmp_path, check=True)
    assert job.run(**inputs, known="known.toml") == 0


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [({"target": "troch"}, "troch"), ({"target": ""}, "target"), ({"program": "absent"}, "absent")],
)
def test_a_campaign_that_cannot_run_fails_the_job(job, capfd, inputs, cause):
    assert job.run(**{"program": PROGRAM, "target": "engine", **inputs}) == 2
    assert cause in "".join(capfd.readouterr())
