# target: torch:inductor
# addcmul_(int64, int64, int64) gives -9223372036854775808, not 4611686018427387905
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y, z):
    return x.addcmul_(y, z, value=-19)


def inputs():
    return [
        (torch.tensor([1], dtype=torch.int64), torch.tensor([1], dtype=torch.int64), torch.tensor([4611686018427387904], dtype=torch.int64)),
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
        print("expected: 4611686018427387905 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == 4611686018427387905 else 1

    sys.exit(check())
