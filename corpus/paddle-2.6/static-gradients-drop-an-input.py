# target: paddle:legacy
# f has gradient 0.0, not [0.24999973, 0.25000027]
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y, z):
    v0 = x
    return v0, [z, y, v0]


def inputs():
    return [
        (paddle.to_tensor(paddle.to_tensor([1.0], paddle.float32), stop_gradient=False), paddle.to_tensor(paddle.to_tensor([1.0], paddle.float32), stop_gradient=False), paddle.to_tensor(paddle.to_tensor([1.0], paddle.float32), stop_gradient=False)),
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

    def static_gradients(inputs, result, feed):
        """Appends the backward pass, and returns a gradient or None for each input."""
        outputs = [y for y in paddle.utils.flatten(result) if not getattr(y, 'stop_gradient', True)]
        outputs = [y for y in outputs if str(y.dtype).lower().split('.')[-1].startswith(('f', 'bf'))]
        wanted = [i for i, x in enumerate(inputs) if not getattr(x, 'stop_gradient', True)]
        outputs = [paddle.assign(y) for y in outputs]
        seeds = []
        for i, y in enumerate(outputs):
            weights = (1 + np.arange(np.prod(y.shape, dtype=int)) % 7) / 4
            feed[f'seed{i}'] = weights.reshape(y.shape)
            seeds.append(paddle.static.data(f'seed{i}', y.shape, 'float64').astype(y.dtype))
        found = paddle.static.gradients(outputs, [inputs[i] for i in wanted], seeds) if outputs else []
        return [dict(zip(wanted, found)).get(i) for i in range(len(inputs))]

    def backward(function, arguments, result):
        return run_static(f, arguments, "legacy", static_gradients)

    def check():
        paddle.set_device("cpu")
        compiled = lambda *given: run_static(f, given, "legacy")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        gradients = backward(compiled, arguments, result)
        value = gradients[1]
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = 0.0 if value is None else array[0].item()
        print("expected: 0.2499997317790985 to 0.2500002682209015 in gradients[1][0]")
        print("actual:  ", actual)
        return 0 if 0.2499997317790985 <= actual <= 0.2500002682209015 else 1

    sys.exit(check())
