"""Prints action.yml as a reusable workflow, since actionlint checks the steps of workflows only."""

import sys
from pathlib import Path

import yaml

action = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text())
inputs = {name: {**entry, "type": "string"} for name, entry in action["inputs"].items()}
job = {
    "runs-on": "ubuntu-24.04",
    "outputs": {name: entry["value"] for name, entry in action["outputs"].items()},
    "steps": action["runs"]["steps"],
}
yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, sys.stdout)
