# target: torch:dynamo
# add(int64, np.float64) gives float64, not float32
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x, y):
    return x + y


def inputs():
    return [(torch.tensor([1], dtype=torch.int64), np.float64(1.0))]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="eager")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: float32 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "float32" else 1

    sys.exit(check())
