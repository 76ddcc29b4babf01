# target: torch:eager
# remainder(float32, float32) gives nan, not [-0.0, 0.0]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    return x % y


def inputs():
    return [
        (torch.full((16,), 2.0, dtype=torch.float32), torch.full((16,), 2.938736e-39, dtype=torch.float32)),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: -0.0 to 0.0 in result[0]")
        print("actual:  ", actual)
        return 0 if -0.0 <= actual <= 0.0 else 1

    sys.exit(check())
