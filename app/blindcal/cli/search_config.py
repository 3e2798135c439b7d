"""Finds the run that a config's prompt search starts from, and writes the prompt that it finds."""

from pathlib import Path

import yaml
from sqlalchemy.orm import Session

from blindcal.config.loading import parse_settings
from blindcal.config.settings import Settings
from blindcal.decisions.gate import difference_from
from blindcal.errors import InputError
from blindcal.files.writing import write_whole
from blindcal.judges.base import LiveJudge
from blindcal.messages import message
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.setup import adjust, with_encrypted_keys
from blindcal.runs.models import Run
from blindcal.runs.results.current_report import current_reports
from blindcal.runs.services import Services
from blindcal.tuning.prompt_text import PROMPT, has_texts, roles_of, texts_of, with_texts
from blindcal.tuning.search.plan import NO_OPTIMIZER, NO_PROMPT

NO_SUCH_JUDGE = message(
    "improve_no_such_judge", "There is no judge named “{name}”. The judges are: {names:commas}."
)
NO_MODEL = message(
    "improve_no_model",
    "No judge in this config has a prompt to improve. A search works only on a language model "
    "under judge_calibration.models.",
)
WHICH_JUDGE = message(
    "improve_which_judge", "Choose the judge to improve with --judge: {names:commas}."
)
NO_REPORT = message(
    "improve_no_report",
    "No report covers {judge} as this config has it. A search learns from human labels, so first "
    "run the config with `blindcal run`, and label its sample.",
)


def judge_to_improve(inputs: Inputs, name: str | None) -> LiveJudge:
    models = {each.name: each.live() for each in inputs.judges if has_texts(each)}
    if name is None:
        if len(models) != 1:
            raise InputError(WHICH_JUDGE(names=[*models]) if models else NO_MODEL)
        [name] = models
    if name not in inputs.fingerprints:
        raise InputError(NO_SUCH_JUDGE(name=name, names=[*inputs.fingerprints]))
    if name not in models:
        raise InputError(NO_PROMPT(judge=name))
    if inputs.settings.judge_calibration.optimizer is None:
        raise InputError(NO_OPTIMIZER)
    return models[name]


def run_to_improve(
    session: Session, study_id: int | None, settings: Settings, judge: LiveJudge
) -> tuple[Run, str]:
    """The run whose report the gate would use, and what the judge is called there."""
    reports = sorted(current_reports(session, study_id), key=lambda e: e.document.is_spot_check)
    for report in reports:
        if not difference_from(report.document, settings, judge.fingerprint):
            judges = report.document.run.judges
            names = [name for name in judges if judges[name].fingerprint == judge.fingerprint]
            name = judge.name if judge.name in names else names[0]
            return session.get_one(Run, report.stored.run_id), name
    raise InputError(NO_REPORT(judge=judge.name))


def take_over(services: Services, run_id: int, name: str, inputs: Inputs, judge: LiveJudge) -> None:
    """Give the run the config's optimizer and budget, and the judge's keys and limits."""
    given = inputs.settings.with_models(lambda own: own.self_contained(inputs.folder))
    config = with_encrypted_keys(given, services.keyring).judge_calibration
    own = next(each for each in config.models if each.name == judge.name)
    limits = own.model_dump(mode="json", include=own.adjustable)
    with services.database.write() as session:
        run = session.get_one(Run, run_id)
        document = run.settings.to_json()
        calibration = document["judge_calibration"]
        calibration |= config.model_dump(mode="json", include={"optimizer", "budget"})
        for entry in calibration["models"]:
            entry |= limits if entry["name"] == name else {}
        adjust(session, run, parse_settings(document))


def write_prompt(folder: Path, judge: LiveJudge, texts: dict[str, str]) -> Path:
    """Returns the file to copy into the config. For `messages`, prompt.txt is only to read."""
    judge = with_texts(judge, texts)
    if not (roles := roles_of(judge)):
        write_whole(folder / "prompt.txt", [texts[PROMPT]])
        return folder / "prompt.txt"
    readable = (f"[{roles[name]}]\n{text}\n" for name, text in texts_of(judge).items())
    write_whole(folder / "prompt.txt", ["\n".join(readable)])
    messages = {"messages": judge.settings.template}
    written = yaml.safe_dump(messages, sort_keys=False, allow_unicode=True)
    write_whole(folder / "messages.yaml", [written])
    return folder / "messages.yaml"
