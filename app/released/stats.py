from pkgutil import iter_modules

from blindcal import stats
from blindcal.released_imports import forward

forward(__name__, *(module.name for module in iter_modules(stats.__path__)))
