# target: torch:eager
# isin(int64, float32) gives 1, not 0
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    return torch.isin(x, y)


def inputs():
    return [
        (torch.tensor([-1, -1, 2147483646, 16777217, 2147483647, 63, 3, -2147483648, 1, 1, 1, 1, 1, 1, 1, 1], dtype=torch.int64), torch.full((16,), 1.0, dtype=torch.float32)),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[2].item()
        print("expected: 0 in result[2]")
        print("actual:  ", actual)
        return 0 if actual == 0 else 1

    sys.exit(check())
