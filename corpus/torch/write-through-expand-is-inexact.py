# target: torch:aot_eager
# expand(float32), sinc_(float32) gives -0.017269373, not [-0.017269516, -0.017269455]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.broadcast_to(x, (5,)).sinc_()


def inputs():
    return [(torch.full((5,), 3.931578, dtype=torch.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="aot_eager")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: -0.017269516363739967 to -0.017269454896450043 in result[0]")
        print("actual:  ", actual)
        return 0 if -0.017269516363739967 <= actual <= -0.017269454896450043 else 1

    sys.exit(check())
