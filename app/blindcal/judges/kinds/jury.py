"""A weighted vote of other judges. It makes no call: `analysis/juries/` gives its verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn, Self, cast

from pydantic import JsonValue

from blindcal.config.juries import JurySettings
from blindcal.config.settings import Settings
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.items.record import ItemRecord
from blindcal.judges.base import Judge, Workload
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme

ENDPOINT_TYPE = "jury"


class JuryJudge(Judge):
    endpoint_types = (ENDPOINT_TYPE,)

    def __init__(self, name: str, members: Mapping[str, str]) -> None:
        super().__init__(name, digest(ENDPOINT_TYPE, sorted(members.values())))
        self.members = members

    @classmethod
    def of(cls, own: JurySettings, judges: Sequence[Judge]) -> Self:
        """`judges` are all that a config gives, other than its juries."""
        fingerprints = {judge.name: judge.fingerprint for judge in judges}
        if problem := own.problem_among(fingerprints):
            raise InputError(problem)
        return cls(own.name, {name: fingerprints[name] for name in own.members or fingerprints})

    @classmethod
    def restore(cls, name: str, reply_key: str, settings: Mapping[str, JsonValue] | None) -> Self:
        assert settings
        return cls(name, cast(dict[str, str], settings["members"]))

    def stored_settings(self) -> dict[str, JsonValue]:
        return {"endpoint_type": ENDPOINT_TYPE, "members": dict(self.members)}

    def plan(self, items: Sequence[ItemRecord], schemes: Sequence[Scheme], k: int) -> Workload:
        return Workload(1, [], iter(()))

    @property
    def origin(self) -> Message:
        return message("jury_origin", "a jury of {members:and}", members=list(self.members))

    def reported_settings(self) -> dict[str, JsonValue]:
        return {"k": None, "endpoint_type": ENDPOINT_TYPE, "members": list(self.members)}

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        if others := [each.name for each in settings.schemes if not each.has_one_label]:
            yield message(
                "jury_skips_questions",
                "{judge} gives no verdicts on {questions:and}, because a jury cannot answer "
                "multiselect or span questions.",
                judge=self.name,
                questions=others,
            )

    def live(self) -> NoReturn:
        raise InputError(
            message(
                "jury_not_callable",
                "{judge} is a jury, so it makes no calls. Choose one of its members: "
                "{members:commas}.",
                judge=self.name,
                members=list(self.members),
            )
        )


KIND = JuryJudge
