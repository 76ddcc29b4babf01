# target: paddle:eager
# [](float32) crashes with SIGSEGV
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return x[4:3]


def inputs():
    return [(paddle.to_tensor(paddle.to_tensor([1.0], paddle.float32), stop_gradient=False),)]


if __name__ == "__main__":
    import contextlib
    import subprocess
    import types
    import numpy as np

    def flatten(value):
        if isinstance(value, types.SimpleNamespace):
            value = vars(value)
        if not isinstance(value, (tuple, list, dict)):
            return [value]
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in flatten(item)]

    def weights(shape):
        return np.array((1 + np.arange(np.prod(shape, dtype=int)) % 7) / 4).reshape(tuple(shape))

    def backward(function, arguments, result):
        wanted = [x for x in arguments if paddle.is_tensor(x) and not x.stop_gradient]
        outputs = [y for y in flatten(result) if paddle.is_tensor(y) and not y.stop_gradient]
        outputs = [y for y in outputs if paddle.is_floating_point(y)]
        if not outputs or not wanted:
            return [None] * len(arguments)
        seeds = [paddle.to_tensor(weights(y.shape)).astype(y.dtype) for y in outputs]
        wanted = {id(x): x for x in wanted}
        outputs = [paddle.assign(y) for y in outputs]
        found = paddle.grad(outputs, list(wanted.values()), seeds, allow_unused=True)
        return [dict(zip(wanted, found)).get(id(x)) for x in arguments]

    def check():
        if sys.argv[1:] == ["child"]:
            paddle.set_device("cpu")
            for arguments in inputs():
                with contextlib.suppress(Exception):
                    result = f(*arguments)
                    gradients = backward(f, arguments, result)
                    repr(result)
            return 0
        print("expected: the process survives")
        status = subprocess.run([sys.executable, __file__, "child"]).returncode
        print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")
        return status if status in (0, 2) else 1

    sys.exit(check())
