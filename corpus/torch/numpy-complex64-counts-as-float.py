# target: torch:eager
# add(float32, np.complex64) gives float32, not complex64
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x):
    return x + np.complex64(complex(2.0, -0.5))


def inputs():
    return [(torch.tensor([1.0], dtype=torch.float32),)]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: complex64 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "complex64" else 1

    sys.exit(check())
