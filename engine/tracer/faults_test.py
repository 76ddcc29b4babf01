"""Each planted fault of the tracer changes the outcome of a small program."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

# Prints whether the traced calls equal the eager ones. The alarm ends a hang.
SCRIPT = """
import signal, sys
from types import SimpleNamespace
from tensorsift.engine import symbolic_translate, to_tensor

def observe(source, calls, wrap):
    names = {"t": to_tensor, "SimpleNamespace": SimpleNamespace, "G": 0}
    exec(source, names)
    seen = []
    for arguments in eval(calls, names):
        try:
            result = wrap(names["f"])(*arguments)
        except Exception as error:
            result = type(error)
        seen.append(repr((result, arguments, names["G"])))
    return seen

signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
for source, calls in zip(sys.argv[1::2], sys.argv[2::2]):
    print(observe(source, calls, symbolic_translate) == observe(source, calls, lambda f: f))
"""

ONE = "[(t(1),)]"
COUNT = "def g(x):\n global G\n G += 1\n return x{}\ndef f(x): return g(x)"

PROGRAMS = {
    "size-as-method": ("def f(x): return x + x.size", ONE),
    "size-as-tensor": ("def f(x): return x.size", ONE),
    "numel-folded-to-int": ("def f(x): return x.numel()", ONE),
    "plus-equals-mutates": ("def f(x): x += 1", ONE),
    "missing-attribute-escapes": ("def f(x):\n try: x.gain\n except AttributeError: pass", ONE),
    "loop-misses-appended": (
        "def f(a):\n for i in a:\n  if len(a) < 3: a.append(i)",
        "[([1],)]",
    ),
    "defaults-bound-backwards": ("def f(x, a=2, b=3): return x * a - b", ONE),
    "guard-ignores-dtype": ("def f(x): return x.dtype", "[(t(1),), (t(1.0),)]"),
    "guard-ignores-extents": ("def f(x): return x.size", "[(t([1]),), (t([1, 2]),)]"),
    "guard-ignores-sign-of-zero": ("def f(x, s): return x / s", "[(t(1), 0.0), (t(1), -0.0)]"),
    "guard-takes-bool-for-int": ("def f(x, s): return x * s", "[(t(True), 1), (t(True), True)]"),
    "guard-ignores-list-growth": ("def f(a): return len(a)", "[([5],), ([5, 6],)]"),
    "guard-ignores-aliasing": ("def f(x, y): return x - y", "[(t(1),) * 2, (t(5), t(2))]"),
    "stale-global": ("def f():\n global G\n G += 1", "[(), ()]"),
    "stale-cell": (
        "def f(x, s):\n def g(): return x * s\n x.item()\n return g()",
        "[(t(1), 2), (t(1), 3)]",
    ),
    "lost-list-append": ("def f(a): a.append(1)", "[([],)]"),
    "lost-dict-overwrite": ("def f(d): d['a'] = 2", "[({'a': 1},)]"),
    "lost-attribute-write": ("def f(o): o.a = 2", "[(SimpleNamespace(),)]"),
    "lost-global-write": (COUNT.format(""), ONE),
    "lost-nonlocal-write": ("def f(x):\n def g():\n  nonlocal x\n  x = 0\n g()\n return x", ONE),
    "failed-inline-kept": (COUNT.format(".item()"), ONE),
    "shared-list-rebuilt-twice": (
        "def f(x):\n a = b = []\n x.item()\n a.append(x)\n return b",
        ONE,
    ),
    "resume-in-wrong-branch": ("def f(x): return x + 1 if x else x - 1", "[(t(1),), (t(0),)]"),
    "resume-keeps-old-item": ("def f(x): return x * x.item()", "[(t(2),), (t(3),)]"),
    "resume-with-stale-local": ("def f(x):\n x = x + 1\n x.item()\n return x", ONE),
    "resume-restarts-loop": ("def f(x):\n for i in [1, 2]: x = x + x.item()\n return x", ONE),
    "break-skips-handler": ("def f(x):\n try: x.item()\n except RuntimeError: pass", "[(t([]),)]"),
    "liveness-ignores-handlers": (
        "def f(x):\n y = x + 1\n try: x.item()\n except RuntimeError: return y",
        "[(t([1, 2]),)]",
    ),
    "resume-dereferences-null": ("def f(x): return abs(x.item())", ONE),
    "resume-without-progress": ("def f(x): return x.item() + x.item()", ONE),
}
SIGNALS = {"resume-dereferences-null": signal.SIGSEGV, "resume-without-progress": signal.SIGVTALRM}


def run(fault, programs):
    command = [sys.executable, "-c", SCRIPT, *(text for pair in programs for text in pair)]
    environment = {**os.environ, "TENSORSIFT_FAULT": fault}
    return subprocess.run(command, env=environment, text=True, stdout=subprocess.PIPE, check=False)


def test_every_fault_has_a_program():
    header = (Path(__file__).parents[1] / "faults" / "tracer.h").read_text()
    assert set(re.findall(r'\.name = "(.*?)"', header)) == set(PROGRAMS)


def test_the_programs_agree_with_no_fault():
    assert run("", PROGRAMS.values()).stdout.split() == ["True"] * len(PROGRAMS)


@pytest.mark.slow
@pytest.mark.parametrize("fault", PROGRAMS)
def test_the_fault_shows(fault):
    process = run(fault, [PROGRAMS[fault]])
    if fault in SIGNALS:
        assert process.returncode == -SIGNALS[fault]
    else:
        assert process.stdout == "False\n"
