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
    "items.append(x.add_(1))\nassert s < 1, 'big'\nreturn undefined",
    "x.add_(1)\ny = x.cast(engine.int64) // to_tensor(0)\nitems.append(y)",
    "return hasattr(x, 'size'), getattr(x, 'nope', 1), isinstance(x, engine.Tensor)",
    "return f'{s!r:>8} {len(items)}', x.dtype is engine.float32, to_tensor([s]).add_(1)",
    "x.unsqueeze_(0)\nreturn x.shape, x.unique(is_sorted=False), x.numel()",
    "items.append(items)\nreturn len(items[-1][-1])",
    "y = x\n" + "y = y + 1 if s else y\n" * 3 + "if s:\n" + "  y = y * 1\n" * 150 + "return y",
]

FALLING_BACK = [
    ("x.add_(1)\nitems.append(0)\nreturn x if x.sum() > 0 else -x", "value"),
    ("return x * x[0].item()", "value"),
    ("try: return float(x[0])\nexcept Exception: return None", "value"),
    ("return x.unique()[0].shape", "value"),
    ("try: return 1 // x.cast(engine.int64)\nexcept ZeroDivisionError: return x", "inside try"),
    ("items.append(1)\nreturn 1 // x.cast(engine.int64)", "after a side effect"),
    ("return sum(t for t in items)", "instruction"),
    ("return sorted([1, 2], key=lambda v: LOG.append(v) or -v)", "call of sorted"),
    ("return np.ones(2).sum()", ""),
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
    assert engine.tracer_fallback_reasons() == {}
    assert engine.tracer_counts()["graph_runs"] == 4


@pytest.mark.parametrize(("body", "reason"), FALLING_BACK)
def test_fallback_equals_eager(body, reason):
    assert observe(body, symbolic_translate) == observe(body, lambda f: f)
    assert engine.tracer_counts()["fallbacks"] == 4
    assert all(reason in given for given in engine.tracer_fallback_reasons())


def test_a_cached_graph_runs_on_new_data():
    f = symbolic_translate(lambda x: x + 1)
    assert [f(to_tensor(i)).item() for i in range(3)] == [1, 2, 3]
    counts = engine.tracer_counts()
    assert (counts["graphs"], counts["cache_hits"], counts["graph_runs"]) == (1, 2, 3)
    assert "add(%0, y=1)" in engine.traced_programs()[0]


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


def test_the_cache_is_bounded():
    f = symbolic_translate(lambda s: s)
    for s in range(50):
        f(s)
    assert engine.tracer_counts()["cached"] == 20
    for _ in range(200):
        symbolic_translate(lambda: 0)()
    assert engine.tracer_counts()["cached"] == 128
