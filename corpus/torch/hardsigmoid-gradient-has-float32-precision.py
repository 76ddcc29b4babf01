# target: torch:eager
# hardsigmoid(float64) has gradient 0.0416666679084301, not [0.041666666666666, 0.04166666666666733]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.nn.functional.hardsigmoid(x)


def inputs():
    return [(torch.tensor([1.0], dtype=torch.float64).requires_grad_(),)]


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
        wanted = [x for x in arguments if torch.is_tensor(x) and x.requires_grad]
        outputs = [y for y in flatten(result) if torch.is_tensor(y) and y.requires_grad]
        outputs = [y for y in outputs if y.is_floating_point()]
        if not outputs or not wanted:
            return [None] * len(arguments)
        seeds = [torch.tensor(weights(y.shape)).to(y) for y in outputs]
        found = torch.autograd.grad(outputs, wanted, seeds, allow_unused=True)
        by_identity = dict(zip(map(id, wanted), found))
        return [by_identity.get(id(x)) for x in arguments]

    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        gradients = backward(f, arguments, result)
        value = gradients[0]
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = 0.0 if value is None else array[0].item()
        print("expected: 0.041666666666666 to 0.04166666666666733 in gradients[0][0]")
        print("actual:  ", actual)
        return 0 if 0.041666666666666 <= actual <= 0.04166666666666733 else 1

    sys.exit(check())
