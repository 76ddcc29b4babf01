"""Dossiers, the page in headless Chromium, JUnit XML and job summaries."""

import json
import math
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

# They share a campaign with a debugger, and a browser.
pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
CAMPAIGN = ["fuzz", "--jobs", "1", "--seed", "1", "--blind", "--timeout", "20s", "--out", "out"]

MARKUP = "</script><img src=x onerror=hit()> ]]> &amp; ``` | *a* [b](c) @d <!-- /*script*/"
HOSTILE = MARKUP.encode() + b" \xff\x00\x1b\xe2\x80\xae\n```\n# </details>"
ESCAPED = r"\xff\x00\x1b\u202e"

# NumPy with three more stages. The first two double sin, raise in cos and abort in tan.
FAULTS = f"""
def faulty(function):
    def run(*arguments):
        names = function.__code__.co_names
        if "tan" in names:
            os.abort()
        if "cos" in names:
            raise RuntimeError({MARKUP!r})
        def double(x):
            return tuple(map(double, x)) if isinstance(x, tuple) else x + x
        return double(function(*arguments)) if "sin" in names else function(*arguments)
    return run
"""
ADAPTER = f"""
import os, runpy
{FAULTS}
class Adapter(runpy.run_path({str(ROOT / "examples" / "numpy_adapter.py")!r})["Adapter"]):
    stages = [{{"name": "eager"}}, {{"name": "fast", "parent": "eager"}},
              {{"name": "faster", "parent": "fast"}}, {{"name": "sound", "parent": "eager"}}]
    runs = 0

    def compile(self, function, stage, options):
        def run(*arguments):
            self.runs += 1
            return (function if stage == "sound" else faulty(function))(*arguments)
        return run

    def graph_runs(self):
        return self.runs

    def spelling(self, stage, options, fact):
        return {{"imports": ["import os"], "helpers": [{FAULTS!r}], "compiled": "faulty(f)"}}
"""


class Browser:
    """Headless Chromium, through its debugging protocol on descriptors 3 and 4."""

    def __init__(self, profile):
        self.connection, theirs = socket.socketpair()
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0 0</dev/null', "sh", *flags]
        with theirs:
            self.process = subprocess.Popen(command, stdin=theirs, stderr=subprocess.DEVNULL)
        self.connection.settimeout(120)
        self.unread, self.events, self.session = b"", [], {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.connection.close()
        self.process.wait(60)

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.connection.recv(1 << 20)
            assert chunk, "Chromium has gone"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **parameters):
        message = {"id": 1, "method": method, "params": parameters, **self.session}
        self.connection.sendall(json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert not self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        return self.run(f"[...document.querySelectorAll({selector!r})].map(node => {expression})")

    def enter(self, selector, value):
        events = "['input', 'change'].map(name => node.dispatchEvent(new Event(name)))"
        assert self.each(selector, f"(node.value = {value!r}, {events})")

    def unfold_all(self):
        while self.each("details:not([open])", "node.unfold()"):
            pass

    def listed(self):
        return self.each(".rows > .finding", "node.id.slice('finding-'.length)")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed (Debian: apt-get install chromium)")
    with closing(Browser(tmp_path_factory.mktemp("profile"))) as opened:
        yield opened


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """The folder in which a campaign ran, and the ids of its findings by kind."""
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "toy.py").write_text(ADAPTER)
    (folder / "summary.md").write_text("An earlier step")
    command = [Path(sys.prefix) / "bin" / "tensorsift", *CAMPAIGN, "--target", "toy.py", "--json"]
    command += ["--kind", "programs", "--dtypes", "float32", "--runs", "6"]
    command += ["--junit", "junit.xml", "--summary", "summary.md"]
    for operator in ("sin", "cos", "tan"):
        done = subprocess.run([*command, "--ops", operator], cwd=folder, capture_output=True)
        assert done.returncode == 1, done.stderr
    findings = json.loads(done.stdout)["findings"]
    assert sorted(finding["kind"] for finding in findings) == ["crash", "raises", "value"]
    return folder, {finding["kind"]: finding["id"] for finding in findings}


@pytest.fixture
def ids(campaign):
    return campaign[1]


@pytest.fixture
def out(campaign, tmp_path):
    return Path(shutil.copytree(campaign[0] / "out", tmp_path / "out"))


def details_of(out, id_):
    return json.loads((out / "findings" / id_ / "details.json").read_text())


def execute(out, statement, *values):
    with closing(sqlite3.connect(out / "campaign.sqlite")) as database, database:
        database.execute(statement, values)


def add_finding(out, model, id_, **columns):
    shutil.copytree(out / "findings" / model, out / "findings" / id_)
    with closing(sqlite3.connect(out / "campaign.sqlite")) as database, database:
        rows = database.execute("SELECT * FROM findings WHERE id = ?", [model])
        row = dict(zip((column[0] for column in rows.description), rows.fetchone()))
        values = list({**row, "id": id_, **columns}.values())
        database.execute(f"INSERT INTO findings VALUES ({','.join('?' * len(row))})", values)


def change_runs(out, **fields):
    execute(out, "UPDATE runs SET run = json_patch(run, ?)", json.dumps(fields))


def plant_hostile_text(out, id_):
    execute(out, "UPDATE findings SET title = CAST(? AS TEXT) WHERE id = ?", HOSTILE, id_)
    (out / "findings" / id_ / "reproducer.py").write_bytes(HOSTILE)
    change_runs(out, version=MARKUP, target=MARKUP, hardware=MARKUP)


def tokens_of(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    return blocks + [token for block in blocks for token in block.children or ()]


def junit_cases(path):
    """The result of each test case, once the counts are seen to add up."""
    suite = ElementTree.parse(path).find("testsuite")
    cases = {
        case.get("name"): next((child.tag for child in case if child.tag != "system-out"), "passed")
        for case in suite.iter("testcase")
    }
    results = list(cases.values())
    counts = [len(cases), *map(results.count, ("failure", "error", "skipped"))]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == counts
    return cases


def test_a_wrong_value_is_shown_on_every_stage_beside_a_float64_run(tensorsift, out, ids):
    details = details_of(out, ids["value"])
    assert {entry["stage"]: entry["verdict"] for entry in details["stages"]} == {
        "eager": "agree",
        "fast": "diverge",
        "faster": "diverge",
        "sound": "agree",
    }
    row = dict(zip(details["elements"]["columns"], details["elements"]["rows"][0]))
    x = float(np.float32(row["input x"]))
    assert float(row["eager in float64"]) == pytest.approx(math.sin(x), rel=1e-14, abs=0)
    assert row["eager in float64"] != row["eager"] == row["sound"]
    low, high = json.loads(row["allowed"])
    assert low <= float(row["eager"]) <= high
    assert row["fast"]["marked"]
    assert float(row["fast"]["text"]) == pytest.approx(2 * math.sin(x))
    assert details["output"].startswith("expected: ")


def test_the_case_before_minimizing_still_diverges(tensorsift, campaign, out, ids):
    original = out / "findings" / ids["value"] / "original.json"
    assert original.stat().st_size > original.with_name("case.json").stat().st_size
    status, line = tensorsift.json("replay", original, "--target", campaign[0] / "toy.py")
    assert (status, line["kind"]) == (1, "value")


def test_a_crash_has_its_stacks(out, ids):
    details = details_of(out, ids["crash"])
    assert 'File "reproducer.py"' in details["python_stack"]
    assert [entry["result"] for entry in details["stages"]][1:3] == ["crashes with SIGABRT"] * 2
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed, so there is no native stack")
    assert "abort" in details["native_stack"]


def test_an_issue_has_what_upstream_asks_for(campaign, out, ids):
    home = out / "findings" / ids["value"]
    issue = (home / "issue.md").read_text()
    headings = [line[4:] for line in issue.splitlines() if line.startswith("### ")]
    assert headings == ["Description", "Output", "Versions"]
    assert "A person must check it" in issue
    assert "- Eager in float64: " in issue
    (code,) = [token.content for token in tokens_of(issue) if token.info == "python"]
    assert "def check" not in code
    for text, status in [(code, 1), (code.replace("faulty(f)", "f"), 0)]:
        assert (
            subprocess.run([sys.executable, "-c", text], capture_output=True).returncode == status
        )
    assert f"numpy {np.__version__}" in issue
    assert os.uname().machine in issue


def test_an_error_stays_text_in_its_issue(out, ids):
    tokens = tokens_of((out / "findings" / ids["raises"] / "issue.md").read_text())
    assert not {"html_block", "html_inline", "link_open", "em_open"} & {t.type for t in tokens}
    assert not [token for token in tokens if token.type == "text" and "@d" in token.content]
    assert f"raises RuntimeError: {MARKUP}" in [token.content for token in tokens]
    assert [token for token in tokens if token.type == "fence" and "Traceback" in token.content]


def test_a_campaign_tells_ci_of_its_findings(campaign, ids):
    cases = junit_cases(campaign[0] / "junit.xml")
    assert cases == {"fuzz": "passed", **dict.fromkeys(ids.values(), "failure")}
    earlier, *headings = [
        line
        for line in (campaign[0] / "summary.md").read_text().splitlines()
        if line.startswith(("An", "## "))
    ]
    assert earlier == "An earlier step"
    assert [line.partition(": ")[2][:5] for line in headings] == ["1 new", "2 new", "3 new"]


def test_report_as_a_gate_agrees_with_its_files(tensorsift, tmp_path, out, ids):
    def gate(*flags):
        (tmp_path / "s.md").unlink(missing_ok=True)
        done = tensorsift("report", "out", "--junit", "new/j.xml", "--summary", "s.md", *flags)
        verdict = (tmp_path / "s.md").read_text().splitlines()[1].rpartition(": ")[2]
        return done.returncode, verdict, sorted(junit_cases(tmp_path / "new/j.xml").values())

    assert tensorsift("report", "out").returncode == 0
    assert gate() == (1, "3 new findings", ["failure"] * 3 + ["passed"])
    tensorsift("accept", "out", "--known", "known.toml")
    assert gate("--known", "known.toml") == (0, "nothing new", ["passed"] + ["skipped"] * 3)
    assert gate()[0] == 1
    assert gate("--known", "missing.toml") == (2, "could not run", ["error"])
    change_runs(out, status="failed")
    assert gate("--known", "known.toml") == (2, "could not run", ["error"] + ["skipped"] * 3)


def test_a_campaign_that_cannot_start_is_an_error_for_ci(tensorsift, tmp_path):
    done = tensorsift(*CAMPAIGN, "--target", "nothing", "--junit", "j.xml", "--summary", "s.md")
    assert (done.returncode, junit_cases(tmp_path / "j.xml")) == (2, {"fuzz": "error"})
    assert "unknown target" in (tmp_path / "s.md").read_text()


def test_report_refuses_what_is_no_campaign_folder(tensorsift, tmp_path):
    done = tensorsift("report", "nowhere")
    assert (done.returncode, "nowhere" in done.stderr) == (2, True)
    assert not (tmp_path / "nowhere").exists()


def test_hostile_text_stays_text_for_ci(tensorsift, tmp_path, out, ids):
    plant_hostile_text(out, ids["value"])
    tensorsift("report", "out", "--junit", "j.xml", "--summary", "s.md")
    failure = ElementTree.parse(tmp_path / "j.xml").find(f".//*[@name='{ids['value']}']/failure")
    assert f"{MARKUP} {ESCAPED}\n" in failure.get("message")
    assert f"{MARKUP} {ESCAPED}\n" in failure.text
    tokens = tokens_of((tmp_path / "s.md").read_text())
    kinds = [token.type for token in tokens]
    assert not {"html_inline", "link_open", "em_open"} & set(kinds)
    assert [kinds.count(kind) for kind in ("heading_open", "html_block", "td_open")] == [1, 6, 21]
    contents = [token.content for token in tokens]
    assert f"{MARKUP} {ESCAPED} ``` # </details>" in contents
    assert f"{MARKUP} {ESCAPED}\n```\n# </details>\n" in contents
    assert MARKUP in [token.content for token in tokens if token.type == "text"]


def test_the_page_of_a_campaign_shows_it_and_fetches_nothing(browser, out, ids):
    browser.open(out / "report.html")
    assert browser.each("h1 .badge") == ["3 new findings"]
    assert {"finding", "case"} <= set(browser.each("figure:has(.latest)", "node.dataset.unit"))
    cells = dict(browser.each(".map td", "[node.title.split(':')[0], node.dataset.status]"))
    assert cells["sin, float32"] == "tested"
    assert cells["sin, float64"] == cells["exp, float32"] == "untested"
    assert cells["bitwise_and, float32"] == "absent"

    browser.each(".map td[title^='sin, float32'] a", "node.click()")
    browser.run("dispatchEvent(new Event('hashchange'))")
    assert browser.each(".finding[open]", "node.id") == [f"finding-{ids['value']}"]
    assert browser.each(".stage-results .badge") == ["right", "wrong", "wrong", "right", "right"]
    assert "np.sin(x)" in browser.each(".sides pre")[0]
    assert len(browser.each(".elements tbody tr:first-child .marked")) == 2
    browser.unfold_all()
    assert browser.each(".problem") == []
    requests = {request["request"]["url"] for request in browser.seen("Network.requestWillBeSent")}
    assert requests - {"data:,"} == {(out / "report.html").as_uri()}


def test_findings_are_filtered_and_sorted(tensorsift, browser, out, ids):
    value, raises, crash = ids["value"], ids["raises"], ids["crash"]
    execute(out, "UPDATE findings SET hits = 10 * rowid, same_as = ''")
    add_finding(out, value, "old", state="fixed", hits=9, stage="toy.py:sound")
    add_finding(out, value, "back", state="regressed", hits=100)
    add_finding(out, crash, "twin", same_as=crash, hits=200, title="a look-alike")
    tensorsift("report", "out")
    browser.open(out / "report.html")
    assert browser.listed() == ["back", value, crash, raises, "old"]
    browser.each("button[name=Hits]", "node.click()")
    assert browser.listed() == [crash, "back", raises, value, "old"]
    browser.each("button[name=Hits]", "node.click()")
    assert browser.listed() == ["old", value, raises, "back", crash]

    browser.enter("select[name=kind]", "value")
    assert browser.listed() == ["old", value, "back"]
    browser.enter("select[name=stage]", "toy.py:fast")
    browser.enter("select[name=state]", "new")
    assert (browser.listed(), browser.each(".count")) == ([value], ["1 of 5"])
    browser.enter("input[type=search]", "LOOK-ALIKE")
    assert (browser.listed(), browser.each(".empty")) == ([], ["No finding matches."])
    browser.enter("select", "")
    assert browser.listed() == [crash]
    browser.unfold_all()
    assert browser.each(".finding .finding", "node.id") == ["finding-twin"]


@pytest.mark.parametrize("width", [1280, 360])
def test_hostile_text_stays_text_on_the_page(tensorsift, browser, out, ids, width):
    plant_hostile_text(out, ids["value"])
    tensorsift("report", "out")
    browser.open(out / "report.html", width)
    browser.unfold_all()
    assert browser.each("img, script", "node.tagName") == ["SCRIPT", "SCRIPT"]
    assert browser.each(f"#finding-{ids['value']} .title")[0].startswith(f"{MARKUP} {ESCAPED}")
    assert f"{MARKUP} {ESCAPED}\n```\n# </details>" in browser.each("pre")
    assert f"RuntimeError: {MARKUP}" in browser.each("dd")
    assert browser.run("document.documentElement.scrollWidth") <= width


def test_the_page_lists_the_names_that_reached_a_compiler(tensorsift, browser, out):
    reach = {"compiled": ["a.one", "a.two"], "not_compiled": ["a.three"], "problem": MARKUP}
    change_runs(out, extra={"catalogue": reach})
    tensorsift("report", "out")
    browser.open(out / "report.html")
    browser.unfold_all()
    assert browser.each("#catalogue code") == ["a.one, a.two", "a.three"]
    assert browser.each("#catalogue .problem") == [MARKUP]


def test_a_damaged_folder_still_renders(tensorsift, browser, out, ids):
    execute(out, "DELETE FROM runs")
    for name in ("details.json", "issue.md", "original.json"):
        (out / "findings" / ids["value"] / name).unlink()
    (out / "findings" / ids["raises"] / "details.json").write_text("{")
    (out / "findings" / ids["crash"] / "details.json").write_text('{"version": 2}')
    (out / "findings" / ids["crash"] / "reproducer.py").unlink()
    assert tensorsift("report", "out").returncode == 0
    browser.open(out / "report.html")
    browser.unfold_all()
    assert "np.sin(x)" in browser.each(f"#finding-{ids['value']} pre")[0]
    lost, later, damaged = browser.each(".problem")
    assert "damaged" in damaged and "reproducer.py" in lost and "format version 2" in later
    assert browser.each("figure", "node.dataset.unit") == ["finding"]


def test_a_vacuous_property_is_never_shown_as_passed(tensorsift, browser, tmp_path, out, ids):
    properties = [
        {"name": "holds", "status": "passed", "cases": 5, "findings": []},
        {"name": "empty", "status": "vacuous", "cases": 0, "findings": [], "note": MARKUP},
        {"name": "broken", "status": "failed", "cases": 7, "findings": [ids["value"]]},
    ]
    rows = [["a", "fine"], ["b", {"text": MARKUP, "marked": True}]]
    tables = [{"title": MARKUP, "note": MARKUP, "columns": ["name", MARKUP], "rows": rows}]
    change_runs(out, command="verify", extra={"properties": properties, "tables": tables})
    tensorsift("report", "out", "--junit", "j.xml", "--summary", "s.md")
    cases = junit_cases(tmp_path / "j.xml")
    assert [cases[name] for name in ("holds", "empty", "broken")] == [
        "passed",
        "skipped",
        "failure",
    ]
    assert "| `empty` | vacuous" in (tmp_path / "s.md").read_text()

    browser.open(out / "report.html")
    assert browser.each(".properties .badge") == ["failed", "passed", "vacuous"]
    assert len(set(browser.each(".properties .badge", "getComputedStyle(node).color"))) == 3
    browser.unfold_all()
    assert browser.each("#tables td") == ["a", "fine", "b", MARKUP]
    browser.each("#tables input", "node.click()")
    assert browser.each("#tables td", "node.className") == ["", "marked"]


def test_a_run_of_vacuous_properties_is_not_shown_as_passed(tensorsift, browser, tmp_path):
    only = ["--target", "engine:eager", "--ops", "eq", "--runs", 5, "--out", "out"]
    status, summary = tensorsift.json("verify", "--property", "gradients-match-reference", *only)
    assert (status, summary["cases"], summary["valid"]) == (2, 5, 0)
    browser.open(tmp_path / "out" / "report.html")
    assert browser.each("h1 .badge") == ["Nothing was judged"]
