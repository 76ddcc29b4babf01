"""Prints rows for the operators and modules that the installed PyTorch lists for its own tests.

It runs as a script in a process of its own, as importing those lists changes PyTorch's settings.
Its argument is the file of `expecttest`, which they import and a user's environment may lack.
"""

from __future__ import annotations

import importlib.util
import inspect
import itertools
import math
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import torch
from weigh_torch import Weights

_SAMPLES_PER_DTYPE = 60
_ROWS_PER_NAME = 24
_MOST_ALTERNATIVES = 5
_LONGEST_ROW = 700
_NAMESPACES = ("nn.functional", "linalg", "fft", "special", "masked", "signal.windows", "")
# They would only say where a result goes, or change what the others mean.
_NOT_VARIED = ("out", "device", "layout", "pin_memory", "requires_grad", "generator", "names")
_DEPRECATED = ("size_average", "reduce")
_SAMPLES_PER_WEIGHING = 4
_FLOAT_DTYPES = ("torch.float64", "torch.float16", "torch.int64")
_BY_SCHEMA_TYPE = {
    "bool": ("True", "False"),
    "int": ("0", "1", "2", "-1"),
    "List[int]": ("0", "2", "-1", "(0, 1)"),
    "number": ("2", "-3", "0.5"),
    "float": ("0.5", "2.0"),
}


class UnspeltError(Exception):
    """A sample holds something that a row cannot say."""


@dataclass
class Sample:
    name: str
    arguments: list[str]
    keywords: dict[str, str]


class FirstCall(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Some entries are lambdas around one public call."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Any, Any, Any]] = []

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if public_name(function):
            self.calls.append((function, arguments, keywords or {}))
        return function(*arguments, **(keywords or {}))


def member(dotted: str) -> Any:
    found: Any = torch
    for part in filter(None, dotted.split(".")):
        found = getattr(found, part, None)
    return found


def public_name(function: Any, hint: str = "") -> str:
    if hint and member(hint) is function and "._" not in f".{hint}":
        return f"torch.{hint}"
    name = getattr(function, "__name__", "_")
    if name.startswith("_"):
        return ""
    for namespace in (*_NAMESPACES, "Tensor"):
        short = name.removeprefix(f"{namespace}_")
        if getattr(member(namespace), short, None) is function:
            return ".".join(filter(None, ("torch", namespace, short)))
    return ""


class Speller:
    """Spells the values of one sample. Sizes get names, so that they change together."""

    def __init__(self, values: Any, kind: str = "", is_elementwise: bool = False) -> None:
        self._tensors = [x for x in leaves(values) if torch.is_tensor(x)]
        self._extents = {extent for x in self._tensors for extent in x.shape if extent > 1}
        self._kind = kind
        self._is_elementwise = is_elementwise

    def __call__(self, value: Any) -> str:
        if torch.is_tensor(value):
            return self._tensor(value)
        if isinstance(value, (tuple, list)):
            items = ", ".join(map(self, value))
            is_list = isinstance(value, list)
            return f"[{items}]" if is_list else f"({items}{',' * (len(value) == 1)})"
        if type(value) is int and value > 2 and value in self._extents:
            return f"{{S{value}}}"
        if type(value) is float and not math.isfinite(value):
            return f'float("{value}")'
        if type(value) is float:
            return repr(float(f"{value:.3g}"))
        if type(value) is str and not set(value) & set("|;$<{"):
            return f'"{value}"'
        if value is torch.float32:
            return "{dtype}"
        if value is None or value is ... or type(value) in (bool, int, complex):
            return repr(value)
        if isinstance(value, (torch.dtype, torch.memory_format)):
            return str(value)
        raise UnspeltError

    def _tensor(self, tensor: Any) -> str:
        if tensor.layout is not torch.strided or tensor.is_quantized or tensor.is_nested:
            raise UnspeltError
        sizes = ",".join(f"S{n}" if n > 1 else str(n) for n in tensor.shape)
        if self._is_elementwise and all(x.shape == tensor.shape for x in self._tensors):
            sizes = "*"
        # Among floats, other tensors select.
        is_first = tensor is self._tensors[0] and not any(
            map(torch.is_floating_point, self._tensors)
        )
        if tensor.dtype is torch.bool and not is_first:
            return f"<mask {sizes}>".replace(" >", ">")
        if tensor.is_floating_point() or tensor.is_complex() or is_first or self._is_elementwise:
            return f"<{self._kind or kind_of(tensor)} {sizes}>".replace(" >", ">")
        return self._integers(tensor, sizes)

    def _integers(self, tensor: Any, sizes: str) -> str:
        items = tensor.flatten().tolist()
        bounds = sorted(n for n in self._extents if items and 0 <= min(items) <= max(items) < n)
        if bounds and tensor.dtype is torch.int64:
            is_unique = tensor.dim() == 1 and len(set(items)) == len(items)
            kind = "unique" if is_unique else "index"
            return f"<{kind}:S{bounds[0]} {sizes}>".replace(" >", ">")
        if len(items) > 32:
            raise UnspeltError
        return f"torch.tensor({tensor.tolist()}, dtype={tensor.dtype})"


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def kind_of(tensor: Any) -> str:
    if tensor.numel() < 4 or not tensor.is_floating_point():
        return "any"
    is_square = tensor.dim() >= 2 and tensor.shape[-1] == tensor.shape[-2]
    if is_square and torch.allclose(tensor, tensor.mT):
        return "definite"
    if tensor.shape[-1] > 3 and (tensor.diff() > 0).all():
        return "sorted"
    if tensor.min() >= 0:
        return "unit" if tensor.max() <= 1 else "positive"
    return "any"


def kind_in_domain(entry: Any) -> str:
    """Of an entry that states the domain of its function."""
    low, high = getattr(entry, "domain", (None, None))
    return "" if low is None else "positive" if high is None else "unit"


def samples_of(entry: Any, weights: Weights) -> Iterator[Sample]:
    supported = entry.supported_dtypes("cpu")
    dtype = next(d for d in (torch.float32, torch.int64, *supported) if d in supported)
    is_elementwise = type(entry).__name__.endswith("UfuncInfo")
    samples = itertools.islice(entry.sample_inputs("cpu", dtype), _SAMPLES_PER_DTYPE)
    for turn, sample in enumerate(samples):
        call = (entry.op, (sample.input, *sample.args), sample.kwargs)
        with suppress(Exception):
            name = public_name(entry.op, entry.name)
            if not name:
                with FirstCall() as seen:
                    entry.op(*call[1], **call[2])
                (call,) = (one for one in seen.calls if "seed" not in public_name(one[0]))
                name = public_name(call[0])
            spell = Speller(call[1:], kind_in_domain(entry), is_elementwise)
            keywords = {key: spell(x) for key, x in call[2].items() if is_varied(key)}
            if turn % _SAMPLES_PER_WEIGHING == 0:
                weights.watch(name, *call)
            yield Sample(name, [*map(spell, call[1])], keywords)


def optional_keywords(name: str) -> dict[str, list[str]]:
    """Values to try for each keyword with a default, by its type. Many will be refused."""
    values: dict[str, list[str]] = defaultdict(list)
    function = member(name.removeprefix("torch."))
    if inspect.isfunction(function):
        for key, parameter in inspect.signature(function).parameters.items():
            kind = "number" if parameter.default is None else type(parameter.default).__name__
            if parameter.default is not parameter.empty:
                values[key] += _BY_SCHEMA_TYPE.get(kind, ())
    packet = getattr(torch.ops.aten, getattr(function, "__name__", "?"), None)
    for overload in packet.overloads() if packet and not values else ():
        for argument in getattr(packet, overload)._schema.arguments:
            kind = str(argument.type).removeprefix("Optional[").removesuffix("]")
            if argument.has_default_value():
                values[argument.name] += _BY_SCHEMA_TYPE.get(kind + "]" * ("[" in kind), ())
    if "dtype" in values:
        values["dtype"] = list(_FLOAT_DTYPES)
    return {
        key: found
        for key, found in values.items()
        if found and is_varied(key) and key not in _DEPRECATED
    }


def given_by_position(sample: Sample) -> set[str]:
    function = member(sample.name.removeprefix("torch."))
    if inspect.isfunction(function):
        return set([*inspect.signature(function).parameters][: len(sample.arguments)])
    packet = getattr(torch.ops.aten, getattr(function, "__name__", "?"), None)
    schemas = (getattr(packet, name)._schema for name in (packet.overloads() if packet else ()))
    first = (one for schema in schemas for one in schema.arguments[: len(sample.arguments)])
    return {argument.name for argument in first if not argument.kwarg_only}


def is_varied(keyword: str) -> bool:
    return keyword not in _NOT_VARIED and not keyword.startswith("_")


def choice(first: str, others: list[str]) -> str:
    rest = [text for text in dict.fromkeys(others) if text != first and "<" not in text]
    return f"[|{'|'.join([first, *rest[:_MOST_ALTERNATIVES]])}|]" if rest else first


def arguments_with_choices(
    sample: Sample, samples: list[Sample], optional: dict[str, list[str]]
) -> tuple[list[str], str]:
    """Each constant may become another sample's, and each keyword that it lacks may be added."""
    parts = []
    for position, text in enumerate(sample.arguments):
        alike = [one.arguments[position] for one in samples if len(one.arguments) > position]
        parts.append(text if "<" in text else choice(text, alike))
    seen = defaultdict(list)
    for one in samples:
        for key, text in one.keywords.items():
            seen[key].append(text)
    further = ""
    taken = given_by_position(sample) - set(sample.keywords)
    for key in (key for key in {**seen, **optional} if key not in taken):
        others = seen[key][:3] + optional.get(key, []) + seen[key]
        if key not in sample.keywords:
            further += choice("", [f", {key}={text}" for text in others])
        elif "<" in sample.keywords[key]:
            parts.append(f"{key}={sample.keywords[key]}")
        else:
            parts.append(f"{key}={choice(sample.keywords[key], others)}")
    return parts, further


def spellings(name: str, parts: list[str], further: str, turn: int) -> Iterator[str]:
    """As a function; and by turns as a method, in place, or into a given tensor."""
    owner, _, short = name.rpartition(".")
    if owner != "torch.Tensor":
        yield f"{name}({', '.join(parts)}{further})"
    if not parts or not is_a_hole(parts[0]) or owner not in ("torch", "torch.Tensor"):
        return
    receiver, rest = parts[0], ", ".join(parts[1:]) + further
    if hasattr(torch.Tensor, short) and (owner != "torch" or turn % 4 == 0):
        yield f"{receiver}.{short}({rest})"
    if hasattr(torch.Tensor, f"{short}_") and turn % 4 == 1:
        yield f"$y = {receiver}[|.clone()||]; $y.{short}_({rest})"
    is_fixed = all(is_a_hole(part) or not set(part) & set("<|") for part in parts)
    if "out" in overloads_of(short) and turn % 8 == 2 and is_fixed:
        holes = [f"$a{i} = {part}" for i, part in enumerate(parts) if is_a_hole(part)]
        plain = ", ".join(f"$a{i}" if is_a_hole(part) else part for i, part in enumerate(parts))
        made = f"$y = torch.zeros_like({name}({plain}))"
        yield "; ".join([*holes, made, f"{name}({plain}, out=$y)"])


def overloads_of(short: str) -> list[str]:
    packet = getattr(torch.ops.aten, short, None)
    return list(packet.overloads()) if packet else []


def is_a_hole(part: str) -> bool:
    return part.startswith("<") and part.endswith(">")


def spread(items: list[Any], count: int) -> list[Any]:
    return items[:: math.ceil(len(items) / count)] if items else []


def operator_rows(entries: list[Any], weights: Weights) -> Iterator[tuple[str, str]]:
    by_name: dict[str, dict[str, Sample]] = defaultdict(dict)
    for entry in entries:
        with suppress(Exception):
            for sample in samples_of(entry, weights):
                by_name[sample.name][repr(sample)] = sample
    for name, distinct in by_name.items():
        # These trust the public functions that call them to have checked the sizes.
        if name.startswith("torch.native_"):
            continue
        samples = list(distinct.values())
        optional = optional_keywords(name)
        # One with no elements cannot grow, and shows few wrong values.
        full = [one for one in samples if not any(map(has_no_elements, one.arguments))]
        picked = spread(full, _ROWS_PER_NAME) + [one for one in samples if one not in full][:1]
        for turn, sample in enumerate(picked * (3 if len(picked) < 3 else 1)):
            parts, further = arguments_with_choices(sample, samples, optional)
            yield from ((name, row) for row in spellings(name, parts, further, turn))


def has_no_elements(text: str) -> bool:
    return text.startswith("<") and "0" in text.rstrip(">").partition(" ")[2].split(",")


def module_rows(entries: list[Any], weights: Weights) -> Iterator[tuple[str, str]]:
    for entry in entries:
        layer_class: Any = entry.module_cls
        short = layer_class.__name__
        if getattr(torch.nn, short, None) is not entry.module_cls or short.startswith("Lazy"):
            continue
        inputs: list[Any] = []
        with suppress(Exception):
            inputs = entry.module_inputs_func(
                entry, device="cpu", dtype=torch.float32, requires_grad=False, training=False
            )
        for one in spread(list(inputs), _ROWS_PER_NAME):
            made, called = one.constructor_input, one.forward_input
            if called is None or any(map(torch.is_tensor, leaves((made.args, made.kwargs)))):
                continue
            with suppress(Exception):
                spell = Speller((called.args, called.kwargs))
                model = f"torch.nn.{short}({listed(made, spell)}).to({{dtype}})[|.eval()||]"
                layer = layer_class(*made.args, **made.kwargs)
                weights.watch(f"torch.nn.{short}", layer, called.args, called.kwargs)
                row = f"$m := {model}; $m({listed(called, spell)})"
                # A compiler unrolls their sequences, so these keep their sizes.
                if isinstance(layer, torch.nn.RNNBase):
                    row = re.sub(r"\bS(?=\d)", "", row)
                yield f"torch.nn.{short}", row


def listed(call: Any, spell: Callable[[Any], str]) -> str:
    keywords = (f"{key}={spell(x)}" for key, x in call.kwargs.items() if is_varied(key))
    return ", ".join([*map(spell, call.args), *keywords])


def import_from_file(name: str, path: str) -> None:
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification is not None and specification.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)


def main() -> None:
    warnings.simplefilter("ignore")
    import_from_file("expecttest", sys.argv.pop(1))
    with redirect_stdout(sys.stderr):
        from torch.testing._internal.common_methods_invocations import op_db
        from torch.testing._internal.common_modules import module_db

        torch.manual_seed(0)
        weights = Weights()
        rows = dict.fromkeys([*operator_rows(op_db, weights), *module_rows(module_db, weights)])
    for name, row in rows:
        if len(row) <= _LONGEST_ROW:
            print(f"{name}: {row}")
    # They lean on inductor's insides, and a campaign can do without them.
    with suppress(Exception):
        print(*weights.lines(), sep="\n")


if __name__ == "__main__":
    main()
