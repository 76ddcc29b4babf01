"""The manual's links, paths, commands and flags, held against the tree and the program."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
FOLDERS = (
    "base|bench|catalogue|cli|corpus|cuda|docs|engine|examples|fuzz|grammar|properties|reference"
    "|targets|triage"
)
NOTES = sorted(page for folder in FOLDERS.split("|") for page in ROOT.glob(f"{folder}/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *NOTES]
FOR_DEVELOPERS = ("architecture", "development")
MANUAL = [PAGES[0], *(page for page in ROOT.glob("docs/*.md") if page.stem not in FOR_DEVELOPERS)]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def blocks_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def spans_of(page):
    return [span for block in blocks_of(page) for span in block.children or ()]


def anchors_of(page):
    """As GitHub makes them."""
    blocks = blocks_of(page)
    headings = [b.content for a, b in zip(blocks, blocks[1:]) if a.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each link within the repository."""
    addresses = [span.attrs.get("href") or span.attrs.get("src") for span in spans_of(page)]
    parts = [address.partition("#") for address in addresses if address and "://" not in address]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def code_of(page):
    """Each code span, and each line of a shell block without its comment."""
    shell = [block.content for block in blocks_of(page) if block.info in ("sh", "bash")]
    lines = "".join(shell).replace("\\\n", " ").splitlines()
    spans = [span.content for span in spans_of(page) if span.type == "code_inline"]
    return spans + [line.partition(" # ")[0] for line in lines]


@cache
def help_of(*command):
    program = Path(sys.prefix) / "bin" / "tensorsift"
    return subprocess.run([program, *command, "--help"], capture_output=True, text=True).stdout


def commands():
    return set(re.findall(r"^  (\w+) ", help_of().lower().partition("subcommands:")[2], re.M))


def flags_of(*command):
    return set(re.findall(r"^ {2,10}(?:-\w, *)?(--[a-z-]+)", help_of(*command), re.M))


def all_flags():
    return flags_of().union(*map(flags_of, commands()))


@cache
def dev_commands():
    usage = subprocess.run([ROOT / "dev"], capture_output=True, text=True).stderr
    return set(re.findall(r"^  ([a-z-]+) ", usage, re.M))


def mistakes_in(code):
    """The commands and flags in a line of code that do not exist."""
    if dev := re.match(r"(?:\w+=\S+ )*\./dev ([a-z-]+)(.*)", code):
        if dev[1] not in dev_commands():
            return {dev[1]}
        runs_fuzz = dev[1] in ("fuzz", "sanitize", "coverage")
        return set(FLAG.findall(dev[2])) - flags_of("fuzz") if runs_fuzz else set()
    if code.startswith("--"):
        return set(FLAG.findall(code)) - all_flags()
    if call := re.search(r"(?:^|[ /])tensorsift ([a-z]+)(.*)", code):
        if call[1] not in commands():
            return {call[1]}
        code = call[1] + call[2]
    command = code.partition(" ")[0]
    return set(FLAG.findall(code)) - flags_of(command) if command in commands() else set()


@pytest.mark.parametrize(
    ("code", "mistakes"),
    [
        (".venv/bin/tensorsift fuzz --time 1s --count 3", {"--count"}),
        ("tensorsift fuzzy", {"fuzzy"}),
        ("merge DIR --linger 1s", {"--linger"}),
        ("--no-such-flag N", {"--no-such-flag"}),
        ("./dev tests", {"tests"}),
        ("./dev fuzz --short", {"--short"}),
    ],
)
def test_a_mistake_would_be_seen(code, mistakes):
    assert mistakes_in(code) == mistakes


@each_page
def test_commands_and_flags_exist(page):
    assert [code for code in code_of(page) if mistakes_in(code)] == []


@each_page
def test_links_resolve(page):
    dead = [
        f"{path}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert dead == []


@each_page
def test_source_paths_exist(page):
    # Capitals stand for a name, and `corpus/` alone may be a campaign's.
    paths = [code for code in code_of(page) if re.fullmatch(rf"({FOLDERS})/[a-z0-9_./-]+", code)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_command_and_flag_is_documented():
    code = [text for page in PAGES for text in code_of(page)]
    assert commands() - {text.partition(" ")[0] for text in code} == set()
    assert all_flags() - {"--help"} - set(FLAG.findall(" ".join(code))) == set()
    assert dev_commands() - set(re.findall(r"\./dev ([a-z-]+)", " ".join(code))) == set()


def test_the_manual_is_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= 9000


def test_every_page_and_real_bug_is_linked():
    linked = {path for page in PAGES for path, _ in links_of(page) if path != page}
    bugs = [path for path in ROOT.glob("corpus/*/*.py") if path.parent.name != "engine"]
    assert {*PAGES[1:], *bugs} - linked == set()
