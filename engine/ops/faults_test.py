"""Each fault of the kernels and the bindings, on a program that is right without it."""

import os
import signal
import subprocess
import sys

import pytest

SCRIPT = """
import signal
import sys
from math import nan

import numpy as np
from tensorsift import engine
from tensorsift.engine import to_tensor as t

x = t([[1, 2, 9], [4, 5, 6]])
signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)  # Ends a hang.
try:
    result = eval(sys.argv[1])
    print(result.tolist() if isinstance(result, engine.Tensor) else result, end="")
except Exception as error:
    print(type(error).__name__, end="")
"""

CASES = [
    ("sum-skips-tail", "t([1] * 19).sum()", "19", "16"),
    ("vector-extreme-drops-nan", "t([1, nan] + [2] * 15).amax()", "nan", "2.0"),
    ("zero-dim-never-promotes", "t([1]) + t(0.5)", "[1.5]", "[1]"),
    ("floats-keep-left-dtype", "t([1], engine.bfloat16) + t([2**-10])", "[1.0009765625]", "[1.0]"),
    ("cat-keeps-first-dtype", "engine.cat([t([1]), t([0.5])])", "[1.0, 0.5]", "[1, 0]"),
    ("neg-subtracts-from-zero", "-t([0.0, 1.0])", "[-0.0, -1.0]", "[0.0, -1.0]"),
    ("floor-divide-rounds-first", "t(1.0) // 0.1", "9.0", "10.0"),
    ("integer-floor-divide-truncates", "t(1) // -18", "-1", "0"),
    ("integer-fmax-rounds", "t(16777217).fmax(t(0))", "16777217", "16777216"),
    ("narrow-ignores-offset", "x[1].narrow(0, 1, 2)", "[5, 6]", "[2, 9]"),
    ("argmax-in-storage-order", "x.T.argmax()", "4", "2"),
    ("copy-within-storage-skipped", "x[0].copy_(x[1])", "[4, 5, 6]", "[1, 2, 9]"),
    ("overlapping-copy-streams", "x[0, 1:].copy_(x[0, :-1])", "[1, 2]", "[1, 1]"),
    (
        "flatten-copies-zero-dim",
        "x[0, 0].flatten().storage_id() == x.storage_id()",
        "True",
        "False",
    ),
    ("empty-reduction-is-zero", "x[:, :0].prod(1)", "[1, 1]", "[0, 0]"),
    ("cumsum-accumulates-in-half", "t([2**20], engine.bfloat16).cumsum(0)", "[1048576.0]", "[inf]"),
    ("in-place-skips-cast-check", "x[0].mul_(0.5)", "RuntimeError", "[0, 1, 4]"),
    ("lowest-by-minus-one-traps", "t(-2**63) % -1", "0", "SIGFPE"),
    ("gcd-of-lowest-hangs", "t(3).gcd(t(-2**63))", "1", "SIGVTALRM"),
    ("triangle-spans-batch", "x.reshape([2, 1, 3]).tril()[1, 0]", "[4, 0, 0]", "[4, 5, 0]"),
    ("descending-sort-reverses-ties", "t([5, 7, 5]).argsort(0, True)", "[1, 0, 2]", "[1, 2, 0]"),
    ("variance-cancels", "t([10000.0, 10001.0, 10002.0]).var()", "1.0", "0.0"),
    ("ndarray-left", "type(np.ones(3) + x).__name__", "TypeError", "ndarray"),
    ("rate-taken-for-scale", "t([0.0] * 999).exponential(lam=9).mean() < 1", "True", "False"),
    (
        "seed-keeps-position",
        "len({engine.seed(1) or engine.uniform([1]).item() for _ in 'ab'})",
        "1",
        "2",
    ),
    ("numpy-bool-as-float", "x[0] + np.True_", "[2, 3, 10]", "[2.0, 3.0, 10.0]"),
    ("numpy-complex64-as-float", "t(1.0) + np.complex64(1j)", "(1+1j)", "1.0"),
]


def evaluate(expression, fault):
    """What the expression gives or raises, or the signal that ends it."""
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, expression],
        env={**os.environ, "TENSORSIFT_FAULT": fault},
        capture_output=True,
        text=True,
    )
    return signal.Signals(-done.returncode).name if done.returncode < 0 else done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "expression", "healthy", "faulty"), CASES)
def test_fault_shows_only_when_on(fault, expression, healthy, faulty):
    assert (evaluate(expression, ""), evaluate(expression, fault)) == (healthy, faulty)
