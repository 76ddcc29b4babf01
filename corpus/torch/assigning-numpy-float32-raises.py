# target: torch:eager
# []=(float32, np.float32) raises TypeError: can't assign a numpy.float32 to a torch.FloatTensor
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x):
    x[-2:1:3, 6:6:2, 1:1:2] = np.float32(1.0)
    return x


def inputs():
    return [(torch.tensor([[[[1.0]]]], dtype=torch.float32),)]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = f(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
