# target: oneflow:eager
# add(float32, np.bool) crashes with SIGSEGV
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return x + np.bool_(True)


def inputs():
    return [(flow.tensor(np.array([1.0], "float32")),)]


if __name__ == "__main__":
    import contextlib
    import subprocess

    def check():
        if sys.argv[1:] == ["child"]:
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
