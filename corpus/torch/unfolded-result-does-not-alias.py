# target: torch:inductor
# neg(float32), unfold(float32) gives separate memory, not shared memory
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    v0 = -x
    return v0, v0.unfold(-1, 1, 2).unfold(1, 2, 3)


def inputs():
    return [(torch.tensor([[1.0, 1.0, 1.0]], dtype=torch.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        a, b = result[0], result[1]
        actual = a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()
        print("expected: True (result[0] shares memory with result[1])")
        print("actual:  ", actual)
        return 0 if actual == True else 1

    sys.exit(check())
