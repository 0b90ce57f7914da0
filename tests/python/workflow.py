"""Runs the shell steps of the GitHub Actions workflow in examples/ci, on a copy of that project."""

import os
import shutil
import subprocess

import yaml
from conftest import ROOT

EXAMPLE = ROOT / "examples/ci"
STEPS = yaml.safe_load((EXAMPLE / ".github/workflows/test.yml").read_text())["jobs"]["test"]["steps"]
SCRIPTS = {step["name"]: step["run"] for step in STEPS if "run" in step}


class Workflow:
    def __init__(self, folder, path=()):
        self.workspace = shutil.copytree(EXAMPLE, folder / "workspace")
        self.temporary = folder / "runner"
        self.temporary.mkdir()
        self.path = self.temporary / "path"
        self.path.write_text("".join(f"{added}\n" for added in path))

    def step(self, name, status=0):
        """Returns what the step prints. As on a runner, earlier steps may have added to its PATH."""
        variables = {
            "PATH": ":".join([*self.path.read_text().splitlines(), os.environ["PATH"]]),
            "GITHUB_OUTPUT": self.temporary / "output",
            "GITHUB_PATH": self.path,
            "RUNNER_TEMP": self.temporary,
            "REWARP_URL": ROOT.as_uri(),
        }
        command = ["sh", "-ec", SCRIPTS[name]]
        done = subprocess.run(
            command, cwd=self.workspace, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout
