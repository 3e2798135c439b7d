"""An edit of a judge's prompt: checked, previewed, and tried on the sample."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import ShownRequest
from blindcal.judges.kinds import live_judge
from blindcal.judges.template_checks import with_named_columns
from blindcal.messages import Message, message
from blindcal.runs import lifecycle
from blindcal.runs.services import Services
from blindcal.sampling import holdout
from blindcal.sampling.samples import sampled_ids
from blindcal.schemes.language_files import PromptPhrases
from blindcal.studies.models import DatasetItem, Item
from blindcal.tuning import successors
from blindcal.tuning.lineage import PromptVersion
from blindcal.tuning.prompt_text import texts_of, with_texts

if TYPE_CHECKING:
    from blindcal.tuning.comparison import VersionComparison

EMPTY = message("prompt_empty", "The prompt is empty. Write what the judge should do.")
NOT_AN_EXAMPLE = message(
    "item_not_an_example",
    "Item {item} cannot be an example. An example must be one of the judge’s listed mistakes, "
    "without an image.",
)


@dataclass(frozen=True)
class PromptEdit:
    version: PromptVersion
    texts: Mapping[str, str]
    examples: Mapping[str, str]
    """By item key."""

    def warnings(self, session: Session) -> list[Message]:
        """Likely slips that this edit brings in, such as a placeholder that nothing fills."""
        settings, (_, fields) = self.version.run.settings, self._first_item(session)
        known = set(self.version.job.judge.warnings(settings, []))
        return [each for each in self._judge(fields).warnings(settings, []) if each not in known]

    def preview(self, session: Session) -> ShownRequest:
        """For the first question, and an item that is not held out."""
        content, fields = self._first_item(session)
        judge, scheme = self._judge(fields), self.version.run.settings.schemes[0]
        if self.examples:
            judge = judge.with_settings(
                examples=[*judge.prompt().examples, *self.examples.values()]
            )
        request = judge.request(scheme, content, scheme.orders[0], judge.references(fields))
        return judge.show(request)

    def start(self, services: Services, actor: str) -> int:
        """The new version's run. It takes the place of a version that is still judging."""
        run, name = self.version.run, self.version.job.name
        run_id = successors.improve(services, run, name, self.texts, self.examples, actor)
        if run.parent_id and run_id != run.id:
            with suppress(InputError):  # it has just finished
                lifecycle.cancel(services, run.id, actor)
        return run_id

    def _judge(self, columns: Collection[str]) -> LiveJudge:
        settings = self.version.run.settings
        edited = with_texts(self.version.job.judge.live(), self.texts)
        if not any(text.strip() for text in texts_of(edited).values()):
            raise InputError(EMPTY)
        named = with_named_columns(
            settings.with_models(lambda own: edited.settings if own.name == edited.name else own),
            columns,
        )
        own = next(each for each in named.judge_calibration.models if each.name == edited.name)
        return live_judge(own, settings)

    def _first_item(self, session: Session) -> tuple[Content, dict[str, str]]:
        run = self.version.run
        item_id = min(holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id)))
        fields = select(DatasetItem.fields).filter_by(dataset_id=run.dataset_id, item_id=item_id)
        content = Content.from_json(session.get_one(Item, item_id).content)
        return content, session.scalars(fields).one()


def examples_among(
    found: "VersionComparison", version: PromptVersion, chosen: Collection[tuple[str, str]]
) -> dict[str, str]:
    """`chosen` has the question and the key of each. Only a listed item can be an example."""
    from blindcal.tuning.versions import example_from  # NumPy is slow to load

    formats = version.run.settings.item_properties.part_formats
    say = PromptPhrases(version.run.settings.prompt_language)
    listed = {(name, e.key): e for name, some in found.questions.items() for e in some.items}
    examples = {}
    for question, key in chosen:
        item = listed.get((question, key))
        if item is None or item.content.images:
            raise InputError(NOT_AN_EXAMPLE(item=key))
        examples[key] = example_from(item.content, item.human_label, formats, say)
    return dict(sorted(examples.items()))
