"""A judge as it is now, which may no longer be as a report found it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from blindcal.messages import Message, message

OTHER_MODEL = message(
    "stale_other_model", "It was calibrated on {then:commas}, and is now served by {now}."
)
DRIFTED = message(
    "stale_drifted", "Its latest drift check, in any study, found more change than noise."
)
OF_A_MEMBER = message("stale_member", "Its member “{member}” is stale. {why}")


def of_a_member(changes: Mapping[str, Message | None]) -> Message | None:
    """Why a jury is stale, from why each of its members is."""
    return next((OF_A_MEMBER(member=name, why=why) for name, why in changes.items() if why), None)


class Candidate(NamedTuple):
    name: str
    served_model: str | None = None
    """Whatever answered its latest call."""
    has_drifted: bool = False
    edit: Message | None = None
    """That its code has been edited, if it has."""

    def change_from(self, served: Collection[str]) -> Message | None:
        """How its model differs from the one that gave a report's replies, if it does."""
        if served and self.served_model and self.served_model not in served:
            return OTHER_MODEL(then=list(served), now=self.served_model)
        return self.edit or (DRIFTED if self.has_drifted else None)
