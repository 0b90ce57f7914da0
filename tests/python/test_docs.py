"""The manual against the product: its commands run or parse, its links resolve, and its lists are whole."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grammar
import manual
import pytest
import source_names
from conftest import COMMAND, ROOT

DOCS = ROOT / "docs"
# Precompiling PyTorch's headers takes a minute.
WITH_PYTORCH = DOCS / "guides/pytorch.md"
RUNNABLE = [page for page in manual.PAGES if {"console", "pycon"} & {block.language for block in manual.blocks(page)}]


def follow(page, folder, python):
    """Runs the page's blocks in one shell, and returns how its output differs from what is shown."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").symlink_to(COMMAND.resolve().parents[1])
    steps = []
    for number, block in enumerate(manual.blocks(page)):
        if block.file and not block.file.startswith("examples/"):
            (folder / block.file).write_text(block.text)
        elif block.language == "pycon":
            (folder / f"block{number}.txt").write_text(block.text)
            steps.append((f"python -m doctest -o ELLIPSIS $HERE/block{number}.txt", ""))
        elif block.language == "console":
            steps += manual.session(block.text)

    script = "".join(f'{command}\nstatus=$?; printf "\\0%d\\0" $status; (exit $status)\n' for command, _ in steps)
    path = os.pathsep.join([str(python.parent), str(COMMAND.parent), os.environ["PATH"]])
    pieces = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "HERE": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    ).stdout.split("\0")

    differences = []
    following = [command for command, _ in steps[1:]] + [""]
    for (command, shown), printed, status, after in zip(steps, pieces[:-1:2], pieces[1::2], following, strict=True):
        if status != "0" and after != "echo $?":
            differences.append(f"$ {command}\n{printed}ends with status {status}")
        elif not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
            differences.append(f"$ {command}\n{printed}where the page has\n{shown}")
    return differences


@pytest.mark.parametrize("page", [page for page in RUNNABLE if page != WITH_PYTORCH], ids=manual.name_of)
def test_a_page_prints_what_it_shows(page, tmp_path):
    assert not (differences := follow(page, tmp_path, Path(sys.executable))), "\n\n".join(differences)


@pytest.mark.slow
def test_the_pytorch_guide_prints_what_it_shows(tmp_path, torch_python):
    assert not (differences := follow(WITH_PYTORCH, tmp_path, torch_python)), "\n\n".join(differences)


def test_a_wrong_page_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```console\n$ echo a b c\na ... c\n$ false\n$ echo $?\n1\n$ echo wrong\nright\n$ (exit 3)\n```\n"
        "```pycon\n>>> 1 + 1\n3\n```\n"
    )
    commands = [difference.splitlines()[0] for difference in follow(page, tmp_path, Path(sys.executable))]
    assert commands == ["$ echo wrong", "$ (exit 3)", "$ python -m doctest -o ELLIPSIS $HERE/block1.txt"]


@pytest.mark.parametrize(
    "line",
    [
        "rewarp port k.cu",
        "rewarp run k.cu",
        "A=1 rewarp run k.cu --spec s.yaml --fast # a comment",
        "true && bin/rewarp tune k.cu --spec s.yaml --search-space large > log",
        "rewarp patch --fast python",
        "x=$(rewarp cc --fast k.cu)",
    ],
)
def test_a_wrong_command_line_is_noticed(line):
    (words,) = manual.rewarp_command_lines(line)
    assert grammar.objection(words)


def objections(script):
    return {" ".join(words): why for words in manual.rewarp_command_lines(script) if (why := grammar.objection(words))}


def test_command_lines_parse():
    scripts = [block.text for page in manual.PAGES for block in manual.blocks(page) if block.language == "sh"]
    assert objections("".join(scripts)) == {}


def test_the_examples_of_the_help_parse():
    helps = "".join(grammar.help_of(command) for command in grammar.commands() if command != ("cc",))
    examples = re.findall(r"^  (?:\w+=\w+ )?rewarp .*\n", helps, re.M)
    assert len(examples) > len(grammar.commands())
    assert objections("".join(examples)) == {}


def test_commands_in_the_prose_have_their_flags():
    wrong = []
    for page in manual.PAGES:
        for span in manual.spans(page):
            words = re.sub(r"[][]|\\\|\w+", "", span).split() or [""]
            command = grammar.command_of(words[1:] if words[0] == "rewarp" else words)
            if words[0] == "rewarp" and len(words) > 1 and words[1].isalpha() and not command:
                wrong.append((manual.name_of(page), span))
            if command and command[0] not in ("cc", "patch"):
                known = {name for names in grammar.options(command) for name in names} | {"--"}
                wrong += [(manual.name_of(page), span) for word in words if word.startswith("--") and word not in known]
    assert wrong == []


def test_every_command_and_flag_is_documented():
    text = "".join(page.read_text() for page in manual.PAGES)
    documented = set(re.findall(r"(?<![\w-])--?[A-Za-z][a-z-]*", text))
    overview = " ".join(manual.spans(DOCS / "cli.md"))
    for command in grammar.commands():
        assert re.search("rewarp" + "".join(rf" (\S+\|)?{word}" for word in command), overview), command
        if command != ("cc",):
            assert [names for names in grammar.options(command) if documented.isdisjoint(names)] == [], command


@pytest.mark.parametrize(
    ("page", "in_source"), [("diagnostics.md", source_names.codes), ("ascend-model.md", source_names.traps)]
)
def test_codes_are_those_of_the_source(page, in_source):
    documented = manual.first_column(DOCS / page)
    assert in_source() - documented == set()
    assert documented - source_names.strings() == set()


def test_variables_are_those_of_the_source():
    table = {name for name in manual.first_column(DOCS / "runtime.md") if name.startswith("REWARP_")}
    assert table == source_names.variables()

    # Other pages also name those of the tests and the build.
    files = [ROOT / "Makefile", ROOT / "CMakeLists.txt", *ROOT.glob("cmake/*"), *ROOT.glob(".ci/*")]
    files += (file for file in ROOT.glob("tests/**/*") if file.suffix in (".cpp", ".h", ".py", ".txt"))
    others = set(re.findall(r"REWARP_\w+", "".join(file.read_text() for file in files if file.is_file())))
    for page in manual.PAGES:
        assert set(re.findall(r"REWARP_\w+", page.read_text())) - table - others == set(), manual.name_of(page)


def test_links_resolve():
    broken = []
    for page in manual.PAGES:
        for link in manual.links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if "://" not in link and (not target.exists() or (anchor and anchor not in manual.anchors(target))):
                broken.append((manual.name_of(page), link))
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in manual.links(ROOT / "README.md")}
    assert set(DOCS.rglob("*.md")) - listed == set()


def test_paths_in_the_prose_exist():
    pattern = r"(?:src|tests|headers|include|examples|docs|bench|\.ci)/[\w./*-]*"
    named = {(page, span) for page in manual.PAGES for span in manual.spans(page) if re.fullmatch(pattern, span)}
    missing = {(manual.name_of(page), path) for page, path in named if "NAME" not in path and not any(ROOT.glob(path))}
    assert missing == set()


def test_pages_that_the_source_names_exist():
    assert {name for name in source_names.pages() if not (ROOT / name).exists()} == set()


def test_excerpts_are_in_their_files():
    excerpts = [block for page in manual.PAGES for block in manual.blocks(page) if block.file.startswith("examples/")]
    assert excerpts
    for block in excerpts:
        assert " ".join(block.text.split()) in " ".join((ROOT / block.file).read_text().split()), block.file
