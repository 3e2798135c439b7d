"""One table with a column for each rater, made into a study."""

from blindcal.formats.sheet.layout import Layout
from blindcal.formats.sheet.sheet import Sheet

__all__ = ["Layout", "Sheet"]
