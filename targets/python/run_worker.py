"""Serves tensorsift's requests on file descriptor 3; see docs/protocol.md."""

from tensorsift_worker.server import main

if __name__ == "__main__":
    main()
