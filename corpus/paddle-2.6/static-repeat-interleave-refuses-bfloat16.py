# target: paddle:legacy
# repeat_interleave(bfloat16, int64) raises TypeError: The data type of 'x' in paddle.tensor.manipulation.repeat_interleave must be ['...
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x, y):
    return paddle.repeat_interleave(x, y, axis=0)


def inputs():
    return [
        (paddle.to_tensor(np.array((np.array([1.0], "f4").view("u4") + 0x8000) >> 16, "u2")), paddle.to_tensor([1], paddle.int64)),
    ]


if __name__ == "__main__":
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
        compiled = lambda *given: run_static(f, given, "legacy")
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
