# target: paddle:eager
# unique_all(float32) crashes with SIGABRT
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return paddle.unique(x, True, True, True, -2, str(paddle.int32).split('.')[-1])


def inputs():
    return [(paddle.to_tensor([[1.0]], paddle.float32),)]


if __name__ == "__main__":
    import contextlib
    import subprocess
    import numpy as np

    def check():
        if sys.argv[1:] == ["child"]:
            paddle.set_device("cpu")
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
