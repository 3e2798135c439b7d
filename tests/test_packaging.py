"""An installed copy works with no checkout in sight."""

import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.studies import ROOT

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
BUNDLED = ("examples", "migrations", "static", "templates")


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's source as a git repository, uncommitted edits included."""
    if shutil.which("git") is None:
        pytest.skip("Needs git: apt install git")
    folder = tmp_path_factory.mktemp("repository")
    for name in ("app", *BUNDLED):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    env = {"PATH": os.environ["PATH"]}
    for step in (["init"], ["add", "."], ["commit", "--message", "Source"]):
        succeed(*git, *step, env=env)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built as for a release: from the source distribution."""
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(repository):
    return f"git+{repository.as_uri()}"


def install(source, folder):
    """A new environment that borrows this one's dependencies, but not its Blindcal."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # Python does not read the .pth files of a folder named this way, so the checkout stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    succeed(*PIP, "--python", python, "install", *offline, source, cwd=folder)
    found = succeed(python, "-c", "import blindcal; print(blindcal.__file__)", cwd=folder)
    assert Path(found.strip()).is_relative_to(packages)
    return folder / "bin" / "blindcal"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installed_copy_takes_the_demo_to_a_report(source, request, environment, tmp_path):
    blindcal = install(request.getfixturevalue(source), tmp_path / "venv")
    study = tmp_path / "study"

    succeed(blindcal, "init", study, cwd=tmp_path)
    assert "60" in succeed(blindcal, "check", "config.yaml", cwd=study)

    rows = [f"r{at:02},author,sentiment,positive\n" for at in range(1, 61)]
    (study / "labels.csv").write_text("item_id,rater,scheme,label\n" + "".join(rows))
    with (study / "config.yaml").open("a") as config:
        config.write("  human: {labels: [labels.csv]}\n")
    succeed(blindcal, "run", "config.yaml", "--out", "out", cwd=study)
    assert "smollm2-360m" in (study / "out" / "report.html").read_text()


def test_the_wheel_holds_every_page_script_migration_and_example(wheel, repository):
    tracked = succeed("git", "-C", repository, "ls-files", *BUNDLED).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert {f"blindcal/_bundled/{name}" for name in tracked} <= set(archive.namelist())
