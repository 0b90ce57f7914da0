"""Asks the command what its grammar is, and whether a command line parses, without running one."""

import json
import re
import subprocess
import tempfile
from functools import cache

from conftest import COMMAND

STOP = "--stop-after-parsing"


def _run(*words):
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run([COMMAND, *words], cwd=empty, capture_output=True, text=True, timeout=60, check=False)


@cache
def help_of(path):
    return _run(*path, "--help").stdout


def subcommands(path):
    listing = help_of(path).partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.M)


def commands(path=()):
    """Each one's words, such as ("shape", "derive"), and () for rewarp itself."""
    return [path, *(found for name in subcommands(path) for found in commands((*path, name)))]


def command_of(words):
    """The leading words that name a command."""
    path = ()
    while len(path) < len(words) and words[len(path)] in subcommands(path):
        path = (*path, words[len(path)])
    return path


def options(path):
    """The spellings of each option that the help lists."""
    return [names.split(",") for names in re.findall(r"^  (-[\w,-]+)", help_of(path).partition("\nExamples:")[0], re.M)]


def objection(words):
    """Why the command line does not parse, or None.

    Both parsers report an unknown option last, so one that is added gets its error only if all else is right.
    """
    path = command_of(words)
    if path == ("cc",):
        error = _run(*words, STOP).stderr
        return None if STOP in error.partition("\n")[0] else error
    done = _run(*path, "--json", STOP, *words[len(path) :])
    if "--help" in words or "--version" in words:
        return done.stderr if done.returncode != 0 else None
    message = json.loads(done.stdout)["diagnostics"][0]["message"]
    return None if set(message.partition(" not expected: ")[2].split()) - {"--"} == {STOP} else message
