# target: torch:inductor
# any(uint8) gives bool, not uint8
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.any(x)


def inputs():
    return [(torch.tensor([1], dtype=torch.uint8),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: uint8 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "uint8" else 1

    sys.exit(check())
