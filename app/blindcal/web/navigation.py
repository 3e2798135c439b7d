"""The links at the top of every page, by role."""

from typing import NamedTuple

from blindcal.accounts.models import Role


class Link(NamedTuple):
    title: str
    path: str
    blueprints: tuple[str, ...]


STUDIES = Link(
    "Studies",
    "/",
    ("studies", "runs", "limits", "team", "improving", "audits", "exports", "reports", "wizard"),
)
LABEL = Link("Label", "/annotate", ("labelling", "adjudication"))
PEOPLE = Link("People", "/people", ("people",))

NAVIGATION = {
    Role.ADMIN: [STUDIES, LABEL, PEOPLE],
    Role.ANNOTATOR: [LABEL],
    Role.RESEARCHER: [STUDIES],
}
