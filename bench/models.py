"""How the measured oracle does on sound models, and on faulty ones. See bench/README.md."""

from __future__ import annotations

import argparse
import itertools
import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from .model_zoo import MODELS, PRECISIONS, snippet
from .subjects import ROOT, TENSORSIFT

_FAULTY = Path(__file__).with_name("faulty_backend.py")


def replay(texts: dict[str, str], target: str, python: str, folder: Path, wanted: str) -> None:
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(text)
    files = [f"{name}.py" for name in texts]
    command = [str(TENSORSIFT), "replay", "--json", "--target", target, "--python", python, *files]
    verdicts: Counter[str] = Counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        for line in map(json.loads, process.stdout or ()):
            verdicts[line["verdict"]] += 1
            details = (line.get(key, "") for key in ("file", "verdict", "place", "why", "error"))
            print("  " if line["verdict"] == wanted else "! ", *details, flush=True)
    print(dict(verdicts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("sound", "faulty"))
    parser.add_argument("--python", default=str(ROOT / ".venvs/torch/bin/python"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--out", help="keep the snippets in this folder")
    options = parser.parse_args()
    draw = random.Random(options.seed)
    sound, faulty = {}, {}
    for name, precision in itertools.product(options.only, PRECISIONS):
        text = sound[f"{name}-{precision}"] = snippet(name, precision, options.seed)
        for place in ("intermediate", "gradient"):
            fault = {
                place: f"{draw.random():.3f}",
                "error": "0.01" if precision == "float32" else "0.1",
            }
            faulty[f"{name}-{precision}-{place}"] = f"{text}\nFAULT = {fault}\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.out or scratch)
        folder.mkdir(exist_ok=True)
        if options.part == "sound":
            replay(sound, "torch:inductor", options.python, folder, "agree")
        else:
            replay(faulty, str(_FAULTY), options.python, folder, "diverge")


if __name__ == "__main__":
    main()
