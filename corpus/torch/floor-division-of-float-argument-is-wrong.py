# target: torch:inductor
# options: dynamic
# [](bfloat16), gt(bfloat16, Python float), triu(bool), floor_divide(Python float, Python int), add(bfloat16, Python float) with dynamic shapes gives -1.0, not [-0.0, 0.0]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, z):
    v2 = x > 3.0
    v3 = v2.triu(diagonal=3)
    v4 = x[2, 1:9]
    v5 = v4[-1:4]
    v6 = z
    def g7(a8):
        nonlocal v6
        v6 = v6 // 2
        return a8 + v6
    v9 = g7(g7(v5))
    return v3, v4, v6, v9


def inputs():
    return [
        (torch.tensor([[-3.0, -1.0, 6.0, 5.0, 1.0, 3.0, 1.0], [4.0, 6.0, 0.0, 3.0, 5.0, -3.0, 3.0], [-1.0, 4.0, 5.0, -2.0, 3.0, -4.0, -4.0], [4.0, 3.0, 5.0, 5.0, -1.0, 3.0, 6.0], [-1.0, -2.0, 5.0, 5.0, 3.0, 6.0, -4.0], [3.0, 2.0, 0.0, -1.0, -2.0, 2.0, -2.0], [-1.0, 5.0, 2.0, -1.0, 5.0, -3.0, -2.0]], dtype=torch.bfloat16)[..., 0::2], 3.0),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor", dynamic=True)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result[2]
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array.item()
        print("expected: -0.0 to 0.0 in result[2]")
        print("actual:  ", actual)
        return 0 if -0.0 <= actual <= 0.0 else 1

    sys.exit(check())
