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


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The example, outside the checkout, with no source of packages and none in the cache."""
    shutil.copy(ROOT / "dotnet/nuget.config", tmp_path)
    monkeypatch.setenv("NUGET_PACKAGES", str(tmp_path / "packages"))
    yield shutil.copytree(ROOT / "examples/dotnet", tmp_path / "demo", ignore=shutil.ignore_patterns("bin", "obj"))
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", TESTS)
def test_in_csharp(solution, folder, name):
    assert run(DOTNET, BUILD / "dotnet/bin/Lakedex.Tests/release/Lakedex.Tests.dll", name, cwd=folder) == ""


def test_the_package_has_the_licences_and_every_operation(feed):
    with zipfile.ZipFile(feed / f"Lakedex.{lakedex.__version__}.nupkg") as package:
        assert {"LICENSE", "NOTICE", "licenses/duckdb.txt"} <= set(package.namelist())
        documented = package.read("lib/net10.0/Lakedex.xml").decode()
    methods = set(re.findall(r'"M:Lakedex\.LakedexConnection\.(\w+)', documented))
    assert {name.title().replace("_", "") for name in vars(lakedex.Lakedex) if not name.startswith("_")} <= methods


def test_the_demo_runs_from_the_package(feed, project):
    run(DOTNET, "restore", "--source", feed, cwd=project)
    output = run(DOTNET, "run", "--no-restore", cwd=project)
    assert re.findall(r"^(.*), [\d.,]+ ms$", output, re.MULTILINE) == [
        "Without an index: name-424242=848484; indexes [], data files 40",
        "With it: name-424242=848484; indexes [by_id], data files 0",
        "After an append: name-424242=848484 new=1; indexes [by_id], data files 1",
        "After a refresh: name-424242=848484 new=1; indexes [by_id], data files 0",
    ]


def test_the_page(feed, project, events):
    settings = project / "Demo.csproj"
    settings.write_text(re.sub("<PackageReference .*/>", "", settings.read_text()))
    (command,) = blocks("docs/dotnet.md", "sh")
    run(DOTNET, *(feed if word == "PATH/TO/dist" else word for word in command.split()[1:]), cwd=project)
    (project / "Program.cs").write_text(*blocks("docs/dotnet.md", "csharp"))
    assert run(DOTNET, "run", "--project", project, cwd=events) == "name-42 63\nby_id\n"
