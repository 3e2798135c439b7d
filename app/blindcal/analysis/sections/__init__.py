"""What the report measures differently for each type of question.

A type has one module here and one template in `templates/report/sections/`, both named after
its scheme's `kind`.
"""

from importlib import import_module

from blindcal.analysis.sections.base import Section

__all__ = ["Section", "section_for"]


def section_for(kind: str) -> Section:
    section: Section = import_module(f"{__name__}.{kind}").SECTION
    return section
