# target: torch:eager
# pad(int64) gives 9007199254740992, not 9007199254740993
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.nn.functional.pad(x, (0, 1), mode='constant', value=9007199254740993)


def inputs():
    return [(torch.tensor([1], dtype=torch.int64),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[1].item()
        print("expected: 9007199254740993 in result[1]")
        print("actual:  ", actual)
        return 0 if actual == 9007199254740993 else 1

    sys.exit(check())
