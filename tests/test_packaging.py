"""An installed copy works with no checkout in sight."""

import ast
import json
import os
import re
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.support.commands import run
from tests.support.processes import Server, free_port
from tests.support.release import RELEASE
from tests.support.studies import ROOT

pytestmark = pytest.mark.slow

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
BUNDLED = ("examples", "migrations", "static", "templates")
AUDIT = """
import blindcal
accuracy = blindcal.audit("scores.csv", human="human", judge="llm").judge("llm").accuracy
print([accuracy.value, accuracy.n])
"""
IN_CHINESE = """
import json
from blindcal.languages import in_language
from blindcal.messages import declared
with in_language("zh"):
    print(json.dumps(str(declared("http_404"))))
"""
RELEASED_IMPORTS = """
import json, sys, warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    from app.cli import main
    from app.config.loading import load_config
    from app.environment import Environment
    from app.errors import InputError
    from app.runs.services import Services
    from app.stats import agreement
    from app.web.factory import create_app
    import app.stats.figure
import blindcal.stats.figure
from pathlib import Path

main(["init", "study"], standalone_mode=False)
try:
    load_config(Path("missing.yaml"))
except InputError as error:
    problem = str(error)
try:
    import app.runs.models
except ModuleNotFoundError as error:
    unlisted = error.name
client = create_app(Services.open(Environment.read())).test_client()
print(json.dumps({
    "warnings": [str(each.message) for each in caught if each.filename == "<string>"],
    "categories": sorted({each.category.__name__ for each in caught}),
    "question": load_config(Path("study/config.yaml")).schemes[0].name,
    "named": "missing.yaml" in problem,
    "unlisted": unlisted,
    "status": client.get("/login").status_code,
    "modules": [agreement.__name__, app.stats.figure is blindcal.stats.figure],
}))
"""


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
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.mo"))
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


class Installation:
    """A new environment that borrows this one's dependencies, but not its Blindcal."""

    def __init__(self, folder, *source):
        venv.create(folder, symlinks=True)
        self.python, self.blindcal = folder / "bin" / "python", folder / "bin" / "blindcal"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        borrowed = folder / "borrowed"
        borrowed.mkdir()
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if path.name != "app" and "blindcal" not in path.name:
                (borrowed / path.name).symlink_to(path)
        (self.packages / "dependencies.pth").write_text(str(borrowed))
        self.install(*source)

    def install(self, *source):
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
        succeed(*PIP, "--python", self.python, "install", *offline, *source, cwd=self.packages)

    def evaluate(self, program, cwd):
        """The JSON on the last line that it prints."""
        return json.loads(succeed(self.python, "-c", program, cwd=cwd).splitlines()[-1])


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture
def from_git(git_url, tmp_path):
    return Installation(tmp_path / "venv", git_url)


@pytest.fixture
def editable(repository, tmp_path):
    return Installation(tmp_path / "venv", "--editable", repository)


@pytest.fixture
def over_the_release(release_source, git_url, tmp_path):
    installation = Installation(tmp_path / "venv", f"git+{ROOT.as_uri()}@{RELEASE}")
    succeed(installation.blindcal, "--help", cwd=tmp_path)  # leaves compiled files behind
    installation.install("--upgrade", git_url)
    return installation


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_an_installed_copy_takes_the_demo_to_a_report(source, request, environment, tmp_path):
    installation = request.getfixturevalue(source)
    blindcal, study = installation.blindcal, tmp_path / "study"

    succeed(blindcal, "init", study, cwd=tmp_path)
    (study / "app.py").write_text("raise SystemExit('Blindcal imported the app of its user')")
    assert "60" in succeed(blindcal, "check", "config.yaml", cwd=study)

    rows = [f"r{at:02},author,sentiment,positive\n" for at in range(1, 61)]
    (study / "labels.csv").write_text("item_id,rater,scheme,label\n" + "".join(rows))
    with (study / "config.yaml").open("a") as config:
        config.write("  human: {labels: [labels.csv]}\n")
    succeed(blindcal, "run", "config.yaml", "--out", "out", cwd=study)
    assert "smollm2-360m" in (study / "out" / "report.html").read_text()

    (study / "scores.csv").write_text("human,llm\n" + "a,a\nb,b\nb,b\na,b\n" * 5)
    assert installation.evaluate(AUDIT, study) == [0.75, 20]
    assert (installation.packages / "blindcal" / "py.typed").exists()

    port = free_port()
    command = [blindcal, "serve", "config.yaml", "--port", port]
    server = Server(command, port, tmp_path / "serve.log", cwd=study)
    try:
        server.wait_for("/healthz")
        with httpx.Client(base_url=server.url, trust_env=False) as client:
            stylesheet = re.search(r'href="(/static/[^"]+\.css[^"]*)', client.get("/login").text)[1]
            assert client.get(stylesheet).status_code == 200
    finally:
        server.kill()


@pytest.mark.parametrize("source", ["from_wheel", "editable", "over_the_release"])
def test_the_releases_imports_work_with_a_warning(source, request, environment, tmp_path):
    installation = request.getfixturevalue(source)
    assert not (installation.packages / "app" / "__init__.py").exists()
    assert "blindcal init" in succeed(installation.blindcal, "--help", cwd=tmp_path)
    names = ("cli", "config", "environment", "errors", "runs", "stats", "web")
    assert installation.evaluate(RELEASED_IMPORTS, tmp_path) == {
        "warnings": [f"Import blindcal.{name} in place of app.{name}." for name in names],
        "categories": ["DeprecationWarning"],
        "question": "sentiment",
        "named": True,
        "unlisted": "app.runs.models",
        "status": 200,
        "modules": ["blindcal.stats.agreement", True],
    }


@pytest.mark.parametrize("source", ["from_wheel", "editable"])
def test_an_installed_copy_has_its_catalogues_compiled(source, request, tmp_path):
    assert request.getfixturevalue(source).evaluate(IN_CHINESE, tmp_path) == "页面不存在"


def test_the_statistics_keep_the_releases_names_and_parameters(release_source):
    def signatures(folder):
        found = {}
        for path in folder.glob("*.py"):
            for node in ast.parse(path.read_text()).body:
                members = node.body if isinstance(node, ast.ClassDef) else []
                for each in (node, *members):
                    if isinstance(each, ast.FunctionDef | ast.ClassDef) and each.name[0] != "_":
                        parameters = ast.walk(each.args) if hasattr(each, "args") else []
                        names = [one.arg for one in parameters if isinstance(one, ast.arg)]
                        found[path.stem, node.name, each.name] = names
        return {key: names for key, names in found.items() if key[1][0] != "_"}

    before = signatures(release_source / "app" / "stats")
    now = signatures(ROOT / "app" / "blindcal" / "stats")
    assert len(before) > 50
    # New parameters may follow the released ones.
    assert {key: now[key][: len(before[key])] for key in before.keys() & now.keys()} == before


@pytest.mark.parametrize("place", ["0", "len(sys.path)"], ids=["first on the path", "last"])
@pytest.mark.parametrize(
    "files",
    [
        ["app.py"],
        ["app/__init__.py", "app/config.py"],
        ["app/main.py", "app/config.py", "app/stats/__init__.py", "app/web/routes.py"],
    ],
    ids=["module", "package", "folder"],
)
def test_a_users_own_app_wins(from_wheel, files, place, environment, tmp_path):
    project = tmp_path / "project"
    for name in files:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(f"NAME = {name!r}")
    modules = [name[:-3].removesuffix("/__init__").replace("/", ".") for name in files]
    program = f"""
import importlib, json, sys, warnings
sys.path.insert({place}, {str(project)!r})
import blindcal, blindcal.cli, blindcal.stats.figure
warnings.simplefilter("error")
assert blindcal.audit([dict(human="a", llm="a")], human="human", judge="llm").status
print(json.dumps([importlib.import_module(name).NAME for name in {modules}]))
"""
    assert from_wheel.evaluate(program, tmp_path) == files
    succeed(from_wheel.blindcal, "init", "study", cwd=project, env=os.environ | {"PYTHONPATH": "."})


def test_the_wheel_holds_every_page_script_migration_and_example(wheel, repository):
    tracked = succeed("git", "-C", repository, "ls-files", *BUNDLED).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert {f"blindcal/_bundled/{name}" for name in tracked} <= set(archive.namelist())
