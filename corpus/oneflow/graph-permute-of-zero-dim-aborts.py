# target: oneflow:graph
# permute(float32) crashes with SIGABRT
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.permute(x, ())


def inputs():
    return [(flow.tensor(np.array(1.0, "float32")),)]


if __name__ == "__main__":
    import contextlib
    import subprocess

    def run_graph(function, arguments):
        """nn.Graph takes only tensors, and is built for one set of shapes."""

        class Graph(flow.nn.Graph):

            def build(self, *tensors):
                lazy = iter(tensors)
                return function(*(next(lazy) if flow.is_tensor(x) else x for x in arguments))
        return Graph()(*filter(flow.is_tensor, arguments))

    def check():
        if sys.argv[1:] == ["child"]:
            compiled = lambda *given: run_graph(f, given)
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
