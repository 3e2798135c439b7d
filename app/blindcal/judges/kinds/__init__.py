"""The kinds of judge. Each module here is one, and names its class as `KIND`."""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules

from pydantic import JsonValue

from blindcal.config.judges import JudgeSettings
from blindcal.config.settings import Settings
from blindcal.formats.recognising import Files
from blindcal.judges.base import Judge, LiveJudge
from blindcal.judges.kinds.jury import JuryJudge
from blindcal.judges.study import StudySettings

KINDS: list[type[Judge]] = [
    import_module(f"{__name__}.{module.name}").KIND for module in iter_modules(__path__)
]
_BY_ENDPOINT_TYPE = {name: kind for kind in KINDS for name in kind.endpoint_types}
LIVE_KINDS = {
    name: kind for name, kind in _BY_ENDPOINT_TYPE.items() if name and issubclass(kind, LiveJudge)
}


def live_judge(own: JudgeSettings, settings: Settings) -> LiveJudge:
    judge = LIVE_KINDS[own.endpoint_type].from_settings(own, settings)
    return judge.within(StudySettings.of(settings, own.name))


def live_judges(settings: Settings) -> list[LiveJudge]:
    return [live_judge(own, settings) for own in settings.judge_calibration.models]


def all_judges(files: Files) -> list[Judge]:
    """A config's judges: those under `models` in their order, then the rest, then the juries."""
    found = (judge for kind in KINDS for judge in kind.found_in(files))
    others = [judge.within(StudySettings.of(files.settings, judge.name)) for judge in found]
    return with_juries([*live_judges(files.settings), *others], files.settings)


def with_juries(judges: list[Judge], settings: Settings) -> list[Judge]:
    return [*judges, *(JuryJudge.of(own, judges) for own in settings.judge_calibration.juries)]


def restore_judge(
    name: str,
    reply_key: str,
    settings: Mapping[str, JsonValue] | None,
    study: Mapping[str, JsonValue] | None,
) -> Judge:
    kind = _BY_ENDPOINT_TYPE[str(settings["endpoint_type"]) if settings else None]
    return kind.restore(name, reply_key, settings).within(StudySettings.model_validate(study or {}))
