"""The judge protocol: what runs, pages and reports may know of a judge of any kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from types import MappingProxyType
from typing import ClassVar, NamedTuple, Self, TypedDict, cast

from pydantic import JsonValue

from blindcal.config.judges import JudgeSettings, Price
from blindcal.config.settings import PairwiseRules, Settings
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.formats.recognising import Files
from blindcal.items.content import Content
from blindcal.items.images import ReadImage
from blindcal.items.record import ItemRecord
from blindcal.judges.calls import Connection, JudgeRequest, ShownRequest, as_written
from blindcal.judges.estimate import ANSWER_TOKENS, Estimate
from blindcal.judges.images.files import no_images
from blindcal.judges.keyring import Keyring
from blindcal.judges.remote import RemoteSettings
from blindcal.judges.scores import reduce_scores
from blindcal.judges.study import StudySettings
from blindcal.judges.template_checks import (
    SAME_FOR_QUESTIONS,
    slips_in,
    unequal_views,
    unsent_images,
)
from blindcal.judges.templates import filled, names_in
from blindcal.judges.token_counts import TokenCounts
from blindcal.judges.votes import Reading, read_vote
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Rules, Verdict, Vote


class GivenVote(TypedDict, total=False):
    label: object
    score: float
    unreadable: str
    abstained: bool


class GivenReply(NamedTuple):
    """A reply that takes no call."""

    text: str
    vote: GivenVote | None
    """None where the text is still to be read."""


class PlannedRequest(NamedTuple):
    item_key: str
    scheme: str
    order: str
    request_hash: str
    prompt_tokens: float = 0
    references: Mapping[str, str] | None = None
    given: Mapping[int, GivenReply] | None = None
    """By sample. None where the judge is to be called k times."""


class Workload(NamedTuple):
    k: int
    orders: list[str]
    """How the judge is shown pairs."""
    requests: Iterator[PlannedRequest]


class Prompt(NamedTuple):
    text: str
    examples: Sequence[str]


class Judge(ABC):
    """Anything that gives votes. A kind that is called for them extends `LiveJudge`."""

    endpoint_types: ClassVar[tuple[str | None, ...]]
    """The values of `endpoint_type` that mean this kind. None stands for having no settings."""
    makes_calls: ClassVar[bool] = False
    is_recorded: ClassVar[bool] = False
    """For the report: its verdicts were made elsewhere, perhaps on only some of the items."""
    members: Mapping[str, str] = MappingProxyType({})
    """Only a jury has any: each member's fingerprint, by its name."""

    def __init__(self, name: str, reply_key: str) -> None:
        self.name = name
        self.reply_key = reply_key
        """A hash of all that can change a reply. Stored replies are filed under it."""
        self.study = StudySettings()

    def within(self, study: StudySettings) -> Self:
        judge = copy(self)
        judge.study = study
        return judge

    @property
    def fingerprint(self) -> str:
        """Names the judge that a report vouches for. Two that share replies may differ here."""
        label_map, scoring = dict(self.reading.label_map), self.study.scoring
        if not (label_map or scoring):
            return self.reply_key
        return digest(
            self.reply_key, label_map, scoring and scoring.model_dump(exclude_defaults=True)
        )

    @classmethod
    def found_in(cls, files: Files) -> Sequence[Self]:
        """The judges of this kind that a config gives other than under `models`."""
        return []

    @classmethod
    @abstractmethod
    def restore(cls, name: str, reply_key: str, settings: Mapping[str, JsonValue] | None) -> Self:
        """The judge again, from what a run has stored of it."""

    def stored_settings(self) -> dict[str, JsonValue] | None:
        return None

    @abstractmethod
    def plan(self, items: Sequence[ItemRecord], schemes: Sequence[Scheme], k: int) -> Workload:
        """Where its votes on these items come from."""

    @property
    def reading(self) -> Reading:
        return Reading()

    def gives_scores(self, scheme: Scheme) -> bool:
        return self.study.scoring is not None and self.study.scoring.applies_to(scheme)

    def reading_of(self, scheme: Scheme) -> Reading:
        wants_score = self.gives_scores(scheme)
        return replace(self.reading, wants_score=wants_score, spellings=self.study.spellings)

    def vote(
        self,
        scheme: Scheme,
        content: Content,
        text: str,
        finish: str,
        logprobs: list[JsonValue] | None = None,
    ) -> Vote:
        """What one reply says."""
        return read_vote(scheme, content, text, finish, self.reading_of(scheme))

    def reduce(self, scheme: Scheme, votes: list[Vote], rules: Rules) -> Verdict:
        if self.study.scoring and self.gives_scores(scheme):
            return reduce_scores(scheme, votes, self.study.scoring)
        return scheme.reduce(votes, rules)

    def rules_for(self, orders: list[str], item: str, scheme: str, pairs: PairwiseRules) -> Rules:
        """For one question and the item with this identity."""
        return Rules(digest(self.tie_seed, item, scheme), orders, pairs.inconsistent)

    @property
    def tie_seed(self) -> str:
        return self.name

    @property
    def written_fingerprint(self) -> str:
        """The same for a judge that was only called afresh."""
        return self.fingerprint

    @property
    @abstractmethod
    def origin(self) -> Message:
        """Where its replies come from, in a few words."""

    def reported_settings(self) -> dict[str, JsonValue]:
        """What a report may say of it. Reports are passed on, so no secret or address is here."""
        return {}

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        """Likely mistakes, to show before a run."""
        return iter(())

    @property
    def change(self) -> Message | None:
        """How it differs today from what its stored settings describe, if that can be seen."""
        return None

    @property
    def price(self) -> Price | None:
        return None

    @property
    def counts_tokens(self) -> bool:
        return self.makes_calls

    def estimate(
        self, calls: int, prompt_tokens: float, so_far: TokenCounts | None = None
    ) -> Estimate | None:
        return None

    @property
    def has_prompt(self) -> bool:
        return False

    def prompt(self) -> Prompt:
        """For a person to improve."""
        raise InputError(
            message("judge_has_no_prompt", "{judge} has no prompt to edit.", judge=self.name)
        )

    def live(self) -> "LiveJudge":
        raise InputError(
            message("judge_not_callable", "{judge} cannot be called.", judge=self.name)
        )


class LiveJudge(Judge):
    """An entry of `models`. It is called k times for each item, question and order."""

    settings_model: ClassVar[type[JudgeSettings]]
    makes_calls = True

    def __init__(self, settings: JudgeSettings) -> None:
        super().__init__(settings.name, settings.reply_key())
        self.settings = settings

    @classmethod
    def from_settings(cls, own: JudgeSettings, study: Settings) -> Self:
        """A kind that depends on the study's settings copies those into its own here."""
        return cls(own)

    @abstractmethod
    def render(self, scheme: Scheme, content: Content, given: Mapping[str, str]) -> JudgeRequest:
        """The request for an item as shown, and for the `reference_keys` in `given`."""

    @abstractmethod
    def connect(self, keyring: Keyring, read_image: ReadImage = no_images) -> Connection: ...

    @abstractmethod
    def show(self, request: JudgeRequest) -> ShownRequest:
        """The first call for this request. Nothing is sent or imported."""

    @property
    def reading(self) -> Reading:
        own = self.settings
        return Reading(own.pattern, own.fallback_pattern, own.label_map)

    @property
    def reply_tokens(self) -> int:
        """A guess at the length of a reply."""
        return ANSWER_TOKENS

    @property
    def has_moved(self) -> bool:
        """Whether it is called at another address than the one in its reply key."""
        own = self.settings
        return isinstance(own, RemoteSettings) and own.address != own.first_address

    @property
    def process(self) -> tuple[str, int] | None:
        """The host and id of the only process that can call it, where that is not this one."""
        return None

    @property
    def withheld_columns(self) -> list[str]:
        """Those that people see, and that its own request leaves out."""
        if not self.settings.template:
            return []
        standard = self.study.standard_names
        named = names_in(self.settings.template)
        given = {name if name in self.study.shown_keys else standard.get(name) for name in named}
        return [key for key in self.study.shown_keys if key not in given]

    @property
    def image_columns(self) -> list[str]:
        """Those that its own request needs an image in."""
        return []

    def withholds_images(self, content: Content) -> bool:
        """Whether people see an image of this item that its own request leaves out."""
        columns = self.study.columns_with_images(content)
        return bool(columns and columns.intersection(self.withheld_columns))

    def references(self, fields: Mapping[str, str]) -> dict[str, str]:
        """The unshown fields of an item that this judge is given."""
        return {key: fields[key] for key in self.settings.reference_keys if fields.get(key)}

    def request(
        self,
        scheme: Scheme,
        content: Content,
        order: str = "",
        references: Mapping[str, str] | None = None,
    ) -> JudgeRequest:
        # A missing reference is sent empty, or its placeholder would reach the judge as typed.
        given = dict.fromkeys(self.settings.reference_keys, "") | dict(references or {})
        return self.render(scheme, content.swapped() if order == "ba" else content, given)

    def filled_template(
        self, scheme: Scheme, content: Content, given: Mapping[str, str]
    ) -> JudgeRequest:
        values = dict(given) | self.study.by_column(content)
        standard = {name: values.get(key, "") for name, key in self.study.standard_names.items()}
        return as_written(scheme, content, filled(self.settings.template, standard | values))

    def plan(self, items: Sequence[ItemRecord], schemes: Sequence[Scheme], k: int) -> Workload:
        def requests() -> Iterator[PlannedRequest]:
            for item in items:
                references = self.references(item.fields) or None
                for scheme in schemes:
                    for order in scheme.orders:
                        request = self.request(scheme, item.content, order, references)
                        at = item.key, scheme.name, order
                        yield PlannedRequest(*at, request.request_hash, request.tokens, references)

        return Workload(k, ["ab", "ba"], requests())

    @classmethod
    def restore(cls, name: str, reply_key: str, settings: Mapping[str, JsonValue] | None) -> Self:
        return cls(cls.settings_model.model_validate(settings))

    def stored_settings(self) -> dict[str, JsonValue]:
        return self.settings.model_dump(mode="json")

    def with_settings(self, **changes: object) -> Self:
        return type(self)(self.settings.model_copy(update=changes)).within(self.study)

    @property
    def tie_seed(self) -> str:
        """Renaming the judge must not break its ties another way."""
        return self.settings.default_name

    @property
    def written_fingerprint(self) -> str:
        return self.with_settings(revision=0).fingerprint

    def reported_settings(self) -> dict[str, JsonValue]:
        own = self.settings
        facts = {
            "endpoint_type": own.endpoint_type,
            "extra_columns": own.reference_keys,
            "withheld_columns": self.withheld_columns,
        }
        return {name: cast(JsonValue, fact) for name, fact in facts.items() if fact}

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        own = self.settings
        yield from slips_in(own, self.study)
        if own.template:
            yield from unequal_views(self.name, own.reference_keys, self.withheld_columns)
            yield from unsent_images(
                self.name, sum(self.withholds_images(item.content) for item in items)
            )
        if not own.has_prompt and len(names := [each.name for each in settings.schemes]) > 1:
            yield SAME_FOR_QUESTIONS(judge=self.name, count=len(names), names=names)

    @property
    def price(self) -> Price | None:
        return self.settings.price

    def estimate(
        self, calls: int, prompt_tokens: float, so_far: TokenCounts | None = None
    ) -> Estimate:
        """From the replies so far or, without any, from the length of the average prompt."""
        if not self.counts_tokens:
            return Estimate(calls, 0, 0, None)
        read, wrote = prompt_tokens, float(self.reply_tokens)
        if so_far and so_far.replies:
            read, wrote = (
                so_far.input_tokens / so_far.replies,
                so_far.output_tokens / so_far.replies,
            )
        cost = self.price.of(calls * read, calls * wrote) if self.price else None
        return Estimate(calls, round(calls * read), round(calls * wrote), cost)

    @property
    def has_prompt(self) -> bool:
        return self.settings.has_prompt

    def live(self) -> Self:
        return self
