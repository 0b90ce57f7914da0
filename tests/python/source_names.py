"""The diagnostic codes, the variables of the environment and the pages of the manual that the source names."""

import re
from functools import cache

from conftest import ROOT

MODEL = ("src/backend/ascendc/model/chip/", "headers/ascend/")


@cache
def _files():
    folders = (ROOT / folder for folder in ("src", "include", "python", "headers/ascend"))
    files = (file for folder in folders for file in folder.rglob("*") if file.suffix in (".cpp", ".h", ".py"))
    return {str(file.relative_to(ROOT)): file.read_text() for file in files}


def _text(under="", but=()):
    return "\n".join(text for name, text in _files().items() if name.startswith(under) and not name.startswith(but))


def _codes_in(text):
    """A code is a name in snake_case that goes to a field or a parameter named `code`, as it is or as a choice."""
    before = (
        text[found.start() - 200 : found.start()] for found in re.finditer(r"(?:string|view|char\*)&? code\b", text)
    )
    takers = {found[1] for start in before if (found := re.search(r"\b(\w+)(?: = \[[^]]*\])?\([^()]*$", start))}
    start = rf'code =|Kind::\w+,|(?:{"|".join(takers)})\((?:[^;"()]*,)?'
    found = re.findall(rf'(?:{start})(?:[^;,{{}}?]*\?\s*"(\w+)"\s*:)?\s*"(\w+)"', text)
    return {code for pair in found for code in pair if "_" in code}


def codes():
    faults = re.search(r"kFaultCodes = (.*?);", _text("src/interpreter/"), re.S)[1]
    return _codes_in(_text("src/", but=MODEL)) | set(re.findall(r'"(\w+)"', faults))


def traps():
    """Those of the model of Ascend C."""
    return _codes_in(_text(MODEL))


def strings():
    return set(re.findall(r'"(\w+)"', _text()))


def variables():
    """Those that are spelled out, and the one that each option of a back end has."""
    lists = re.findall(r"(?:\.options|Options?(?:\[\])?) = ([^;\n]*)", _text("src/backend/"))
    options = {option for found in lists for option in re.findall(r'"([a-z][a-z-]+)"', found)}
    spelled = {name for name in strings() if re.fullmatch(r"REWARP_\w+", name)}
    return spelled | {"REWARP_" + option.upper().replace("-", "_") for option in options}


def pages():
    return set(re.findall(r"\bdocs/[a-z/-]+\.md", _text()))
