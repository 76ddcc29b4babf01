# target: torch:eager
# ldexp(float32, float16) gives 1.0, not [0.999989, 0.9999899]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    return torch.ldexp(x, y)


def inputs():
    return [
        (torch.tensor([1.0], dtype=torch.float32), torch.tensor([-1.5258789e-05], dtype=torch.float16)),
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
        print("expected: 0.9999889731407166 to 0.999989926815033 in result[0]")
        print("actual:  ", actual)
        return 0 if 0.9999889731407166 <= actual <= 0.999989926815033 else 1

    sys.exit(check())
