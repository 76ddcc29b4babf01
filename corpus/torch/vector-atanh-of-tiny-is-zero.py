# target: torch:inductor
# atanh(float32) gives 0.0, not [9.999995e-11, 1.0000005e-10]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.atanh(x)


def inputs():
    return [(torch.full((2, 2, 2), 1e-10, dtype=torch.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="inductor")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[0, 0, 0].item()
        print("expected: 9.999995276288587e-11 to 1.0000004990740052e-10 in result[0, 0, 0]")
        print("actual:  ", actual)
        return 0 if 9.999995276288587e-11 <= actual <= 1.0000004990740052e-10 else 1

    sys.exit(check())
