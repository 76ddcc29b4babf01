# target: torch:dynamo
# np.cbrt(Python float) gives nan, not [-1.314689551136539, -1.3146895511365366]
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import torch


def f(x):
    return np.cbrt(x)


def inputs():
    return [(-2.2723207473754883,)]


if __name__ == "__main__":
    def check():
        torch.set_num_threads(1)
        compiled = torch.compile(f, backend="eager")
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = np.array(value.tolist()) if torch.is_tensor(value) else np.asarray(value)
        actual = array.item()
        print("expected: -1.314689551136539 to -1.3146895511365366 in result")
        print("actual:  ", actual)
        return 0 if -1.314689551136539 <= actual <= -1.3146895511365366 else 1

    sys.exit(check())
