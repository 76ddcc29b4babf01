# target: torch:dynamo
# permute(float32), add(float32, np.float32) raises TypeError: add(): argument 'other' (position 2) must be Tensor, not numpy.ndarray
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x, y):
    v0 = torch.add(x, np.float32(0.0), out=y)
    return x


def inputs():
    return [
        (torch.full((1, 2, 2), 1.0, dtype=torch.float32), torch.permute(torch.full((2, 1, 2), 1.0, dtype=torch.float32), (1, 2, 0))),
    ]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="eager")
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = compiled(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
