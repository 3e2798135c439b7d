"""The docs against the code. `python -m tests.test_docs` rewrites the generated page."""

import re
import shlex
from typing import get_args

import click
import pytest
import yaml
from pydantic import BaseModel

from blindcal.cli import main
from blindcal.config.judges import JudgeSettings, settings_models
from blindcal.config.settings import JudgeCalibration, Settings
from tests.support.studies import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
        default = field.get_default(call_default_factory=True)
        if not isinstance(default, BaseModel):
            shown = (
                yaml.safe_dump([default], default_flow_style=True)[1:-2]
                if not field.is_required()
                else None
            )
            yield prefix + name, f"`{shown}`" if shown else "required"
        for inner in models_in(field.annotation):
            yield from keys(inner, f"{prefix}{name}.")


def reference():
    rows = [f"| `{key}` | {default} |" for key, default in dict(keys(Settings)).items()]
    head = "# Reference\n\nMade by `python -m tests.test_docs`. [Config](config.md) says more.\n"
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
            assert anchor in [each.lower().replace(" ", "-") for each in headings], anchor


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


def test_the_readmes_commands_run(blindcal):
    lines = re.findall("^blindcal ([^#\n]*)", (ROOT / "README.md").read_text(), re.M)
    assert len(lines) == 3
    for line in lines:
        result = blindcal(*shlex.split(line))
        assert result.returncode == 0, result.output


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
