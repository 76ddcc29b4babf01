# target: paddle:sot
# pixel_unshuffle(float32) on a later call raises InnerError: (InvalidArgument) Downscale factor[2] should divide both height[2] and width[-...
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
    return paddle.nn.functional.pixel_unshuffle(x, 2, ('NCHW', 'NHWC')[True])


def inputs():
    return [
        (paddle.to_tensor(np.full((1, 2, 2, 2), 1.0), paddle.float32),),
        (paddle.to_tensor(np.full((1, 2, 4, 4), 1.0), paddle.float32),),
    ]


if __name__ == "__main__":
    import contextlib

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
