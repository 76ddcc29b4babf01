# target: oneflow:eager
# prod(float32) has gradient nan, not [0.24999946, 0.25000054]
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.prod(x)


def inputs():
    return [(flow.tensor(np.array([0.0], "float32")).requires_grad_(),)]


if __name__ == "__main__":
    import types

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
        outputs = [y for y in flatten(result) if flow.is_tensor(y) and y.requires_grad]
        if outputs:
            seeds = [flow.tensor(weights(y.shape)).to(y.dtype) for y in outputs]
            flow.autograd.backward(outputs, seeds)
        return [getattr(x, "grad", None) for x in arguments]

    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        gradients = backward(f, arguments, result)
        value = gradients[0]
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = 0.0 if value is None else array[0].item()
        print("expected: 0.24999946355819702 to 0.250000536441803 in gradients[0][0]")
        print("actual:  ", actual)
        return 0 if 0.24999946355819702 <= actual <= 0.250000536441803 else 1

    sys.exit(check())
