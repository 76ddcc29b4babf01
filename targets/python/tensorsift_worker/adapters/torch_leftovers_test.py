import os

from .torch_leftovers import remove_files


def test_only_the_old_files_of_graphs_go(tmp_path):
    gone = ["ab/cab.main.so", "ab/cab.py", "locks/cab.lock", "fxgraph/ab/fab/x", "aotautograd/a/x"]
    kept = [
        "precompiled_headers/h.gch",
        "ef/cef.h",
        "cd/ccd.main.so",
        "cd/ccd.main.so.load_ok",
        "ab/new.py",
    ]
    for name in gone + kept:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 200 if "new" in name else 0))
    remove_files(tmp_path, 100)
    assert [name for name in gone + kept if (tmp_path / name).exists()] == kept
