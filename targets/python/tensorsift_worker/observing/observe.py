"""Describes Python values exactly. A reproducer gets the text of `observe`, so it stands alone."""

from __future__ import annotations

from typing import Any


def observe(values: dict[str, Any], is_tensor: Any) -> dict[str, dict[str, Any]]:
    """Each value's type, text and tensors. It leaves out addresses, and uses iterators up."""
    import collections
    import enum
    import functools
    import itertools
    import random
    import re
    import types

    import numpy as np

    owners: dict[int, tuple[str, Any]] = {}
    tensors: list[Any] = []
    parts = ("_parameters", "_buffers", "_modules", "_sub_layers")

    def listed(items: Any) -> str:
        return ", ".join(map(show, items))

    def attributes(value: Any) -> list[str]:
        found = {}
        for name in ("__dict__", *getattr(type(value), "__slots__", ())):
            try:
                found[name] = object.__getattribute__(value, name)
            except AttributeError:
                continue
        found.update(found.pop("__dict__", {}))
        names = [name for name in sorted(found) if name[0] != "_" or name in parts]
        return [f"{name}={show(found[name])}" for name in names]

    def member(value: Any) -> str:
        """Nothing says which of two equal members a set keeps."""
        if isinstance(value, int):
            return int.__repr__(int(value))
        return str.__repr__(value) if isinstance(value, str) else show(value)

    def contents(value: Any, kind: type) -> list[str]:
        base = next((b for b in (collections.OrderedDict, dict) if issubclass(kind, b)), None)
        if base is not None:
            pairs = ", ".join(f"{show(key)}: {show(item)}" for key, item in base.items(value))
            is_default = issubclass(kind, collections.defaultdict)
            return [*([show(value.default_factory)] if is_default else []), "{" + pairs + "}"]
        for other in (set, frozenset, list, tuple, collections.deque):
            if issubclass(kind, other):
                if other in (set, frozenset):
                    return ["{" + ", ".join(sorted(map(member, other.__iter__(value)))) + "}"]
                bound = [f"maxlen={value.maxlen}"] if other is collections.deque else []
                return [f"[{listed(other.__iter__(value))}]", *bound]
        if issubclass(kind, BaseException):
            return [*map(show, value.args)]
        if issubclass(kind, functools.partial):
            return [listed((value.func, value.args, value.keywords))]
        bases: tuple[Any, ...] = (int, float, complex, str, bytes, bytearray)
        return [base.__repr__(value) for base in bases if issubclass(kind, base)]

    def is_lazy(kind: type) -> bool:
        """A tracer may give one kind of built-in iterator for another."""
        return hasattr(kind, "__next__") and not re.match("snippet_|__main__", kind.__module__)

    def rest_of(iterator: Any) -> str:
        items = []
        try:
            for item in itertools.islice(iterator, 16):
                items.append(item)
        except Exception as error:
            items.append(type(error))
        return f"iterator({listed(items)})"

    def show(value: Any) -> str:
        kind = type(value)
        if is_tensor(value):
            tensors.append(value)
            return "tensor" + " with gradients" * (getattr(value, "requires_grad", 0) is True)
        # A tracer may turn one of NumPy's scalars into a 0-d array.
        if issubclass(kind, (np.ndarray, np.generic)):
            return f"array({value.tolist()}, {value.dtype})"
        if issubclass(kind, type):
            return str(value.__name__)
        if issubclass(kind, enum.Enum):
            return f"{kind.__name__}({value.value!r})"
        if issubclass(kind, types.ModuleType):
            return f"module {value.__name__}"
        if issubclass(kind, random.Random):
            return f"Random({hash(value.getstate()[1])})"
        if kind is tuple:
            return f"({listed(value)}{',' * (len(value) == 1)})"
        if kind is slice:
            return f"slice({listed((value.start, value.stop, value.step))})"
        if kind is types.MethodType:
            return f"method({show(value.__func__)})"
        if kind.__name__.endswith(("dict_keys", "dict_values", "dict_items", "mappingproxy")):
            items = value.items() if kind is types.MappingProxyType else value
            return f"{kind.__name__}({listed(items)})"
        if kind in (list, dict, set) or not issubclass(kind, (tuple, frozenset, int, float, str)):
            is_own = re.match(r"snippet_|__main__|types|collections|functools", kind.__module__)
            has_parts = is_own or hasattr(kind, "named_buffers") or kind is types.FunctionType
            is_container = issubclass(kind, (list, dict, set, BaseException))
            is_iterator = is_lazy(kind)
            if not (has_parts or is_container or is_iterator):
                return repr(value)
            if id(value) in owners and not issubclass(kind, (types.FunctionType, BaseException)):
                return f"<as in {owners[id(value)][0]}>"
            owners[id(value)] = (root, value)
            if is_iterator:
                return rest_of(value)
        if kind is types.FunctionType:
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).items()]
            return f"function {value.__name__}({listed(defaults)})"
        inner = ", ".join(contents(value, kind) + attributes(value))
        is_literal = kind in (list, dict, set, int, float, str)
        return repr(value) if kind is bool else inner if is_literal else f"{kind.__name__}({inner})"

    def state_of(value: Any) -> list[str]:
        """What a class or a function holds besides its code."""
        if isinstance(value, type) and not issubclass(value, enum.Enum):
            held = {key: item for key, item in vars(value).items() if key[0] != "_"}
            return [f"{k}={show(v)}" for k, v in held.items() if not hasattr(v, "__get__")]
        if not isinstance(value, types.FunctionType):
            return []
        cells = [cell for cell in value.__closure__ or () if "empty" not in repr(cell)]
        return [listed(cell.cell_contents for cell in cells), *attributes(value)]

    observations = {}
    for root, value in values.items():
        tensors = []
        text = " ".join(filter(None, [show(value), *state_of(value)]))
        text = re.sub(r" at 0x[0-9a-fA-F]+|(snippet_\d+|__main__)\.?", "", text)
        kind = value if isinstance(value, type) else type(value)
        if issubclass(kind, BaseException):
            name = "error " + (kind.__name__ if kind is value else text)
        else:
            is_array = issubclass(kind, (np.ndarray, np.generic)) and kind is not value
            name = "tensor" if is_tensor(value) else "array" if is_array else type(value).__name__
            name = "iterator" if is_lazy(type(value)) else name
        observations[root] = {"type": name, "text": text, "tensors": tensors}
    return observations
