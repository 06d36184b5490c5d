"""Runs the compilers and the programs of the other hosts."""

import os
import subprocess

import pytest

from support.docs import ROOT

BUILD = ROOT / "build"


def run(*command, cwd=None, status=0, stdin=None, **environment):
    """What a program wrote to both of its outputs. It must end with `status`."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        input=stdin or "",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def built(path, tool):
    """Something that `make test-native` puts into the build folder, if it has the tool."""
    if not (BUILD / path).exists():
        pytest.skip(f"needs build/{path}, which `make test-native` makes if it finds {tool}")
    return BUILD / path
