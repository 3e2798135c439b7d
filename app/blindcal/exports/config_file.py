"""A run's settings as a config to download."""

import re
from pathlib import PurePath
from urllib.parse import urlsplit

import yaml

from blindcal.config.judges import JudgeSettings
from blindcal.config.settings import Settings
from blindcal.digest import digest
from blindcal.judges.remote import RemoteSettings


def portable_yaml(settings: Settings) -> str:
    """A config to keep beside the data files. It names a variable in place of each key."""
    beside_it = settings.with_files_renamed(lambda path: PurePath(path).name)
    portable = beside_it.with_models(_portable)
    data = portable.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True)


def _portable(judge: JudgeSettings) -> JudgeSettings:
    """A provider's usual variable holds the provider's key, which must go to no other address."""
    if isinstance(judge, RemoteSettings) and judge.address != judge.default_address:
        return judge.with_secrets(lambda _secret, address: f"${{{_variable_for(address)}}}")
    return judge.portable()


def _variable_for(address: str) -> str:
    """The host makes it readable, and the hash tells apart addresses that would read alike."""
    host = re.findall("[a-z0-9]+", urlsplit(address).netloc.lower())
    return "_".join(["API_KEY", *host, digest(address)[:8]]).upper()
