"""Fixtures that run the rewarp command, which $REWARP names, in a scratch folder with a cache of the tests' own."""

import json
import os
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("REWARP", ROOT / ".venv/bin/rewarp")).absolute()


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def diagnostics(self, code):
        return [found for found in self.json["diagnostics"] if found["code"] == code]

    @property
    def error(self):
        """The first diagnostic, which must be an error."""
        first = self.json["diagnostics"][0]
        assert first["severity"] == "error", first
        return first


class Rewarp:
    """Runs commands in `folder`. `rewarp("doctor", "--json")` returns a Result."""

    command = COMMAND

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, env=None):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def write(self, source, spec):
        """Saves kernel.cu and spec.yaml, each without a leading blank line, and returns the arguments that name them.

        `spec` is YAML text or a dict.
        """
        text = textwrap.dedent(spec).lstrip("\n") if isinstance(spec, str) else yaml.safe_dump(spec, sort_keys=False)
        (self.folder / "kernel.cu").write_text(textwrap.dedent(source).lstrip("\n"))
        (self.folder / "spec.yaml").write_text(text)
        return "kernel.cu", "--spec", "spec.yaml"

    def run(self, source, spec, *flags):
        """`rewarp run --json` on this source and spec."""
        return self("run", *self.write(source, spec), "--json", *flags)

    def info(self, source, spec, *flags):
        """`rewarp info --json` on this source and spec."""
        return self("info", *self.write(source, spec), "--json", *flags)


def refuse_skip(report):
    """In CI, a skip is a failure if its reason names something that `make test` sets up."""
    if not (os.environ.get("CI") and report.skipped) or hasattr(report, "wasxfail"):
        return report
    provided = "cpu back end|reference back end|ptx|opencl|pocl|vulkan|webgpu|wgpu|ascend"
    reason = report.longrepr[2]
    if re.search(provided + ("|torch" if shutil.which("micromamba") else ""), reason, re.IGNORECASE):
        report.outcome, report.longrepr = "failed", f"`make test` provides this, so CI may not skip it. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REWARP_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def torch_python():
    """A Python that has PyTorch."""
    python = Path(os.environ.get("REWARP_TORCH_PYTHON", ROOT / ".venv/torch/bin/python"))
    if not python.exists():
        pytest.skip("no PyTorch: run `make torch`, or set REWARP_TORCH_PYTHON")
    return python


@pytest.fixture
def rewarp(tmp_path):
    return Rewarp(tmp_path)
