# target: torch:eager
# lcm(int64, int64) crashes with SIGFPE
# Seen on torch 2.14.1+cu130 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX2).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import torch


def f(x, y):
    return torch.lcm(x, y)


def inputs():
    return [
        (torch.tensor([-9223372036854775808, 1], dtype=torch.int64), torch.tensor([7, 1], dtype=torch.int64)),
    ]


if __name__ == "__main__":
    import contextlib
    import subprocess
    import numpy as np

    def check():
        if sys.argv[1:] == ["child"]:
            torch.set_num_threads(1)
            for arguments in inputs():
                with contextlib.suppress(Exception):
                    result = f(*arguments)
                    repr(result)
            return 0
        print("expected: the process survives")
        status = subprocess.run([sys.executable, __file__, "child"]).returncode
        print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")
        return status if status in (0, 2) else 1

    sys.exit(check())
