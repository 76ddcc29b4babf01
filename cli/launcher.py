"""The `tensorsift` command of a wheel: becomes the native program that lies in the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # The program cannot tell from its own place which interpreter has the package.
    os.environ["TENSORSIFT_PYTHON"] = sys.executable
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "tensorsift")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
