# target: torch:inductor
# acosh(float64) gives inf, not [356.2776508078116, 356.2776508078122]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.acosh(x)


def inputs():
    return [
        (torch.tensor([2.6815615859885194e+154, 2.6815615859885194e+154], dtype=torch.float64),),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 356.2776508078116 to 356.2776508078122 in result[0]")
        print("actual:  ", actual)
        return 0 if 356.2776508078116 <= actual <= 356.2776508078122 else 1

    sys.exit(check())
