# target: paddle:eager
# lerp(float32, float32, float32) has gradient 0.0, not [0.2499992, 0.2500008]
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y, z):
    return paddle.lerp(x, y, z)


def inputs():
    return [
        (paddle.to_tensor([1.0], paddle.float32).requires_grad_(), paddle.to_tensor([2.0], paddle.float32).requires_grad_(), paddle.to_tensor([1.0], paddle.float32).requires_grad_()),
    ]


if __name__ == "__main__":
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
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        gradients = backward(f, arguments, result)
        value = gradients[2]
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = 0.0 if value is None else array[0].item()
        print("expected: 0.24999919533729553 to 0.25000080466270447 in gradients[2][0]")
        print("actual:  ", actual)
        return 0 if 0.24999919533729553 <= actual <= 0.25000080466270447 else 1

    sys.exit(check())
