# target: torch:eager
# add(int64, int64), add(int64, np.bool), add(int64, Python float) gives float32, not int64
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x, y):
    return [x + i0 for i0 in y]


def inputs():
    return [
        (torch.tensor([1], dtype=torch.int64), [torch.tensor([1], dtype=torch.int64), np.bool_(True), 1.0]),
    ]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result[1]
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: int64 as the dtype of result[1]")
        print("actual:  ", actual)
        return 0 if actual == "int64" else 1

    sys.exit(check())
