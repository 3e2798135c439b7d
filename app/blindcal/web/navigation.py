"""The links at the top of a page: the app's own, or within a study the study's."""

from typing import NamedTuple

from blindcal.accounts.models import Role
from blindcal.messages import Message, message

ADMINS = (Role.ADMIN,)
READERS = (Role.ADMIN, Role.RESEARCHER)
LABELLERS = (Role.ADMIN, Role.ANNOTATOR)


class Link(NamedTuple):
    name: str
    title: Message
    path: str
    roles: tuple[Role, ...]


STUDIES = message("link_studies", "Studies")
LABEL = message("link_label", "Label")
PEOPLE = message("link_people", "People")
OVERVIEW = message("link_overview", "Overview")
REPORT = message("link_report", "Report")
IMPROVE = message("link_improve", "Improve")
MONITOR = message("link_monitor", "Monitor")
RUNS = message("link_runs", "Runs")
TEAM = message("link_team", "Team")
EXPORT = message("link_export", "Export")
SETTINGS = message("link_settings", "Settings")

OF_THE_APP = (
    Link("studies", STUDIES, "/", READERS),
    Link("label", LABEL, "/annotate", LABELLERS),
    Link("people", PEOPLE, "/people", ADMINS),
)
# These need only the study's id, so the labelling page can show them from behind the wall.
OF_A_STUDY = (
    Link("overview", OVERVIEW, "/studies/{}", READERS),
    Link("label", LABEL, "/annotate/{}", LABELLERS),
    Link("report", REPORT, "/studies/{}/report", READERS),
    Link("improve", IMPROVE, "/studies/{}/improve", ADMINS),
    Link("monitor", MONITOR, "/studies/{}/batches", READERS),
    Link("runs", RUNS, "/studies/{}/runs", READERS),
    Link("team", TEAM, "/studies/{}/team", ADMINS),
    Link("export", EXPORT, "/studies/{}/export", READERS),
    Link("settings", SETTINGS, "/studies/{}/settings", ADMINS),
)


def app_links(role: Role) -> list[Link]:
    return [link for link in OF_THE_APP if role in link.roles]


def study_links(role: Role, study_id: int) -> list[Link]:
    allowed = (link for link in OF_A_STUDY if role in link.roles)
    return [link._replace(path=link.path.format(study_id)) for link in allowed]
