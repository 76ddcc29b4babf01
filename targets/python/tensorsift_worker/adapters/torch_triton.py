"""Runs inductor's Triton kernels on the CPU. Reproducers hold these functions as they stand.

Triton's interpreter does the work. These supply what it lacks, and mend what it gets wrong.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch


def supply_libdevice(builder: Any) -> Any:
    """Triton's own declarations still check the types. Each value is rounded from float64."""
    import types
    from functools import partial

    from triton.language.extra.cuda import libdevice
    from triton.runtime import interpreter

    special = torch.special
    others = {
        "nearbyint": torch.round,
        "llrint": torch.round,
        "mul_rn": torch.mul,
        "rcp_rn": torch.reciprocal,
        "erfcx": special.erfcx,
        "cyl_bessel_i0": special.i0,
        "cyl_bessel_i1": special.i1,
        **{name: getattr(special, f"bessel_{name}") for name in ("j0", "j1", "y0", "y1")},
    }
    same = """acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv exp exp2
        expm1 floor fmod hypot isinf isnan lgamma log log10 log1p log2 pow rsqrt signbit sin sinh
        sqrt tan tanh trunc"""
    functions = {name: getattr(torch, name) for name in same.split()} | others

    def ilogb(x: Any) -> Any:
        exponent = np.where(np.isinf(x), 2**31 - 1, np.frexp(x)[1] - 1)
        return np.where((x == 0) | np.isnan(x), -(2**31), exponent)

    # These depend on the format, so they get it unchanged.
    exact: dict[str, Any] = {"nextafter": np.nextafter, "ldexp": np.ldexp, "ilogb": ilogb}

    def call(name: str, *arguments: Any) -> Any:
        def compute(library: str, path: str, symbol: str, handles: Any, dtype: Any, _: bool) -> Any:
            arrays = [handle.data for handle in handles]
            if name == "fma":
                return builder.create_fma(*handles)
            if name in exact:
                data = exact[name](*arrays)
            elif name in functions:
                data = functions[name](*(torch.tensor(x.astype(float)) for x in arrays)).numpy()
            else:
                raise NotImplementedError(f"libdevice.{name} is not supported in interpreter mode")
            data = data.astype(interpreter._get_np_dtype(dtype))
            return interpreter.TensorHandle(data, dtype.scalar)

        builder.create_extern_elementwise = compute
        return getattr(libdevice, name)(*arguments, _semantic=interpreter.interpreter_semantic)

    names = [name for name in dir(libdevice) if not name.startswith("_")]
    return types.SimpleNamespace(**{name: partial(call, name) for name in names})


def mend_floats(builder: Any) -> None:
    """The interpreter truncates to bfloat16, and computes on its bits as if they were integers."""
    import triton.language as tl
    from triton.runtime.interpreter import TensorHandle, _get_np_dtype

    def widened(x: Any) -> Any:
        if x.dtype.scalar != tl.bfloat16 or x.data.dtype != np.uint16:
            return x
        return TensorHandle((x.data.astype(np.uint32) << 16).view(np.float32), tl.float32)

    def cast(x: Any, dtype: Any, rounding: Any = None) -> Any:
        if x.dtype.scalar.is_fp8() or dtype.scalar.is_fp8():
            raise NotImplementedError("float8 is not supported in interpreter mode")
        data = widened(x).data
        if dtype.scalar == tl.bfloat16:
            data = torch.tensor(data.astype(float)).bfloat16().view(torch.uint16).numpy()
        return TensorHandle(data.astype(_get_np_dtype(dtype)), dtype.scalar)

    def through_float32(name: str) -> Any:
        def compute(*arguments: Any) -> Any:
            wide = [widened(x) if isinstance(x, TensorHandle) else x for x in arguments]
            result = getattr(type(builder), name)(builder, *wide)
            # It gives a comparison the type of its operands, which a broadcast would then take.
            if result.data.dtype == bool:
                return TensorHandle(result.data, tl.int1)
            return result if wide[0] is arguments[0] else cast(result, tl.bfloat16)

        return compute

    def fma(*operands: Any) -> Any:
        if not operands[0].dtype.scalar.is_floating():
            raise TypeError("Triton's compiler takes only floats for tl.fma")
        return through_float32("create_fma")(*operands)

    builder.create_fma = fma
    builder.cast_impl = builder.create_fp_to_fp = cast
    for name in ("binary_op", "unary_op"):
        setattr(builder, name, through_float32(name))


def mend_logic() -> None:
    """The interpreter takes a block for true, where Triton's `not`, `and` and `or` map over it."""
    import ast
    import functools

    import triton.language as tl
    from triton.runtime import interpreter

    def logic(operator: str, *values: Any) -> Any:
        if operator == "Not":
            return values[0].__not__() if isinstance(values[0], tl.tensor) else not values[0]
        blocks = []
        for lazy in values:
            if isinstance(value := lazy(), tl.tensor):
                blocks.append(value)
            elif bool(value) == (operator == "Or"):
                return value
        join = getattr(tl.tensor, f"logical_{operator.lower()}")
        return functools.reduce(join, blocks) if blocks else value

    def rewrite(transformer: Any, node: Any) -> Any:
        operator = type(transformer.generic_visit(node).op).__name__
        if operator == "Not":
            operands = [ast.unparse(node.operand)]
        elif operator in ("And", "Or"):
            operands = [f"lambda: ({ast.unparse(value)})" for value in node.values]
        else:
            return node
        return ast.parse(f"_map_logic({operator!r}, {', '.join(operands)})", mode="eval").body

    interpreter._map_logic = logic
    interpreter.ASTTransformer.visit_UnaryOp = interpreter.ASTTransformer.visit_BoolOp = rewrite


def vectorize_folds() -> None:
    """The interpreter combines one pair of elements at a time. These take a GPU's few steps."""
    import triton.language as tl
    from triton.runtime.interpreter import ReduceOps, ScanOps

    def combined(fold: Any, blocks: Any, firsts: Any, seconds: Any) -> list[Any]:
        pairs = zip([*firsts, *seconds], [*blocks, *blocks])
        result = fold.combine_fn(*(fold.to_tensor(x, block.dtype) for x, block in pairs))
        results = result if isinstance(result, (tuple, tl.tuple)) else [result]
        return [np.broadcast_to(x.handle.data, firsts[0].shape) for x in results]

    def reduce(fold: Any, blocks: Any) -> list[Any]:
        rows = [x.handle.data for x in blocks]
        rows = [x.ravel() if fold.axis is None else np.moveaxis(x, fold.axis, 0) for x in rows]
        while len(rows[0]) > 1:
            rows = combined(fold, blocks, [x[::2] for x in rows], [x[1::2] for x in rows])
        rows = [x[0] for x in rows]
        if fold.keep_dims:
            axes = range(len(blocks[0].shape)) if fold.axis is None else [fold.axis]
            rows = [np.expand_dims(x, tuple(axes)) for x in rows]
        return [fold.to_tensor(x, block.dtype) for x, block in zip(rows, blocks)]

    def scan(fold: Any, blocks: Any) -> list[Any]:
        rows, step = [np.moveaxis(x.handle.data, fold.axis, 0) for x in blocks], 1
        while step < len(rows[0]):
            ends = combined(fold, blocks, [np.roll(x, step, 0) for x in rows], rows)
            rows = [np.concatenate([x[:step], end[step:]]) for x, end in zip(rows, ends)]
            step *= 2
        rows = [np.moveaxis(x, 0, fold.axis) for x in rows]
        return [fold.to_tensor(x, block.dtype) for x, block in zip(rows, blocks)]

    ReduceOps.generic_reduce, ScanOps.generic_scan = reduce, scan
    # NumPy would add up a column one by one, and so round more than any GPU.
    ReduceOps.sum = lambda fold, block: reduce(fold, [block])
    ScanOps.cumsum = lambda fold, block: scan(fold, [block])


def check_bounds(builder: Any, storages: list[Any]) -> None:
    """A GPU would read or write its neighbour's memory, and say nothing."""

    def checked(name: str, action: str, pointer_at: int, mask_at: int) -> Any:
        def access(*arguments: Any) -> Any:
            pointers = arguments[pointer_at]
            addresses, mask = np.broadcast_arrays(pointers.data, arguments[mask_at].data)
            used = addresses[mask.astype(bool)]
            # A kernel that inductor has not launched has no known tensors.
            if used.size and storages:
                width = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
                first, end = int(used.min()), int(used.max()) + width
                if not any(0 <= first - s.data_ptr() <= s.nbytes() - end + first for s in storages):
                    raise IndexError(f"a Triton kernel {action} outside its tensor")
            return getattr(type(builder), name)(builder, *arguments)

        return access

    builder.create_masked_load = checked("create_masked_load", "loads", 0, 1)
    builder.create_masked_store = checked("create_masked_store", "stores", 0, 2)
    builder.create_atomic_rmw = checked("create_atomic_rmw", "stores", 1, 3)


def block_sizes(kernel: Any, blocks: int) -> dict[str, int]:
    """Cuts each axis into about so many blocks, within what autotuning could choose."""
    from torch._inductor.runtime.hints import TRITON_MAX_BLOCK

    sizes = dict(kernel.configs[0].kwargs)
    if kernel.heuristic_type.name not in ("POINTWISE", "REDUCTION", "PERSISTENT_REDUCTION"):
        return sizes
    # Triton bounds the size of a block, of which a persistent reduction takes its whole axis.
    extents = {axis: 1 << (hint - 1).bit_length() for axis, hint in kernel.size_hints.items()}
    free = [axis for axis in extents if f"{axis.upper()}BLOCK" in sizes]
    room = 2**18 // np.prod([extents[axis] for axis in extents if axis not in free], dtype=int)
    for axis in free:
        size = min(extents[axis] // blocks, TRITON_MAX_BLOCK[axis.upper()], 4096, int(room))
        size = max(size, kernel.inductor_meta.get(f"min_{axis[0]}block") or 1)
        sizes[f"{axis.upper()}BLOCK"], room = size, room // size
    return sizes


def interpret_triton(blocks: int = 2, on_launch: Any = None) -> None:
    """`TRITON_INTERPRET` must have been 1 when Triton was imported."""
    import copy
    import dataclasses
    import types

    import triton.language as tl
    from torch._inductor import graph
    from torch._inductor.codegen import common
    from torch._inductor.runtime import hints, triton_helpers, triton_heuristics
    from torch.utils import _triton
    from triton.runtime import interpreter

    builder = interpreter.interpreter_builder
    storages: list[Any] = []

    def launch(kernel: Any, *arguments: Any, stream: Any) -> None:
        config = copy.copy(kernel.configs[0])
        config.kwargs = block_sizes(kernel, blocks)
        arguments, grid = kernel._interpret_args_grid(arguments, config)
        storages[:] = [x.untyped_storage() for x in arguments if torch.is_tensor(x)]
        # The interpreter would go by each number's value, and not by its declared type.
        typed = []
        for x, name in zip(arguments, kernel.triton_meta["signature"].values()):
            if not torch.is_tensor(x) and name != "constexpr":
                dtype = tl.str_to_ty(name, None)
                data = np.array([x], interpreter._get_np_dtype(dtype))
                x = tl.tensor(interpreter.TensorHandle(data, dtype), dtype)
            typed.append(x)
        if on_launch:
            on_launch()
        try:
            with np.errstate(all="ignore"):
                kernel.fn[grid](*typed, **config.kwargs)
        finally:
            storages.clear()

    triton_heuristics.CachingAutotuner.run = launch
    check_bounds(builder, storages)
    if isinstance(triton_helpers.libdevice, types.SimpleNamespace):
        return
    # Both want a driver.
    _triton.triton_hash_with_backend = lambda: "interpreted"
    triton_helpers.set_driver_to_cpu = lambda: None
    # Reductions are split by the number of processors, so every machine takes an H100's.
    device = hints.DeviceProperties.create(torch.device("cpu"))._replace(multi_processor_count=132)
    hints.DeviceProperties.create = lambda on: device
    # These tensors stand for ones on the GPU, where one with no axes is not passed as a number.
    is_a_number = graph.GraphLowering.is_unspec_arg
    graph.GraphLowering.is_unspec_arg = lambda lowering, name: (
        torch._inductor.config.cpu_backend != "triton" and is_a_number(lowering, name)
    )
    # Only on the CPU can the wrapper end by freeing a scan's workspace, and it then asks for this.
    common.WorkspaceArg.name = property(common.WorkspaceArg.get_name)
    # The interpreter does this for each call of a helper, which is most of its time.
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    interpreter._patch_lang = lambda function: interpreter._LangPatchScope()
    # As inductor compiles them: with the assertions on indices, and with integers that wrap.
    builder.options = dataclasses.replace(builder.options, debug=True, sanitize_overflow=False)
    triton_helpers.libdevice = supply_libdevice(builder)
    mend_floats(builder)
    mend_logic()
    vectorize_folds()
