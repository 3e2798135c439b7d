"""The docs against the code. `python -m tests.test_docs` rewrites what is generated."""

import re
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import get_args

import click
import pytest
import yaml
from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema

from blindcal.cli import main
from blindcal.config.judges import JudgeSettings, settings_models
from blindcal.config.settings import JudgeCalibration, Settings
from tests.support.studies import ROOT
from tests.support.transcripts import MARK, with_real_output

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
RECIPES = [page for page in PAGES if page.parent.name == "recipes" and page.name != "README.md"]
WITH_COMMANDS = [page for page in PAGES if page in RECIPES or MARK in page.read_text("utf-8")]
REFERENCE = ROOT / "docs" / "reference.md"


def commands(command, context):
    if not isinstance(command, click.Group):
        yield f"### {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(inner, click.Context(inner, context, name, terminal_width=96))


def models_in(annotation):
    if annotation is JudgeSettings:
        return list(dict.fromkeys(settings_models().values()))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for each in get_args(annotation) for model in models_in(each)]


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        if any(isinstance(each, SkipJsonSchema) for each in field.metadata):
            continue  # Blindcal fills it in
        default = field.get_default(call_default_factory=True)
        if not isinstance(default, BaseModel):
            shown = (
                yaml.safe_dump([default], default_flow_style=True)[1:-2]
                if not field.is_required()
                else None
            )
            yield prefix + name, f"`{shown}`" if shown else "required"
        # The optimizer has the keys of a model, which are listed under `models`.
        for inner in models_in(field.annotation) if name != "optimizer" else []:
            yield from keys(inner, f"{prefix}{name}.")


def reference():
    rows = [f"| `{key}` | {default} |" for key, default in dict(keys(Settings)).items()]
    head = (
        "# Reference\n\nEvery command and config key. [Config](config.md) explains them. "
        "`python -m tests.test_docs` generates this page.\n"
    )
    every_command = commands(main, click.Context(main, info_name="blindcal"))
    return "\n".join(
        [
            head,
            "## Commands\n",
            *every_command,
            "## Keys\n",
            "| Key | Default |",
            "|---|---|",
            *rows,
            "",
        ]
    )


def test_the_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, anchor


@pytest.mark.parametrize(
    ("index", "listed"),
    [("README.md", sorted(ROOT.glob("docs/*.md"))), ("docs/recipes/README.md", RECIPES)],
    ids=["docs", "recipes"],
)
def test_every_page_is_listed(index, listed):
    text = (ROOT / index).read_text("utf-8")
    assert [page.name for page in listed if f"{page.name})" not in text] == []


def transcribed(page, folder):
    """The folder starts with the sample result files that the page links to."""
    for link in re.findall(r"\]\(([./]*examples/results/[\w.-]+)\)", page.read_text("utf-8")):
        shutil.copy(page.parent / link, folder)
    return with_real_output(page.read_text("utf-8"), folder, every_block=page in RECIPES)


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_commands_print_what_their_page_shows(page, tmp_path):
    assert page.read_text("utf-8") == transcribed(page, tmp_path), "Run python -m tests.test_docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_of_config_are_valid(page):
    for block in re.findall("```yaml\n(.*?)```", page.read_text(), re.S):
        if calibration := yaml.safe_load(block).get("judge_calibration"):
            JudgeCalibration.model_validate(calibration)


def test_the_python_example_prints_what_its_page_shows(capsys):
    program, output = re.findall("```\\w+\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[
        :2
    ]
    exec(program, {})
    assert capsys.readouterr().out == output


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run(readme, blindcal):
    lines = re.findall("^blindcal (\\w+ study[^#\n]*)", (ROOT / readme).read_text("utf-8"), re.M)
    assert len(lines) == 3
    for line in lines:
        result = blindcal(*shlex.split(line))
        assert result.returncode == 0, result.output


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    for page in WITH_COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            page.write_text(transcribed(page, Path(folder)), encoding="utf-8")
