"""Reads the Markdown of the manual. docs/extending.md says what the tests do with each kind of block."""

import re
import shlex
from dataclasses import dataclass
from functools import cache

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *sorted(ROOT.glob("*/README.md"))]
PAGES += sorted(ROOT.glob("examples/*/README.md"))
PAGES = [page for page in PAGES if not page.relative_to(ROOT).parts[0].startswith(".")]

FENCE = re.compile(r"^( *)```(\w*) ?(\S*)\n(.*?)^\1```$", re.M | re.S)


@dataclass
class Block:
    language: str
    file: str
    text: str


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    return [
        Block(language, file, re.sub(f"(?m)^{indent}", "", text))
        for indent, language, file, text in FENCE.findall(page.read_text())
    ]


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(page):
    """What the prose has in backquotes."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page)))


@cache
def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def first_column(page):
    """The names in backquotes that head the rows of the page's tables."""
    cells = re.findall(r"^\| (.*?) \|", prose(page), re.M)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def session(text):
    """The commands of a `console` block, each with its output."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M)


def rewarp_command_lines(script):
    """The words after each `rewarp` that a shell would run."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word.strip("();<>|&"):
                words += [word] if words or not re.match(r"\w+=", word) else []
                continue
            if words and words[0].rpartition("/")[2] == "rewarp":
                yield words[1:]
            words = []
