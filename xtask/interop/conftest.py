"""Runs the built command, which `cargo xtask interop` names in $CTXSEAL."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "crates/cli/samples"


class Command:
    """`ctxseal`, in a scratch folder that holds the samples."""

    def __init__(self, folder):
        self.folder = folder
        self.words = [os.environ["CTXSEAL"], "--store", str(folder / "store")]
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)

    def run(self, *arguments, status=0):
        at_home = os.environ | {"HOME": str(self.folder)}
        words = [*self.words, *map(str, arguments)]
        done = subprocess.run(words, cwd=self.folder, env=at_home, capture_output=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def __call__(self, *arguments, status=0):
        return json.loads(self.run("--json", *arguments, status=status) or "null")

    def write(self, name, *documents):
        (self.folder / name).write_text("".join(json.dumps(document) + "\n" for document in documents))
        return name

    def verify(self, document, *arguments, status=0):
        return self("verify", self.write("document.json", document), *arguments, status=status)

    def failures(self, document, *arguments):
        return {failure["code"] for failure in self.verify(document, *arguments, status=1)["failures"]}


@pytest.fixture
def ctxseal(tmp_path):
    return Command(tmp_path)
