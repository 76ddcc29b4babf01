"""Serves tensorsift's requests on file descriptor 3; see targets/worker/README.md."""

import platform
import sys

# Any Python can parse this file, and an old one could not parse the rest.
if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("Python 3.9 or later is needed, and this is " + platform.python_version())

from tensorsift_worker.server import main

if __name__ == "__main__":
    main()
