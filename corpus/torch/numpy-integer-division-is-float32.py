# target: torch:dynamo
# div(ndarray of int64, ndarray of int64) gives float32, not float64
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x, y):
    return x / y


def inputs():
    return [(np.array([1], dtype=np.int64), np.array([1], dtype=np.int64))]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="eager")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: float64 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "float64" else 1

    sys.exit(check())
