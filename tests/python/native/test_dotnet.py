"""The .NET library and its package. The tests of its classes are in C#, in dotnet/Lakedex.Tests."""

import re
import shutil
import zipfile

import pytest
from programs import BUILD, built, run

import lakedex
from support.docs import ROOT, blocks

DOTNET = ROOT / "tools/dotnet"
TESTS = [
    name
    for source in sorted((ROOT / "dotnet/Lakedex.Tests").glob("*.cs"))
    for name in re.findall(r"public static [\w ]+ (Test\w+)\(", source.read_text())
]


@pytest.fixture(scope="module")
def solution():
    built("native", "npm")
    built("dotnet-sdk/lib/dotnet/dotnet", "micromamba")
    run(DOTNET, "build", ROOT / "dotnet", "--configuration", "Release")


@pytest.fixture(scope="module")
def feed(solution, tmp_path_factory):
    folder = tmp_path_factory.mktemp("feed")
    run(DOTNET, "pack", ROOT / "dotnet/Lakedex", "--no-build", "--output", folder)
    return folder


@pytest.fixture(scope="module")
def project(feed, tmp_path_factory):
    """The example, outside the checkout, with the package restored from a folder."""
    folder = tmp_path_factory.mktemp("dotnet")
    shutil.copytree(ROOT / "examples/dotnet", folder / "demo")
    run(DOTNET, "restore", folder / "demo", "--source", feed, "--packages", folder / "packages")
    yield folder / "demo"
    shutil.rmtree(folder)


def build_and_run(project, program, cwd):
    (project / "Program.cs").write_text(program)
    run(DOTNET, "build", project, "--no-restore")
    return run(DOTNET, project / "bin/Debug/net10.0/Demo.dll", cwd=cwd)


@pytest.mark.parametrize("name", TESTS)
def test_in_csharp(solution, folder, name):
    assert run(DOTNET, BUILD / "dotnet/bin/Lakedex.Tests/release/Lakedex.Tests.dll", name, cwd=folder) == ""


def test_the_package_has_the_licences_and_every_operation(feed):
    with zipfile.ZipFile(feed / f"Lakedex.{lakedex.__version__}.nupkg") as package:
        assert {"LICENSE", "NOTICE", "licenses/duckdb.txt"} <= set(package.namelist())
        documented = package.read("lib/net10.0/Lakedex.xml").decode()
    methods = set(re.findall(r'"M:Lakedex\.LakedexConnection\.(\w+)', documented))
    assert {name.title().replace("_", "") for name in vars(lakedex.Lakedex) if not name.startswith("_")} <= methods


def test_the_demo_runs_from_the_package(project, tmp_path):
    output = build_and_run(project, (ROOT / "examples/dotnet/Program.cs").read_text(), tmp_path)
    assert re.findall(r"^(.*), [\d.,]+ ms$", output, re.MULTILINE) == [
        "Without an index: name-424242=848484; indexes [], data files 40",
        "With it: name-424242=848484; indexes [by_id], data files 0",
        "After an append: name-424242=848484 new=1; indexes [by_id], data files 1",
        "After a refresh: name-424242=848484 new=1; indexes [by_id], data files 0",
    ]


def test_the_page(project, events):
    assert build_and_run(project, *blocks("docs/dotnet.md", "csharp"), events) == "name-42 63\nby_id\n"
