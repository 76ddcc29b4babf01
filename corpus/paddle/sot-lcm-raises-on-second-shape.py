# target: paddle:sot
# lcm(int64, int64) on a later call raises InnerError: All elements in ``shape`` must be positive when it's a list or tuple
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return paddle.lcm(x, y)


def inputs():
    return [
        (paddle.to_tensor([1, 1], paddle.int64), paddle.to_tensor([1, 1], paddle.int64)),
        (paddle.to_tensor([1], paddle.int64), paddle.to_tensor([1], paddle.int64)),
    ]


if __name__ == "__main__":
    import contextlib
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        *earlier_calls, arguments = list(inputs())[:2]
        for earlier in earlier_calls:
            with contextlib.suppress(Exception):
                compiled(*earlier)
        print("expected: no error")
        try:
            result = compiled(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
