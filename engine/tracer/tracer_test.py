"""Traced calls must equal eager ones in results, exception classes and side effects."""

import math
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from tensorsift import engine
from tensorsift.engine import symbolic_translate, to_tensor

MODULE = """
SCALE = 2
LOG = []

def helper(a, b=3, *rest, c=1, **more):
    return a * b + c + len(rest) + len(more)

def make_counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step

counter = make_counter()

def noisy(t):
    LOG.append(counter())
    t.add_(1)
    return t * t[0].item()

def divide(t):
    return 1 // t.cast(engine.int64)

def depth(n):
    return 1 + depth(n - 1) if n else 0

class Odd(int):
    def __repr__(self):
        return 'odd'

class Custom(Exception):
    pass

ARRAY = np.arange(3.0)
ODD = Odd(1)

def f(x, s, items, table, state):
"""

TRACED = [
    "return x * s + np.sin(s) - math.floor(s) + np.float32(s) ** 2, -s, +s, not s, ~int(s)",
    "return (x if s > 1 else -x), s > 0 and x, s < 0 or x, 0 < s < 2, items is None",
    "for i in range(3):\n  if i == 1: continue\n  x = x + i\nelse: x = -x\nreturn x",
    "for i, t in enumerate(items):\n  if i: break\n  t.mul_(s)\nreturn i",
    "while s < 5:\n  s += 1\n  x = x * 2\nreturn x",
    "return [t + s for t in items if t.ndim], {k: v for k, v in table.items()}",
    "a, *b, c = (*items, x, s)\nreturn a, b, c, {**table, 'p': 1}, {'a': a, 'b': b}",
    "x[0] = s\nx[1:] = x[1:] * 2\nreturn x[None, ..., ::2], items[-1:], [r for r in x]",
    "items.append(x + 1)\nitems[0] += s\nreturn items, items.pop(1)",
    "table['new'] = [x]\ndel table['k']\nreturn 'k' in table, table.get('new')",
    "state.total = state.total + x\nstate.alias = items\nreturn SimpleNamespace(v=state.total)",
    "global SCALE\nSCALE += 1\nLOG.append(x * SCALE)\nreturn counter(), counter()",
    "return helper(x), helper(x, 2, 0, c=s, d=0), helper(*items, **{'c': 4})",
    "def g(y, k=s):\n  nonlocal x\n  x = x + y * k\ng(1)\ng(x, k=2)\nreturn (lambda: x)()",
    "try: y = x.missing\nexcept (KeyError, AttributeError) as e: y = type(e).__name__\nreturn y",
    "try: return x.size()\nexcept TypeError: return x.size\nfinally: items.append(1)",
    "try:\n  try: x.sum(3)\n  except IndexError: raise\nexcept LookupError: return x // 2",
    "x.add_(1)\ny = x.cast(engine.int64) // to_tensor(0)\nitems.append(y)",
    "return hasattr(x, 'size'), getattr(x, 'nope', 1), isinstance(x, engine.Tensor)",
    "return f'{s!r:>8} {len(items)}', x.dtype is engine.float32, to_tensor([s]).add_(1)",
    "x.unsqueeze_(0)\nreturn x.shape, x.unique(is_sorted=False), x.numel()",
    "state.kept = [ARRAY, ODD]\nreturn ARRAY is None, ARRAY is ODD, ODD, len(state.kept)",
    "try: a, b = items[:1]\nexcept ValueError: return helper(x, **{'b': 1}, **{'c': 2})",
    "if s == 2: y = 1\ntry: return y\nexcept UnboundLocalError: return 1 in {1, 2}",
    "items.append(items)\nreturn len(items[-1][-1])",
    "y = x\n" + "y = y + 1 if s else y\n" * 3 + "if s:\n" + "  y = y * 1\n" * 150 + "return y",
]

# Each with a part of one of the reasons that it must give.
BREAKING = [
    # A tensor's value.
    ("x.add_(1)\nitems.append(0)\nreturn x if x.sum() > s + 3 else -x", "value"),
    ("y = x + 1\nif not y[1] > s: y = y * 2\nreturn y, x[0] and s, x[1] or s", "value"),
    ("return x.add(x[0].item()) * helper(s, x[2].item(), c=float(x[0]))", "value"),
    ("items.append(x[0].item())\nreturn x[: x.cast(engine.int64)[0]], f'{x}'", "value"),
    ("return x.unique()[0].shape", "value"),
    ("items.append(x[1])\nreturn sorted([x[0], x[2], x[1]]), max(x)", "value"),
    # Loops and comprehensions.
    ("for i in range(4):\n  if i and x[i - 1] > 0: continue\n  x = x + i\nreturn x, i", "value"),
    ("while x.sum() < 9:\n  LOG.append(s)\n  x = x + 1\nreturn x", "value"),
    ("for t in items:\n  if len(items) < 4: items.append(t.sum().item() * x)\nreturn t", "value"),
    ("for i, (a, b) in enumerate(zip(x, reversed(items))):\n  if i: LOG.append(a.item())", "value"),
    ("t = 5\nreturn [t.item() * s for t in x if t], {i: x[i].item() for i in (0, 1)}, t", "value"),
    ("p = 0\nfor i in range(3):\n  LOG.append(p)\n  p = x * i\n  x[0].item()", "value"),
    (
        "d = dict(a=1, b=2)\nfor v in d.values():\n  d['b'] = x[0].item()\n  LOG.append(v)",
        "keeping",
    ),
    ("for key in table:\n  table[key + '!'] = x[0].item()", "keeping"),
    ("total = 0\nfor i in range(9000): total += i\nreturn x + total", "too many"),
    # Handlers.
    ("try: return float(x)\nexcept RuntimeError as e: return type(e).__name__, x * 2", "value"),
    ("try: return 1 // x.cast(engine.int64)\nexcept ZeroDivisionError: return x", "inside try"),
    ("try: return divide(x)\nexcept ZeroDivisionError: return x", "inside try"),
    ("items.append(1)\nreturn 1 // x.cast(engine.int64)", "after a side effect"),
    (
        "try: table['no']\nexcept KeyError as e:\n  LOG.append((x[0].item(), e.args))\n  raise",
        "value",
    ),
    ("try: return x[5]\nfinally: items.append(x[0].item())", "value"),
    ("items.append(x.add_(1))\nassert s < 1, 'big'\nreturn undefined", "exception"),
    ("try: raise Custom(x + 1)\nexcept KeyError: pass\nexcept Custom as e: return e.args", "call"),
    (
        "try:\n  try: 1 / 0\n  except Exception: s[0]\nexcept Exception as e: return e.__context__",
        "exception",
    ),
    (
        "try: raise KeyError from ValueError(s)\nexcept KeyError as e: return e.__cause__",
        "exception",
    ),
    ("try: raise\nexcept RuntimeError: raise 1", "exception"),
    ("try: 1 / 0\nexcept 1: pass", "exception"),
    ("return helper(x, **{'b': 1}, **{'b': 2})", "exception"),
    # Calls.
    ("return noisy(x) + noisy(x * 2)", "value"),
    ("n = s\ndef g():\n  nonlocal n\n  n += x[0].item()\n  return n\nreturn g(), g(), n", "value"),
    (
        "def g(a: int = s, *, b=x + 1): return g, a, b\nx[0].item()\nreturn g()[1:], g()[0] is g",
        "value",
    ),
    ("def g(a: int): pass\nreturn g.__annotations__, g.__name__", "special"),
    ("return sorted([1, 2], key=lambda v: LOG.append(v) or -v), x + 1", "call of sorted"),
    ("return x * depth(40)", "nested too deeply"),
    ("y = []\nfor i in range(40): y = [y, x + i]\nreturn y", "nested too deeply"),
    ("x.stop_gradient = True\nreturn x + 1", "changing an attribute"),
    # Objects that are not modelled.
    ("a = ARRAY * s\nreturn x + to_tensor(np.sin(a)), a.sum(), [v for v in a]", "ndarray"),
    (
        "return type(ARRAY), callable(ODD), isinstance(ODD, int), x + ODD, x.sum(dim=ODD - 1)",
        "call",
    ),
    ("return str([ODD]), [1] == [ODD], {ODD: 1}, not ODD, sum([ODD]), x.add(ODD)", "not modelled"),
    ("try: return x.add(ODD)\nexcept TypeError: return None", "exception"),
    ("return ODD(), x", "Odd"),
]

FALLING_BACK = [
    ("return sum(t for t in items)", "generator"),
    ("return sorted({s, 7})", "instruction BUILD_SET"),
    ("return list(locals())", "locals"),
    ("return helper()", "parameters"),
]


@pytest.fixture(autouse=True)
def fresh_tracer():
    engine.reset_tracer()


def observe(body, wrap):
    """All that can be seen of four calls in a fresh module; the second repeats the first."""
    names = dict(np=np, math=math, engine=engine, to_tensor=to_tensor)
    names["SimpleNamespace"] = SimpleNamespace
    exec(MODULE + textwrap.indent(body, "  "), names)
    f = wrap(names["f"])
    seen = []
    for s in [0.5, 0.5, 2, np.float32(1.5)]:
        x = to_tensor([2.0, 0.0, -1.0])
        arguments = (x, s, [x, to_tensor(4.0)], {"k": x}, SimpleNamespace(total=to_tensor(1.0)))
        try:
            result = f(*arguments)
        except Exception as error:
            result = type(error)
        seen.append(repr((result, arguments, names["SCALE"], names["LOG"])))
    return seen, names["counter"]()


@pytest.mark.parametrize("body", TRACED, ids=lambda body: body[:40])
def test_traced_equals_eager(body):
    assert observe(body, symbolic_translate) == observe(body, lambda f: f)
    assert engine.tracer_break_reasons() == engine.tracer_fallback_reasons() == {}


@pytest.mark.parametrize(("body", "reason"), BREAKING, ids=lambda text: text[:40])
def test_breaks_equal_eager(body, reason):
    assert observe(body, symbolic_translate) == observe(body, lambda f: f)
    assert engine.tracer_fallback_reasons() == {}
    assert any(reason in given for given in engine.tracer_break_reasons())


@pytest.mark.parametrize(("body", "reason"), FALLING_BACK)
def test_fallback_equals_eager(body, reason):
    assert observe(body, symbolic_translate) == observe(body, lambda f: f)
    assert engine.tracer_counts()["fallbacks"] == 4
    assert {reason in given for given in engine.tracer_fallback_reasons()} == {True}


def test_a_cached_graph_runs_on_new_data():
    f = symbolic_translate(lambda x: x + 1)
    assert [f(to_tensor(i)).item() for i in range(3)] == [1, 2, 3]
    counts = engine.tracer_counts()
    assert (counts["graphs"], counts["cache_hits"], counts["graph_runs"]) == (1, 2, 3)
    assert "add(" in engine.traced_programs()[0]


def test_tracing_resumes_after_a_break():
    def f(x):
        y = x * 2
        if y > 0:
            return y + 1
        return y - 1

    traced = symbolic_translate(f)
    assert [traced(to_tensor(i)).item() for i in (1, -1, 2, -2)] == [3, -3, 5, -5]
    counts = dict(graphs=3, graph_runs=8, breaks=4, cache_hits=5, fallbacks=0, cached=3)
    assert engine.tracer_counts() == counts
    line = f.__code__.co_firstlineno
    start, taken, other = engine.describe_traces().split("\n\n")
    assert "guards x\n" in start
    assert start.endswith(f"breaks at line {line + 2}: needs a tensor's value")
    assert f"resumed at line {line + 3}\nguards y\n" in taken
    assert "sub" in other
    assert other.endswith("returns\n")


def test_a_closure_made_before_a_break_does_not_miss_the_cache():
    def f(x):
        def g():
            return x + 1

        bool(x)
        return g()

    assert [symbolic_translate(f)(to_tensor(i)).item() for i in (1, 2)] == [2, 3]
    assert engine.tracer_counts()["cache_hits"] == 2


def test_a_foreign_object_lives_until_the_return():
    class Resource:
        def __del__(self):
            events.append("released")

    def f(x):
        resource = Resource()  # noqa: F841
        events.append(x.item())

    events = []
    symbolic_translate(f)(to_tensor(1))
    assert events == [1, "released"]


def test_endless_recursion_raises():
    def f(n):
        return f(n + 1)

    with pytest.raises(RecursionError):
        symbolic_translate(f)(0)


def test_each_executor_has_its_own_traces():
    def f(x):
        return x + 1

    for options in [{"executor": "legacy"}, {"passes": 0}, {}, {}]:
        assert symbolic_translate(f, **options)(to_tensor(1)).item() == 2
    legacy, *translated = engine.traced_programs()
    assert "elementwise_add" in legacy
    assert len(translated) == 2
    with pytest.raises(ValueError, match="executor"):
        symbolic_translate(f, executor="fast")


def test_random_values_equal_eager():
    def f(x):
        engine.uniform([2])
        first = engine.uniform([2]) * x.item()
        engine.seed(7)
        return first, engine.randint(0, 1000, [3]), noisy(x)

    def noisy(x):
        return engine.uniform([2]) + x.item()

    seen = []
    for function in [f, symbolic_translate(f), symbolic_translate(f)]:
        engine.seed(1)
        seen.append(repr((function(to_tensor(2.0)), engine.uniform([1]))))
    assert seen == seen[:1] * 3


def test_stop_gradient_is_guarded_and_gradients_cross_breaks():
    def f(x):
        y = x * x
        return (y * 3 if y > 0 else y), y.stop_gradient

    traced = symbolic_translate(f)
    assert traced(to_tensor(2.0))[1] is True
    x = to_tensor(2.0, stop_gradient=False)
    y, stopped = traced(x)
    y.backward()
    assert (stopped, x.grad.item()) == (False, 12)


def test_a_write_gives_another_input_a_gradient():
    def f(base, view, x):
        base.add_(x)
        return view.stop_gradient

    base = to_tensor([1.0])
    assert symbolic_translate(f)(base, base[0], to_tensor(2.0, stop_gradient=False)) is False


def test_a_refused_write_to_a_leaf_reaches_its_handler():
    def f(x):
        try:
            return x.add_(1)
        except NotImplementedError:
            return None

    assert symbolic_translate(f)(to_tensor(2.0, stop_gradient=False)) is None


def test_scalars_are_guarded_by_type_and_bits():
    f = symbolic_translate(lambda s: s)
    for s in [
        0,
        False,
        0.0,
        -0.0,
        np.float32(0),
        np.float32(-0.0),
        np.int8(0),
        np.int8(1),
        0j,
        "0",
    ]:
        assert repr(f(s)) == repr(s)
    assert engine.tracer_counts()["cache_hits"] == 0


def test_tensors_are_guarded_by_type_and_identity():
    f = symbolic_translate(lambda a, b: (a.unsqueeze_(0).dtype, b.shape))
    x = to_tensor(1)
    assert f(to_tensor(1), to_tensor(1)) == (engine.int64, [])
    assert f(x, x) == (engine.int64, [1])
    assert f(to_tensor(1.0), to_tensor([1, 2])) == (engine.float32, [2])


def test_cells_and_defaults_are_guarded():
    def add(x, amount=1):
        return x + amount + offset

    f = symbolic_translate(add)
    offset = 10
    assert f(0) == 11
    offset = 20
    assert f(0) == 21
    add.__defaults__ = (2,)
    assert f(0) == 22


def test_a_method_bound_outside_acts_once():
    log = []
    symbolic_translate(lambda append, x: append(x.item()))(log.append, to_tensor(1))
    assert log == [1]


def test_a_bound_method_is_traced():
    class Layer:
        scale = 2

        def forward(self, x, shift):
            return x * self.scale + shift

    assert symbolic_translate(Layer().forward)(to_tensor(3), shift=1).item() == 7
    assert engine.tracer_fallback_reasons() == {}
    assert engine.tracer_counts()["graph_runs"] > 0


def test_the_cache_is_bounded():
    f = symbolic_translate(lambda s: s)
    for s in range(50):
        f(s)
    assert engine.tracer_counts()["cached"] == 20
    for _ in range(200):
        symbolic_translate(eval("lambda: 0"))()
    assert engine.tracer_counts()["cached"] == 128
