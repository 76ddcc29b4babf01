# target: paddle:sot
# add(bfloat16, bfloat16) crashes with SIGABRT
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return x + y


def inputs():
    return [(paddle.to_tensor([1.0], paddle.bfloat16), paddle.to_tensor([1.0], paddle.bfloat16))]


if __name__ == "__main__":
    import contextlib
    import subprocess
    import numpy as np

    def check():
        if sys.argv[1:] == ["child"]:
            paddle.set_device("cpu")
            compiled = paddle.jit.to_static(f, full_graph=False)
            for arguments in inputs():
                with contextlib.suppress(Exception):
                    result = compiled(*arguments)
                    repr(result)
            return 0
        print("expected: the process survives")
        status = subprocess.run([sys.executable, __file__, "child"]).returncode
        print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")
        return status if status in (0, 2) else 1

    sys.exit(check())
