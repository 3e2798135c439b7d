"""Which judges sit on which jury."""

from collections import Counter
from collections.abc import Collection, Sequence

from pydantic import Field

from blindcal.messages import Message, message
from blindcal.schemes.base import Name, Scheme
from blindcal.strict import StrictModel

NAME_TAKEN = message(
    "jury_name_taken", "The jury “{jury}” has the name of another judge or jury. Rename the jury."
)
OF_JURIES = message(
    "jury_of_juries",
    "The jury “{jury}” lists the jury “{member}” as a member. List that jury's judges instead.",
)
MEMBER_REPEATED = message(
    "jury_member_repeated", "The jury “{jury}” lists “{member}” twice. List each judge once."
)
UNKNOWN_MEMBER = message(
    "jury_member_unknown",
    "The jury “{jury}” lists “{member}”, but no judge has that name. The judges are: "
    "{judges:commas}.",
)
NO_JUDGES = message(
    "jury_without_judges", "The jury “{jury}” has no members. Add a judge, or remove the jury."
)
NO_QUESTION = message(
    "jury_needs_question",
    "A jury needs a single choice, a rating scale or a pair. It cannot answer multiselect or span "
    "questions, so remove the jury.",
)


class JurySettings(StrictModel):
    name: Name = "jury"
    members: list[str] = Field(default_factory=list)
    """The names of its judges. Empty means every judge."""

    def problem_among(self, judges: Collection[str]) -> Message | None:
        """Recorded judges have names only once their files are read."""
        if self.name in judges:
            return NAME_TAKEN(jury=self.name)
        if not judges:
            return NO_JUDGES(jury=self.name)
        for member in self.members:
            if member not in judges:
                return UNKNOWN_MEMBER(jury=self.name, member=member, judges=list(judges))
        return None


def check_juries(juries: Sequence[JurySettings], schemes: Sequence[Scheme]) -> None:
    names = Counter(jury.name for jury in juries)
    for jury in juries:
        if names[jury.name] > 1:
            raise ValueError(NAME_TAKEN(jury=jury.name))
        for member, count in Counter(jury.members).items():
            if member in names and member != jury.name:
                raise ValueError(OF_JURIES(jury=jury.name, member=member))
            if count > 1:
                raise ValueError(MEMBER_REPEATED(jury=jury.name, member=member))
    if juries and not any(each.has_one_label for each in schemes):
        raise ValueError(NO_QUESTION)
