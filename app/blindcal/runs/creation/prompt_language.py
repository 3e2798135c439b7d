"""A study keeps the language of its prompts, so that a new `language` changes no judge."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import select

from blindcal.judges.kinds import live_judges, with_juries
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.schemes.language_files import prompt_languages


def as_in_study(services: Services, inputs: Inputs, study_id: int | None) -> Inputs:
    """With the language of the study's latest prompts, unless the settings name one."""
    language = inputs.settings.judge_calibration.prompt_language
    if language is None and study_id is not None:
        runs = select(Run).filter_by(study_id=study_id, is_batch=False).order_by(Run.id.desc())
        with services.database.read() as session:
            earlier = (run.settings for run in session.scalars(runs).all())
            language = next((each.prompt_language for each in earlier if each.has_prompts), None)
    return _prompted_in(inputs, language or inputs.settings.prompt_language)


def as_in_report(inputs: Inputs, fingerprints: Collection[str]) -> Inputs:
    """Without a database, a report's judges show which language the study's prompts are in."""
    if inputs.settings.judge_calibration.prompt_language:
        return inputs
    others = (_prompted_in(inputs, language) for language in prompt_languages())
    return max([inputs, *others], key=lambda e: len({*e.fingerprints.values()} & {*fingerprints}))


def _prompted_in(inputs: Inputs, language: str) -> Inputs:
    settings = inputs.settings.with_prompt_language(language)
    if settings == inputs.settings:
        return inputs
    live = {judge.name: judge for judge in live_judges(settings)}
    judges = [live.get(judge.name, judge) for judge in inputs.judges if not judge.members]
    return replace(inputs, settings=settings, judges=with_juries(judges, settings))
