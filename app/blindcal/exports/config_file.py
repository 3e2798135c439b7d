"""A run's settings as a config to download."""

from pathlib import PurePath

import yaml

from blindcal.config.settings import Settings
from blindcal.formats.images.sources import FOLDER, INDEX


def portable_yaml(settings: Settings) -> str:
    """A config to keep beside the data files. It names a variable in place of each secret."""
    beside_it = settings.with_files_renamed(lambda path: PurePath(path).name)
    named = [name.removesuffix(INDEX) for name in beside_it.image_files]
    beside_it.image_files[:] = dict.fromkeys(name for name in named if name != FOLDER)
    portable = beside_it.with_models(lambda own: own.portable())
    data = portable.model_dump(mode="json", exclude_defaults=True)
    if juries := settings.judge_calibration.juries:  # or the usual jury would be written as {}
        data["judge_calibration"]["juries"] = [own.model_dump() for own in juries]
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
