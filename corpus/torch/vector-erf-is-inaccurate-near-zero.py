# target: torch:inductor
# erf(float32) gives 0.07238281, not [0.072382584, 0.07238265]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x):
    return torch.erf(x)


def inputs():
    return [(torch.tensor([0.064235665, 0.064235665], dtype=torch.float32),)]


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
        print("expected: 0.07238258421421051 to 0.07238265126943588 in result[0]")
        print("actual:  ", actual)
        return 0 if 0.07238258421421051 <= actual <= 0.07238265126943588 else 1

    sys.exit(check())
