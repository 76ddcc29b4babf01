# target: paddle:eager
# gcd(int64, int64) hangs
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    v0 = x.gcd(y)
    return v0


def inputs():
    return [
        (paddle.to_tensor([3], paddle.int64), paddle.to_tensor([-9223372036854775808], paddle.int64)),
    ]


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
        print("expected: ends within 15 s")
        try:
            status = subprocess.run([sys.executable, __file__, "child"], timeout=15).returncode
        except subprocess.TimeoutExpired:
            print("actual:   still running")
            return 1
        print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")
        return status if status in (0, 2) else 1

    sys.exit(check())
