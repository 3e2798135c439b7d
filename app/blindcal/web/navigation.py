"""The links at the top of every page, by role."""

from typing import NamedTuple

from blindcal.accounts.models import Role
from blindcal.messages import Message, message


class Link(NamedTuple):
    title: Message
    path: str
    blueprints: tuple[str, ...]


STUDIES = Link(
    message("link_studies", "Studies"),
    "/",
    ("studies", "runs", "limits", "team", "improving", "audits", "exports", "reports", "wizard"),
)
LABEL = Link(message("link_label", "Label"), "/annotate", ("labelling", "adjudication"))
PEOPLE = Link(message("link_people", "People"), "/people", ("people",))

NAVIGATION = {
    Role.ADMIN: [STUDIES, LABEL, PEOPLE],
    Role.ANNOTATOR: [LABEL],
    Role.RESEARCHER: [STUDIES],
}
