from tensorsift_worker.scripts.reductions import reductions

SOURCE = """# target: torch:inductor
import math
import numpy as np
def helper(a):
    return a + 1
def f(x, unused, y):
    a = np.sin(helper(x))
    if a.sum() > 0:
        for _ in range(2):
            b = np.abs(x // y, dtype=None)
    return a, b * 2
def inputs():
    return [(np.ones(2), 0, 1), (np.ones(2), 0, 7), (np.ones(2), 0, 3)]
"""


def shrink(source, keeps_failure):
    while smaller := next(filter(keeps_failure, reductions(source)["candidates"]), None):
        source = smaller
    return source


def test_reduction_reaches_the_operator_that_matters():
    def divides_by_seven(source):
        namespace = {}
        try:
            exec(source, namespace)
            results = [namespace["f"](*call) for call in namespace["inputs"]()]
        except Exception:
            return False
        return "x // y" in source and "7" in source and results[0] is not None

    source = shrink(SOURCE, divides_by_seven)
    assert source == (
        "# target: torch:inductor\nimport numpy as np\n\n\n"
        "def f(x, y):\n    return x // y\n\n\n"
        "def inputs():\n    return [(np.ones(2), 7)]\n"
    )
    assert reductions(source)["statements"] == 1


def test_calls_and_expected_entries_are_dropped_together_and_f_is_kept():
    source = "def f(x): return -x + 1\ndef inputs(): return [(1,), (2,)]\n"
    candidates = reductions(source + "def expected(): return [0, -1]\n")["candidates"]
    assert len(candidates) == 2
    for candidate in candidates:
        namespace = {}
        exec(candidate, namespace)
        assert [namespace["f"](*call) for call in namespace["inputs"]()] == namespace["expected"]()
