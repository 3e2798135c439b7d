"""A run's settings as a config to download."""

from pathlib import PurePath

import yaml

from blindcal.config.settings import Settings
from blindcal.judges.providers import PROVIDERS


def portable_yaml(settings: Settings) -> str:
    """A config to keep beside the data files. It names a variable in place of each key."""
    beside_it = settings.with_files_renamed(lambda path: PurePath(path).name)
    data = beside_it.model_dump(mode="json", exclude_defaults=True)
    for judge in data.get("judge_calibration", {}).get("models", []):
        if "api_key" in judge:
            judge["api_key"] = f"${{{PROVIDERS[judge['endpoint_type']].key_variable}}}"
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
