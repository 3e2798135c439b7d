"""What a run can be exported as."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy.orm import Session

from blindcal.analysis.evidence import Evidence
from blindcal.errors import InputError
from blindcal.exposure.models import Sight
from blindcal.files.writing import FORMATS, Rows
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Reply
from blindcal.generation.verdicts import replies_of
from blindcal.items.content import Content
from blindcal.items.images import REFERENCE
from blindcal.labelling.disputes import adjudicated_labels, doubted_labels
from blindcal.labelling.imports import imported_unblinded
from blindcal.labelling.labels import history_with_status
from blindcal.labelling.statuses import ADJUDICATED, UNBLINDED
from blindcal.messages import Message, message
from blindcal.report.models import latest_report
from blindcal.runs.batches.listing import batch_of_run
from blindcal.runs.batches.results import as_calibrated, calibration_of
from blindcal.runs.models import Run
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.evidence import gather, gather_for_final_labels
from blindcal.sampling import holdout
from blindcal.studies.images import has_images
from blindcal.studies.storage import item_ids_by_key, stored_items

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument


@dataclass(frozen=True)
class Exporter:
    session: Session
    run: Run
    judge: str | None = None
    """Whose verdicts are delivered. None is the best in the latest report."""

    def written(self, kind: str, suffix: str) -> Iterator[str]:
        if self.run.sample_id is None or not self.run.is_judged:
            raise InputError(
                message(
                    "nothing_to_export",
                    "There is nothing to export until the judges have finished.",
                )
            )
        rows = ({**row, "canary": self.run.study.canary} for row in EXPORTS[kind].rows(self))
        columns = EXPORTS[kind].columns.split()
        if "images" in columns and not has_images(self.session, self.run.study_id):
            columns.remove("images")
        if "doubt" in columns and not doubted_labels(self.session, self.run.scope):
            columns.remove("doubt")
            rows = ({name: row[name] for name in row if name != "doubt"} for row in rows)
        return FORMATS[suffix](columns, rows)

    def labels(self) -> Rows:
        fates = self._fates()
        for row in self._labels():
            fate = fates.get((row["scheme"], row["item_id"]))
            yield {**row, "doubt": fate} if fate else row

    def _fates(self) -> dict[tuple[object, object], str]:
        """Of the doubted labels, by question and item."""
        if not doubted_labels(self.session, self.run.scope):
            return {}
        from blindcal.analysis.doubts import fates_of
        from blindcal.analysis.question import Question

        evidence = gather_for_final_labels(self.session, self.run)
        return {
            (scheme.name, key): fate
            for scheme in self.run.settings.schemes
            for key, fate in fates_of(Question(evidence, scheme)).items()
        }

    def _labels(self) -> Rows:
        for label, status, blindness in history_with_status(
            self.session, self.run.scope, self.run.study_id
        ):
            if label.item_id in self._open_keys:
                yield self._about(label.item_id, label.scheme_id) | {
                    "rater": label.rater,
                    "label": label.value,
                    "status": status,
                    "blindness": blindness,
                    "note": label.note,
                    "seconds": label.seconds,
                    "saved_at": label.saved_at.isoformat(),
                }
        for each in imported_unblinded(self.session, self.run.scope):
            if each["item_id"] in self._open_keys:
                said = {"rater": each["rater"], "label": each["value"]}
                standing = {"status": UNBLINDED, "blindness": UNBLINDED}
                yield self._about(each["item_id"], each["scheme_id"]) | said | standing
        for (item_id, scheme_id), decided in adjudicated_labels(
            self.session, self.run.scope
        ).items():
            if item_id in self._open_keys:
                yield self._about(item_id, scheme_id) | {
                    "rater": decided.adjudicator,
                    "label": decided.value,
                    "status": ADJUDICATED,
                    "blindness": "imported" if decided.import_id else "blind",
                    "saved_at": decided.created_at.isoformat(),
                }

    def verdicts(self) -> Rows:
        from blindcal.report.verdict_lines import vote_rows

        return vote_rows(self._evidence)

    def replies(self) -> Rows:
        counts = (Reply.served_model, Reply.input_tokens, Reply.output_tokens)
        for job in jobs_of(self.session, self.run.id):
            replies = self.session.execute(replies_of(job).add_columns(*counts))
            for reply in (each for each in replies if each.item_id in self._open_keys):
                yield self._about(reply.item_id, reply.scheme_id) | {
                    "judge": job.name,
                    "order": reply.pair_order,
                    "raw": reply.text,
                    **{name: getattr(reply, name) for name in REPLY_FIELDS},
                }

    def disagreements(self) -> Rows:
        report = latest_report(self.session, self.run.id)
        names = self._image_names
        for scheme, found in report.disagreements.items() if report else ():
            for each in found:
                if shown := each.text:
                    yield {
                        "item_id": each.item,
                        "scheme": scheme,
                        "judge": each.judge,
                        "confidence": each.confidence,
                        "score": each.score,
                        "people": each.people,
                        "gold": shown.gold,
                        "verdict": shown.verdict,
                        **self._texts_of(shown.content, names.get(each.item, {})),
                        "reason": "\n".join(one.reason for one in shown.reasons),
                    }

    def delivered(self) -> Rows:
        from blindcal.decisions.final_labels import final_labels

        report = current_report(self.session, self.run.id)
        vouching = report.document if report else self._calibration
        items = stored_items(self.session, self.run.dataset_id)
        texts = {item.key: self._texts_of(item.content, item.fields) for _, item in items}
        evidence = gather_for_final_labels(self.session, self.run)
        labels = final_labels(evidence, vouching, self.judge, is_batch=self.run.is_batch)
        return (vars(each) | texts[each.item_id] for each in labels)

    @cached_property
    def _evidence(self) -> Evidence:
        evidence = gather(self.session, self.run, interim=True)
        return as_calibrated(evidence, self._calibration) if self._calibration else evidence

    @cached_property
    def _calibration(self) -> "ReportDocument | None":
        batch = batch_of_run(self.session, self.run.id)
        return calibration_of(self.session, batch) if batch else None

    @cached_property
    def _open_keys(self) -> dict[int, str]:
        ids = item_ids_by_key(self.session, self.run.dataset_id)
        keys = {item_id: key for key, item_id in ids.items()}
        return holdout.open_items(self.session, self.run.study_id, keys)

    @cached_property
    def _names(self) -> dict[int, str]:
        return {scheme_id: scheme.name for scheme_id, scheme in self.run.schemes.items()}

    def _about(self, item_id: int, scheme_id: int) -> dict[str, object]:
        return {"item_id": self._open_keys[item_id], "scheme": self._names[scheme_id]}

    @property
    def _image_names(self) -> dict[str, dict[str, str]]:
        if not has_images(self.session, self.run.study_id):
            return {}
        return {
            item.key: item.fields for _, item in stored_items(self.session, self.run.dataset_id)
        }

    @cached_property
    def _has_spans(self) -> bool:
        return any(scheme.quotes_text for scheme in self.run.schemes.values())

    def _texts_of(self, content: Content, names: Mapping[str, str]) -> dict[str, object]:
        """Each image is named as in the user's file, except where that would move the spans."""

        def named(text: str) -> str:
            return REFERENCE.sub(lambda found: names.get(found[0], found[0]), text)

        responses = zip(("response_a", "response_b"), map(named, content.responses), strict=False)
        images = [name for key, name in names.items() if REFERENCE.fullmatch(key)]
        text = content.text if self._has_spans else named(content.text)
        return {"text": text, **dict(responses), **({"images": images} if images else {})}


class Export(NamedTuple):
    title: Message
    about: Message
    rows: Callable[[Exporter], Rows]
    columns: str
    sight: Sight = Sight.VERDICT


REPLY_FIELDS = ("sample", "attempt", "finish", "served_model", "input_tokens", "output_tokens")
EXPORTS = {
    "delivered": Export(
        message("export_delivered", "Final labels"),
        message(
            "export_delivered_about",
            "One label for each item: the human label if there is one, "
            "and otherwise the judge’s verdict.",
        ),
        Exporter.delivered,
        "item_id scheme label source confidence certified text canary standing warning "
        "outcome verdict_ab verdict_ba response_a response_b score images doubt",
    ),
    "labels": Export(
        message("export_labels", "Human labels"),
        message(
            "export_labels_about",
            "Every label that was given, with its history and whether it was blind.",
        ),
        Exporter.labels,
        "item_id rater scheme label status blindness note seconds saved_at canary doubt",
        Sight.LABELS,
    ),
    "verdicts": Export(
        message("export_verdicts", "Verdicts"),
        message(
            "export_verdicts_about",
            "Each judge’s verdict and confidence, with a row for each vote.",
        ),
        Exporter.verdicts,
        "item_id judge scheme sample order label abstained verdict confidence canary outcome score",
    ),
    "replies": Export(
        message("export_replies", "Raw replies"),
        message("export_replies_about", "The text of each reply, with its token counts."),
        Exporter.replies,
        f"item_id judge scheme order raw {' '.join(REPLY_FIELDS)} canary",
    ),
    "disagreements": Export(
        message("export_disagreements", "Disagreements"),
        message(
            "export_disagreements_about",
            "The items on which a judge and the human label differ in the latest report.",
        ),
        Exporter.disagreements,
        "item_id scheme judge gold verdict confidence people text reason canary "
        "response_a response_b score images",
    ),
}
