"""Runs the shards of `tensorsift fuzz --ray` on a cluster; see docs/machines.md."""

import sys
from pathlib import Path

from tensorsift_ray.cluster import main

if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
