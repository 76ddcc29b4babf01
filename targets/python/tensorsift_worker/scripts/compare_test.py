import pytest

from tensorsift_worker.testing import numpy_snippet

ONES = "(np.ones(3),)"
WAVE = "(np.sin(np.arange(1.0, 200.0)).astype('float32'),)"
STATE = "import types\nlog = []\nbox = types.SimpleNamespace(count=0)\ntable = {1: 0}"

# name: f, what the compiler runs instead, the calls, and the kind of the fact
BUGS = {
    "floor of an exact quotient": (
        "return x // y",
        "return np.floor(x / y)",
        "(np.float32([2, 7]), np.float32([0.2, 2]))",
        "value",
    ),
    "the same after a copy": (
        "return x.copy()[::-1] // y",
        "return np.floor(x / y)",
        "(np.array([1.0]), np.array([0.1]))",
        "value",
    ),
    "one part in a thousand": ("return np.exp(x)", "return np.exp(x) * 1.001", WAVE, "value"),
    "float64 through float32": (
        "return x / 3",
        "return (x / 3).astype('float32').astype('float64')",
        ONES,
        "value",
    ),
    "last bit of an exact operator": (
        "return np.floor(x)",
        "return np.nextafter(x, np.inf)",
        "(np.float32([8388609]),)",
        "value",
    ),
    "sign of zero": ("return x + 0.0", "return x.copy()", "(np.array([-0.0]),)", "value"),
    "lost nan": ("return x * 0", "return np.zeros(1)", "(np.array([np.nan]),)", "value"),
    "integer off by one": ("return x + 1", "return x + 0", "(np.array([2**62]),)", "value"),
    "imaginary part": ("return x * 1j", "return x * -1j", ONES, "value"),
    "wrong index beside ties": (
        "return x.argmax()",
        "return x.argmin()",
        "(np.eye(3)[1],)",
        "value",
    ),
    "later call": ("return x * y", "return x * 2", "(1.0, 2), (1.0, 3)", "value"),
    "filled empty array": (
        "z = np.empty(3)\nz[:] = x\nreturn z",
        "return x * 2",
        ONES,
        "value",
    ),
    "text": ("return 'a'", "return 'b'", ONES, "value"),
    "set": ("return {1, 2}", "return {1}", ONES, "value"),
    "dtype object": ("return x.dtype", "return np.dtype('int8')", ONES, "value"),
    "python type": ("return 1", "return True", ONES, "type"),
    "length": ("return x.shape", "return ()", ONES, "type"),
    "keys": ("return {'a': 1}", "return {'b': 1}", ONES, "type"),
    "dtype": ("return x + 1", "return np.float32(x + 1)", ONES, "dtype"),
    "shape": ("return x + 1", "return x[None] + 1", ONES, "shape"),
    "alias": ("return x * 1", "return x", ONES, "alias"),
    "lost write": ("x += 1", "x = x + 1", ONES, "mutation"),
    "lost attribute write": ("box.count += 1", "pass", ONES, "mutation"),
    "lost item write": ("table[1] = 5", "pass", ONES, "mutation"),
    "lost append": ("log.append(1)", "pass", ONES, "type"),
    "error": ("return x", "raise KeyError('lowering')", ONES, "raises"),
    "missing error": ("return x[9]", "return x[0]", ONES, "missing-error"),
}

BENIGN = {
    "wider intermediate": (
        "return (x + y) - x",
        "return y.copy()",
        "(np.float16([4096]), np.float16([1]))",
    ),
    "elided cast": ("return x.astype(np.float16).astype(np.float32)", "return x.copy()", WAVE),
    "summation order": (
        "return x.sum()",
        "return np.sort(x).cumsum()[-1]",
        "(np.array([1e17, -1e17, 1.0, 3.0]),)",
    ),
    "long naive sum": (
        "return x.sum()",
        "return x.cumsum()[-1]",
        "(np.full(20000, 0.1, 'float32'),)",
    ),
    "floor of a rounded value": (
        "return np.floor(x / 49 * 49)",
        "return np.floor(x)",
        "(np.arange(9.0),)",
    ),
    "avoided overflow": ("return np.log(np.exp(x))", "return x + 0", "(np.array([1e3]),)"),
    "tie": ("return x.argmax()", "return np.int64(2)", "(np.array([4, 1, 4]),)"),
    "random": ("return np.random.rand(2)", "return np.random.rand(3)[1:]", ONES),
    "duplicate writes": (
        "x[y] = np.arange(2.0)",
        "x[y] = np.arange(2.0)[::-1]",
        "(np.ones(3), np.array([1, 1]))",
    ),
    "uninitialised": ("return np.empty(3)", "return np.full(3, 7.5)", ONES),
    "cast out of range": (
        "return x.astype('int32')",
        "return np.int32([7])",
        "(np.array([1e20]),)",
    ),
    "shape decided by rounding": (
        "return x[x / 49 * 49 < x]",
        "return x[:0].copy()",
        "(np.arange(9.0),)",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BUGS)
def test_a_bug_diverges_and_its_reproducer_follows_the_bug(worker, name):
    body, compiled, calls, kind = BUGS[name]
    source = numpy_snippet(body, calls, compiled, STATE)
    reply = worker.ask("compare", source=source, stage="fast")
    assert (reply["verdict"], reply["fact"]["kind"]) == ("diverge", kind)
    text = worker.ask("reproducer", source=source, stage="fast", fact=reply["fact"])["text"]
    broken = worker.execute(text)
    assert broken.returncode == 1, broken.stderr
    assert "expected:" in broken.stdout
    assert worker.execute(text.replace("def compiled(", "def fixed(")).returncode == 0


@pytest.mark.parametrize("name", BENIGN)
def test_a_permitted_difference_is_only_suspect(worker, name):
    body, compiled, calls = BENIGN[name]
    source = numpy_snippet(body, calls, compiled)
    assert worker.ask("compare", source=source, stage="fast")["verdict"] == "suspect"


@pytest.mark.parametrize(
    ("body", "compiled", "verdict"),
    [
        ("return np.exp(x)", "return np.nextafter(np.exp(x), 9)", "agree"),
        ("return x", "raise NotImplementedError", "unsupported"),
        ("return x[9]", "raise RuntimeError", "unsupported"),
    ],
)
def test_other_verdicts(worker, body, compiled, verdict):
    source = numpy_snippet(body, ONES, compiled)
    assert worker.ask("compare", source=source, stage="fast")["verdict"] == verdict


@pytest.mark.parametrize(
    ("body", "entries", "outcome"),
    [
        ("return x / 3", "np.full(3, 0.3333333333333334)", "agree"),
        ("return x / 3", "np.full(3, 0.3333)", "diverge"),
        ("return x[9]", "IndexError", "agree"),
        ("return x[9]", "ValueError", "diverge"),
        ("return x", "IndexError", "diverge"),
        ("return x", "1, 2", "one entry per call"),
    ],
)
def test_expected_decides_on_eager_too(worker, body, entries, outcome):
    source = numpy_snippet(body, ONES, extra=f"def expected(): return [{entries}]")
    reply = worker.ask("compare", source=source, stage="eager")
    assert outcome in reply.get("verdict", reply.get("error"))
