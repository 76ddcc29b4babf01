# target: torch:inductor
# options: dynamic
# floor_divide(Python float, Python int), add(float32, Python float) on a later call gives -2.0, not 1.0
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Fails on torch 2.14.1. Fixed in torch 2.16.0.
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    v0 = y // 2
    return x + v0, v0


def inputs():
    return [
        (torch.tensor([1.0, 2.0], dtype=torch.float32), -3.0),
        (torch.tensor([1.0, 2.0], dtype=torch.float32), 3.0),
    ]


if __name__ == "__main__":
    import contextlib
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor", dynamic=True)
        *earlier_calls, arguments = list(inputs())[:2]
        for earlier in earlier_calls:
            with contextlib.suppress(Exception):
                compiled(*earlier)
        result = compiled(*arguments)
        value = result[1]
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array.item()
        print("expected: 1.0 in result[1]")
        print("actual:  ", actual)
        return 0 if actual == 1.0 else 1

    sys.exit(check())
