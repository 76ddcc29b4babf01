# target: oneflow:graph
# select(float32) raises NotImplementedError: Error: <No error message>
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.select(x, 0, 1)


def inputs():
    return [(flow.tensor(np.array([1.0, 1.0], "float32")),)]


if __name__ == "__main__":
    def run_graph(function, arguments):
        """nn.Graph takes only tensors, and is built for one set of shapes."""

        class Graph(flow.nn.Graph):

            def build(self, *tensors):
                lazy = iter(tensors)
                return function(*(next(lazy) if flow.is_tensor(x) else x for x in arguments))
        return Graph()(*filter(flow.is_tensor, arguments))

    def check():
        compiled = lambda *given: run_graph(f, given)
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
