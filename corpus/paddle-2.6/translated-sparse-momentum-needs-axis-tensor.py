# target: paddle:translated
# sparse_momentum(float32, int64, float32, float32, float32) raises RuntimeError: Error occured at: /paddle/paddle/fluid/ir_adaptor/translator/op_translator.c...
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def legacy_op(name, outputs, **given):
    # `outputs` has each slot's dtype. Capitalized keywords are inputs; the rest are attributes.
    if paddle.framework.in_pir_mode():
        raise TypeError("a legacy op is not supported in static graph mode with the new IR")
    variable = paddle.static.Variable
    if paddle.in_dynamic_mode():
        # Eager ops have no slots for attributes, so Paddle's own functions read such tensors too.
        given.update({key: int(given[key]) for key in given.keys() & {"axis"}})
        given.update({key: [int(n) for n in given[key]] for key in given.keys() & {"shape"}})
    elif isinstance(given.get("axis"), variable):
        given["Axis"] = given.pop("axis")
    elif isinstance(given.get("shape"), variable):
        given["ShapeTensor"] = given.pop("shape")
    elif any(isinstance(extent, variable) for extent in given.get("shape", ())):
        given["ShapeTensorList"] = given.pop("shape")
    inputs = {key: given.pop(key) for key in list(given) if key[0].isupper()}
    helper = paddle.base.layer_helper.LayerHelper(name)
    new = helper.create_variable_for_type_inference
    results = {slot: new(dtype, not name.endswith("norm")) for slot, dtype in outputs.items()}
    helper.append_op(type=name, inputs=inputs, outputs=results, attrs=given)
    return tuple(results.values()) if len(results) > 1 else results.popitem()[1]


def f(x, y, z, w, x4):
    return legacy_op('sparse_momentum', dict(ParamOut=y.dtype, VelocityOut=x4.dtype), Param=paddle.assign(y), Grad=w, Velocity=paddle.assign(x4), Index=z, LearningRate=x, axis=1, mu=1.5, use_nesterov=True, regularization_method='l2_decay' * bool(3.0), regularization_coeff=float(3.0))


def inputs():
    return [
        (paddle.to_tensor([1.0], paddle.float32), paddle.to_tensor([[1.0, 1.0]], paddle.float32), paddle.to_tensor([1], paddle.int64), paddle.to_tensor([[1.0]], paddle.float32), paddle.to_tensor([[1.0, 1.0]], paddle.float32)),
    ]


if __name__ == "__main__":
    import numpy as np

    def ir_guard(route):
        """Selects the IR that programs are built in. Each version has a default and a guard."""
        import contextlib
        flag = 'FLAGS_enable_pir_api'
        if paddle.get_flags(flag)[flag] == (route == 'pir'):
            return contextlib.nullcontext()
        return paddle.pir_utils.IrGuard() if route == 'pir' else paddle.pir_utils.OldIrGuard()

    def run_static(function, arguments, route, differentiate=None):
        """Feeds the tensors among the arguments, and fetches those in the result."""
        tensors = {f'x{i}': x for i, x in enumerate(arguments) if isinstance(x, paddle.Tensor)}
        feed = {name: x.numpy() for name, x in tensors.items()}
        flag = 'FLAGS_enable_pir_in_executor'
        saved = paddle.get_flags(flag)
        paddle.enable_static()
        try:
            with ir_guard(route):
                paddle.set_flags({flag: route != 'legacy'})
                program = paddle.static.Program()
                with paddle.static.program_guard(program, paddle.static.Program()):
                    inputs = list(arguments)
                    for name, x in tensors.items():
                        data = paddle.static.data(name, list(x.shape), str(x.dtype).split('.')[-1])
                        data.stop_gradient = x.stop_gradient
                        inputs[int(name[1:])] = data
                    result = function(*inputs)
                    if differentiate:
                        result = differentiate(inputs, result, feed)
                leaves = paddle.utils.flatten(result)
                fetch = [leaf for leaf in leaves if hasattr(leaf, 'stop_gradient')]
                arrays = paddle.static.Executor().run(program, feed, fetch) if fetch else []
        finally:
            paddle.disable_static()
            paddle.set_flags(saved)
        found = (paddle.to_tensor(a, stop_gradient=y.stop_gradient) for a, y in zip(arrays, fetch))
        leaves = [next(found) if hasattr(leaf, 'stop_gradient') else leaf for leaf in leaves]
        return paddle.utils.pack_sequence_as(result, leaves)

    def check():
        paddle.set_device("cpu")
        compiled = lambda *given: run_static(f, given, "translated")
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = compiled(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
