# target: torch:dynamo
# addcmul_(float32, float32, float32), unsqueeze_(float32) raises IndexError: list index out of range
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Fails on torch 2.14.1. Fixed in torch 2.16.0.
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y, z):
    return x.addcmul_(y, z).unsqueeze_(3)


def inputs():
    return [
        (torch.tensor([[[1.0]]], dtype=torch.float32), torch.tensor([[[1.0]]], dtype=torch.float32), torch.tensor([[[1.0]]], dtype=torch.float32)),
    ]


if __name__ == "__main__":
    import numpy as np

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
