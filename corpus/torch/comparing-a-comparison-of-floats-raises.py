# target: torch:dynamo
# gt(Python float, Python float), lt(Python bool, Python float), add(float32, Python float) on a later call raises TorchRuntimeError: Dynamo failed to run FX node with fake tensors: call_function <built-in...
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y, z, w):
    if (z > x) < 1.0:
        pass
    else:
        v0 = w
    return v0 + y


def inputs():
    return [
        (1.0, 1.0, 2.0, torch.tensor([1.0], dtype=torch.float32)),
        (1.0, 1.0, 5.0, torch.tensor([1.0], dtype=torch.float32)),
    ]


if __name__ == "__main__":
    import contextlib
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="eager")
        *earlier_calls, arguments = list(inputs())[:2]
        for earlier in earlier_calls:
            with contextlib.suppress(Exception):
                compiled(*earlier)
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
