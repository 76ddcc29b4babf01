# target: engine:eager
# linear(float32, float32) crashes with SIGABRT
# Seen on engine embedded (numpy 2.4.6, python 3.11.7).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
from tensorsift import engine


def f(x, y):
    return engine.linear(x, y)


def inputs():
    return [
        (engine.to_tensor(np.full((0,), 0), engine.float32), engine.to_tensor(np.full((2, 0), 0), engine.float32)),
    ]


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
