# target: torch:inductor
# isin(float32, float32) gives 0, not 1
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    return torch.isin(x, y)


def inputs():
    return [
        (torch.tensor([[[1.0, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0, 1.0]], [[3.0, 2.0, float("-inf"), 0.0, 1.0], [9.223372e+18, -0.5, float("inf"), 0.0, 0.0], [-0.0, -3.0, -2.5, 1.0, -1.0], [float("inf"), float("inf"), 0.0, 0.1, 1.0], [-709.7827, -2.0, -1.0, 1e-04, -1.0]]], dtype=torch.float32), torch.tensor([[[1e-04, -0.47135478, -3.3142407, 3.8644588, -3.7311943], [-1.9854236, -2.882649, float("nan"), 3.1953104, 2.7986095], [-2.5786862, 1.7173659, -0.1239852, 2.7297542, float("-inf")], [-3.4672568, -0.3233103, -1.1376383, -3.2074924, -1.3221573], [0.4786531, 3.1693375, -0.1173242, -1.5215026, 0.22928472]], [[0.46073508, -3.4513013, -709.7827, 2.0278506, -0.2856082], [-0.0, 2.9776092, -0.08846736, 0.92244023, 0.059391353], [2.0, -2.5600646, float("inf"), -1.7559129, 1e+05], [-2.0175247, 1.1069893, -1.0677977, -0.30371496, -3.3602788], [-1.0, -3.9127996, 0.53728676, 1.2187144, 2.8354611]]], dtype=torch.float32)),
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
        actual = array[1, 1, 2].item()
        print("expected: 1 in result[1, 1, 2]")
        print("actual:  ", actual)
        return 0 if actual == 1 else 1

    sys.exit(check())
