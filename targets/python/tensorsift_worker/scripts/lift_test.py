import pytest

from tensorsift_worker.values import elements_of

NONE = {"kind": "literal", "value": None}


def spelling(operator, form, template, *required, optional=()):
    parameters = [{"name": name} for name in required]
    parameters += [{"name": name, "default": NONE} for name in optional]
    return {"operator": operator, "form": form, "template": template, "parameters": parameters}


SPELLINGS = [
    spelling("add", "operator", "{x} + {y}", "x", "y"),
    spelling("less", "operator", "{x} < {y}", "x", "y"),
    spelling("sin", "out", "np.sin({x}, out={out})", "x"),
    spelling("sin", "function", "np.sin({x})", "x"),
    spelling("sum", "method", "{x}.sum(axis={a}, dtype={d})", "x", optional=("a", "d")),
    spelling("sort", "function", "np.sort({x}, kind='stable')", "x"),
    spelling("sign", "function", "np.linalg.slogdet({x}).sign", "x"),
]


def lift(worker, body, calls="(np.ones(2), 1)", preamble=""):
    source = f"import numpy as np\n{preamble}\ndef f(x, y):\n    {body}\n"
    source += f"def inputs():\n    a = np.arange(6.0)\n    return [{calls}]\n"
    return worker.ask("lift", source=source, spellings=SPELLINGS, dtypes={"np.int8": "int8"})


def show(node):
    if node["kind"] == "literal":
        value = node["value"]
        if value is not None and "items" in value:
            return str([elements_of(item).tolist() for item in value["items"]])
        return str(value and (elements_of(value).tolist() if "bytes" in value else value["dtype"]))
    if node["kind"] == "variable":
        return node["name"]
    label = node["name"] if node["kind"] == "apply" else node["kind"] + node.get("name", "").title()
    return f"{label}({' '.join(map(show, node.get('children', ())))})"


@pytest.mark.parametrize(
    ("body", "tree"),
    [
        ("return x + -0.0", "return(add(x -0.0))"),
        ("return x.sum()", "return(sum(x None None))"),
        ("return x.sum(0, np.int8)", "return(sum(x 0 int8))"),
        ("return x.sum(dtype=np.int8)", "return(sum(x None int8))"),
        ("np.sin(x, out=y)", "evaluate(sin(x y))"),
        ("return np.sort(x, kind='stable')", "return(sort(x))"),
        ("return np.linalg.slogdet(x).sign", "return(sign(x))"),
        ("x[1:] += float('inf')", "updateAdd(item(x slice(1 None None)) inf)"),
        ("a, b = np.float32(1.5), len(x)", "assign(tuple(a b) tuple(1.5 call(len x)))"),
        (
            "return x if not y < 1 else x.size",
            "return(conditional(not(less(y 1)) x attributeSize(x)))",
        ),
        ("return [i for i in range(2)]", "return(comprehensionI(i call(range 2)))"),
        (
            "try: x.gain\n    except AttributeError: pass",
            "tryAttributeerror(block(evaluate(attributeGain(x))) block())",
        ),
    ],
)
def test_statements_are_lifted(worker, body, tree):
    assert show(lift(worker, body)["case"]["body"][0]) == tree


def test_aliases_helpers_and_data_are_resolved(worker):
    preamble = "from numpy import sin as wave\nk = 1 + 2\nidle = 0\ndef g(a): return wave(a + k)"
    case = lift(worker, "return g(x)", preamble=preamble)["case"]
    assert list(map(show, case["preamble"])) == [
        "assign(k 3)",
        "defG(tuple(a) block(return(sin(add(a k)))))",
    ]


def test_layout_and_identity_of_arguments_survive(worker):
    calls = lift(worker, "return x", "(np.arange(6).reshape(3, 2).T, 0), (a, a)")["case"]["calls"]
    assert show(calls[0][0]) == "permute([[0, 1], [2, 3], [4, 5]] [1, 0])"
    assert show(calls[1][1]) == "x"


@pytest.mark.parametrize(
    "fields",
    [
        {"body": "return x.sum(keepdims=True)"},
        {"body": "return np.sum(x)"},
        {"body": "return np.sort(x, kind='heap')"},
        {"body": "return x.cumsum()"},
        {"body": "return x.strides"},
        {"body": "return x < y < 2"},
        {"body": "while x: pass"},
        {"body": "def g(a=x): return a"},
        {"body": "def g(a=None): return a"},
        {"body": "return 2**70"},
        {"body": "return x", "preamble": "np.seterr(all='ignore')"},
        {"body": "return x", "calls": "(a[::2], 0)"},
        {"body": "return x", "calls": "(a[:3], a[1:4])"},
        {"body": "return x", "calls": "(a, 0), (a, 1)"},
        {"body": "return x", "calls": "(np.ones(2**20 + 1), 0)"},
        {"body": "return x", "calls": "(np.ones(1, 'uint16'), 0)"},
    ],
    ids=str,
)
def test_what_a_case_cannot_say_is_not_lifted(worker, fields):
    assert lift(worker, **fields).keys() == {"why", "rss_mb"}
