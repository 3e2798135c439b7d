"""One small adapter for each `endpoint_type` of a model, in a module named after it."""

from importlib import import_module
from pkgutil import iter_modules

from blindcal.judges.providers.base import Provider

PROVIDERS: dict[str, Provider] = {
    module.name: import_module(f"{__name__}.{module.name}").PROVIDER
    for module in iter_modules(__path__)
    if module.name != "base"
}
