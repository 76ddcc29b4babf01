# target: paddle:sot
# narrow(float32) raises InnerError: 'paddle.base.libpaddle.pir.Value' object has no attribute 'strides'
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x):
    return paddle.narrow(x, 0, 2, 1)


def inputs():
    return [(paddle.to_tensor(np.full((3, 3), 1.0), paddle.float32),)]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        arguments = next(iter(inputs()))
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
