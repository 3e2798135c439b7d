"""A live judge without a study around it."""

from blindcal.config.loading import parse_settings
from blindcal.judges.kinds import live_judges
from tests.support.studies import SCHEME


def settings_with(*models, **study):
    bare = {"annotation_task_name": "T", "data_files": ["i.csv"], "annotation_schemes": [SCHEME]}
    return parse_settings(bare | {"judge_calibration": {"models": list(models)}} | study)


def judge_from(entry, **study):
    return live_judges(settings_with(entry, **study))[0]
