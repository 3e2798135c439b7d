"""One small adapter for each kind of endpoint, in a module named after it."""

from importlib import import_module
from typing import get_args

from blindcal.config.judges import EndpointType, JudgeSettings
from blindcal.judges.providers.base import Provider

PROVIDERS: dict[EndpointType, Provider] = {
    name: import_module(f"{__name__}.{name}").PROVIDER for name in get_args(EndpointType)
}


def address_of(judge: JudgeSettings) -> str:
    return judge.base_url or PROVIDERS[judge.endpoint_type].default_base_url
