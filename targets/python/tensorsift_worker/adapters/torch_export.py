"""Exports a function, and deploys the program. Reproducers hold these functions as they stand."""

from __future__ import annotations

from typing import Any

import torch


def as_module(function: Any) -> Any:
    """The layers that the function uses are submodules, as they would be in a model."""
    import inspect
    import types

    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *arguments: Any) -> Any:
            return function(*arguments)

    model, values, seen = Model(), [function], set()
    for value in values:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, torch.nn.Module):
            if value not in model.modules():
                model.add_module(f"layer{len(model._modules)}", value)
        elif isinstance(value, (list, tuple, dict)):
            values += value.values() if isinstance(value, dict) else value
        elif isinstance(value, types.MethodType):
            values.append(value.__self__)
        # Of the functions, only those of a snippet are followed, as a pack calls several.
        elif inspect.isfunction(value) and (value is function or "inputs" in value.__globals__):
            values += [item for name, item in value.__globals__.items() if name[:2] != "__"]
            values += inspect.getclosurevars(value).nonlocals.values()
    return model


def exported(
    function: Any, deploy: Any, dynamic: bool = False, strict: bool = False, **settings: Any
) -> Any:
    """A program serves each call that it declares itself fit for. Any other call exports anew."""
    from torch.utils import _pytree as tree

    model = as_module(function)
    programs: dict[str, list[Any]] = {}

    def assumed(x: Any) -> Any:
        if not torch.is_tensor(x):
            return x
        sizes = [min(size, 2) if dynamic else size for size in x.shape]
        return x.dtype, sizes, x.requires_grad, x.is_contiguous() or x.stride(), x.storage_offset()

    def free_sizes(x: Any) -> Any:
        return [torch.export.Dim.AUTO] * x.dim() if torch.is_tensor(x) else None

    def call(*arguments: Any) -> Any:
        leaves, structure = tree.tree_flatten(arguments)
        tensors = [x for x in leaves if torch.is_tensor(x) and x.numel()]
        if len({x.untyped_storage().data_ptr() for x in tensors}) < len(tensors):
            raise NotImplementedError("export takes no arguments that share memory")
        known = programs.setdefault(repr([structure, *map(assumed, leaves)]), [])
        for guards, run in known:
            try:
                guards(*leaves)
            except AssertionError:
                continue
            return run(*arguments)
        shapes = {"arguments": tree.tree_map(free_sizes, arguments)} if dynamic and leaves else None
        program = torch.export.export(model, arguments, dynamic_shapes=shapes, strict=strict)
        guards = program.module()._guards_fn if shapes else lambda *leaves: None
        known.append((guards, deploy(program, model, **settings)))
        return known[-1][1](*arguments)

    return call


def reloaded(program: Any, model: Any, passes: int = 2) -> Any:
    import io

    if passes > 0:
        program = program.run_decompositions()
    if passes > 1:
        torch.export.save(program, file := io.BytesIO())
        program = torch.export.load(file)
    module = program.module()

    def copy_state(source: Any, target: Any) -> None:
        own = dict([*target.named_parameters(), *target.named_buffers()])
        for name, tensor in [*source.named_parameters(), *source.named_buffers()]:
            if name in own:
                own[name].data.copy_(tensor)

    def run(*arguments: Any) -> Any:
        copy_state(model, module)
        result = module(*arguments)
        copy_state(module, model)
        return result

    return run


def as_declared(program: Any, outputs: Any) -> Any:
    """A runtime gives only tensors, where the program may have numbers and constants."""
    from torch.utils import _pytree as tree

    values = {node.name: node.meta.get("val") for node in program.graph.nodes}
    specs = [s.arg for s in program.graph_signature.output_specs if s.kind.name == "USER_OUTPUT"]
    leaves: list[Any] = []
    remaining = (output for output in outputs if output is not None)
    for spec in specs:
        if getattr(spec, "value", 0) is None:
            leaves.append(None)
            continue
        output = next(remaining)
        declared = spec.value if hasattr(spec, "value") else values[spec.name]
        if not torch.is_tensor(declared):
            leaves.append(output.item() if torch.is_tensor(output) else output)
        elif declared.is_complex() and not output.is_complex():
            leaves.append(torch.complex(*output.unbind(-1)))
        else:
            leaves.append(output)
    return tree.tree_unflatten(leaves, program.call_spec.out_spec)


def packaged(program: Any, model: Any) -> Any:
    import tempfile

    from torch.utils import _pytree as tree

    # The wrapper only launches kernels, and optimizing it would be most of the build.
    quick = {
        "aot_inductor.compile_wrapper_opt_level": "O0",
        "aot_inductor.enable_line_tables": False,
    }
    before = [(buffer, buffer.clone()) for buffer in model.buffers()]
    with tempfile.TemporaryDirectory() as folder:
        path = torch._inductor.aoti_compile_and_package(
            program, package_path=f"{folder}/model.pt2", inductor_configs=quick
        )
        loaded = torch._inductor.aoti_load_package(path)
    # Freezing may have run their updates.
    for buffer, value in before:
        buffer.data.copy_(value)

    def run(*arguments: Any) -> Any:
        copies = tree.tree_map_only(torch.Tensor, lambda x: x.detach().clone(), arguments)
        result = as_declared(program, tree.tree_leaves(loaded(*arguments)))
        # A package keeps its weights and buffers to itself, so eager updates the model's.
        if model._modules:
            model(*copies)
        return result

    return run


def in_onnxruntime(program: Any, model: Any, passes: int = 5) -> Any:
    import onnxruntime
    from torch.utils import _pytree as tree

    if passes == 0:
        return program.module()
    for node in program.graph.nodes:
        if getattr(node.target, "namespace", "aten") not in ("aten", "prims", "higher_order"):
            raise NotImplementedError("a custom operator needs a translation of its own")
        is_a_norm = node.target is torch.ops.aten.batch_norm.default
        if is_a_norm and node.args[3] is not None and node.args[5]:
            raise NotImplementedError("the exporter asks for eval() on a norm with statistics")
    converted = torch.onnx.export(program, optimize=passes > 1, verbose=False)
    if converted.exported_program.graph_signature.buffers_to_mutate:
        raise NotImplementedError("an ONNX model keeps no state from one call to the next")
    options = onnxruntime.SessionOptions()
    level = {3: "ENABLE_BASIC", 4: "ENABLE_EXTENDED", 5: "ENABLE_ALL"}.get(passes, "DISABLE_ALL")
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4
    reads_storage = any("as_strided" in str(node.target) for node in program.graph.nodes)
    converted.initialize_inference_session(
        lambda data: onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    )

    def run(*arguments: Any) -> Any:
        tensors = [x for x in tree.tree_leaves(arguments) if torch.is_tensor(x)]
        if reads_storage and any(x.storage_offset() or not x.is_contiguous() for x in tensors):
            raise NotImplementedError("ONNX's inputs have no strides for as_strided to go by")
        copies = [x.detach().clone(memory_format=torch.contiguous_format) for x in tensors]
        # An output may lie in an input's memory, and does not keep that alive.
        return as_declared(program, [y.clone() for y in converted(*copies)])

    return run
