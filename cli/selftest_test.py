"""`selftest`, and the engine's own regression cases."""

import pytest

COMMON = ["selftest", "--seed", 1, "--blind", "--linger", "0.1s"]


@pytest.mark.slow
def test_each_fault_is_found_at_its_stage_and_pass(tensorsift):
    places = {
        "numpy-scalar-right": ("engine:eager", None),
        "guard-ignores-dtype": ("engine:traced", None),
        "dce-drops-write-through-view": ("engine:ir", "dce"),
    }
    status, summary = tensorsift.json(*COMMON, "--fault", ",".join(places), "--runs", 5000)
    assert {row["name"]: (row["stage"], row["pass"]) for row in summary["faults"]} == places
    assert (status, summary["found"], summary["right_stage"]) == (0, 3, 3)


def test_a_missed_fault_fails_the_run(tensorsift):
    status, summary = tensorsift.json(*COMMON, "--fault", "fusion-skips-tail", "--runs", 3)
    assert (status, summary["found"], summary["median_seconds"]) == (1, 0, None)


def test_an_unknown_fault_is_refused(tensorsift):
    done = tensorsift("selftest", "--fault", "nothing")
    assert (done.returncode, "unknown fault 'nothing'" in done.stderr) == (2, True)


def test_the_catalogue_is_large_and_half_hard(tensorsift):
    faults = tensorsift.json("faults")[1]
    assert len(faults) >= 40
    assert 2 * sum(bool(fault["needs"]) for fault in faults) >= len(faults)
    assert all(fault["description"] and fault["reported"] for fault in faults)


def test_the_engines_old_bugs_stay_fixed(tensorsift, root):
    files = sorted((root / "corpus" / "engine").glob("*.py"))
    status, lines = tensorsift.json_lines("replay", "--target", "engine", *files)
    assert (status, [line["verdict"] for line in lines]) == (0, ["agree"] * len(files))
