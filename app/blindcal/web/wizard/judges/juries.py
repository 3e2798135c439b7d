"""A draft's juries. They list their members by name, and names change as typed."""

from collections.abc import Mapping

from blindcal.config.juries import JurySettings
from blindcal.web.wizard.document import CALIBRATION, Document, get, put

JURIES = (*CALIBRATION, "juries")


def add_jury(document: Document) -> None:
    if not get(document, JURIES):
        put(document, JURIES, [JurySettings().model_dump()])


def remove_jury(document: Document, name: str) -> None:
    put(document, JURIES, [each for each in get(document, JURIES, []) if each["name"] != name])


def rename_members(document: Document, renamed: Mapping[str, str]) -> None:
    for jury in get(document, JURIES, []):
        jury["members"] = [renamed.get(name, name) for name in jury["members"]]


def remove_juries_of(document: Document, member: str) -> list[str]:
    """The names of those that list it. Without it, they would be other juries."""
    names = [each["name"] for each in get(document, JURIES, []) if member in each["members"]]
    for name in names:
        remove_jury(document, name)
    return names
