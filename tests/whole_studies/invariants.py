"""What must hold of a study after every step. None of these checks unblinds anyone who labels."""

import json
from collections import defaultdict
from functools import cached_property
from statistics import fmean

from pytest import approx
from sqlalchemy import select

from blindcal.analysis.looks import looks_of
from blindcal.exports.tables import Exporter
from blindcal.labelling.labels import history_with_status
from blindcal.labelling.models import Label
from blindcal.labelling.queue import still_open_to
from blindcal.runs.models import Phase
from blindcal.runs.results.evidence import gather
from blindcal.runs.wanted import wanted_by
from blindcal.sampling.holdout_tables import HeldOutItem
from tests.support.batches import BatchHandle
from tests.support.runs import RunHandle
from tests.support.standing import consenting, from_the_api, gate_of, standings_shown
from tests.whole_studies.world import ITEM, verdict_on

JUDGED = (Phase.HUMAN_CALIBRATION, Phase.REPORT, Phase.COMPLETED)
REASONS = {"superseded", "revision", "unblinded"}


class Inspection:
    """Reads each thing once, however many invariants need it."""

    def __init__(self, world, study):
        self.world, self.study = world, study
        self.runs = [RunFacts(run) for run in world.runs(study, *JUDGED)]
        self.labels = [each for each in study.answers if each.value is not None]

    @cached_property
    def held_out(self):
        ids = select(HeldOutItem.item_id).filter_by(study_id=self.study.id, is_retired=False)
        return set(self.world.read(lambda session: session.scalars(ids).all()))

    def nobody_else_can_reach_it(self):
        study = self.study
        pages = [
            f"/studies/{study.id}",
            f"/annotate/{study.id}",
            f"/annotate/{study.id}/adjudicate",
            f"/annotate/{study.id}/practice",
        ]
        for run in self.runs[-1:]:
            pages += [f"/runs/{run.id}/report", f"/runs/{run.id}/export/labels.csv"]
        for name, client in self.world.people.items():
            if name in study.members and not study.is_deleted:
                continue
            responses = [client.get(address) for address in pages]
            responses.append(client.post(f"/annotate/{study.id}/answers", json={}))
            assert {each.status_code for each in responses} <= {403, 404}, name
            lists = client.get("/").text + client.get("/annotate").text
            assert not any(f'{page}"' in lists for page in pages), name

    def every_label_counts_or_says_why_not(self):
        stored = self.world.read(lambda session: set(session.scalars(select(Label.note))))
        assert self.study.is_deleted or {each.note for each in self.study.answers} <= stored
        newest = {(each.rater, each.item_id): each for each in self.study.answers}
        for run in self.runs:
            statuses = {row["note"]: row["status"] for row in run.labels if "note" in row}
            for label in self.labels:
                if label.item_id not in run.keys or label.item_id in self.held_out:
                    continue
                status = statuses[label.note]
                assert status == "counts" or status in REASONS
                is_last_word = newest[label.rater, label.item_id] is label
                if is_last_word and label.rater not in self.study.has_looked:
                    assert status == "counts"
                if status == "counts" and run.keys[label.item_id] in run.sample:
                    assert (label.rater, label.item_id, label.value) in run.counted_as_blind

    def no_label_after_a_verdict_is_blind(self):
        seen_at = self.study.saw_verdict_at
        blind = {
            (each.rater, each.item_id, each.value)
            for each in self.labels
            if each.at < seen_at.get((each.rater, each.item_id), each.at + 1)
        }
        for run in self.runs:
            assert run.counted_as_blind <= blind

    def there_is_one_standing(self):
        for run in self.runs:
            if run.has_report and not run.has_jury:
                shown = standings_shown(self.world.auditor, run.handle, run.final_labels)
                assert len(set(shown.values())) == 1, shown

    def a_jury_stands_or_falls_with_its_member(self):
        for run in (each for each in self.runs if each.has_report and each.has_jury):
            report = from_the_api(self.world.auditor, run.handle)
            judges = report["schemes"]["sentiment"]["judges"]
            standings = {name: each["verdict"]["standing"] for name, each in judges.items()}
            assert standings["scripted"] != "stale" or standings["jury"] == "stale"
            tuned = report["run"]["tuned_judges"]
            assert ("jury" in tuned) == ("scripted" in tuned)
            for each in gate_of(run.handle):
                assert each.run != run.row.number or each.status == standings[each.judge]
            for row in (each for each in run.final_labels if each["standing"]):
                assert row["standing"] == standings[row["source"].removeprefix("judge: ")]
            if sealed := judges["jury"]["sealed"]:
                assert sealed["jury_fit"] == judges["jury"]["jury"]["fit"]

    def no_held_out_label_appears(self):
        notes = [each.note for each in self.labels if each.item_id in self.held_out]
        for run in self.runs:
            hidden = {key for item_id, key in run.keys.items() if item_id in self.held_out}
            assert not hidden & {row["item_id"] for row in run.labels}
            assert not hidden & {row["item_id"] for row in run.final_labels if is_human(row)}
            if not run.has_report:
                continue
            (question,) = from_the_api(self.world.auditor, run.handle)["schemes"].values()
            assert question["counts"]["sampled"] <= len(run.sample - hidden)
            assert not hidden & {each["item"] for each in question["disagreements"]["shown"]}
            if not self.study.is_opened:
                assert not any(judge["sealed"] for judge in question["judges"].values())
            page = consenting(self.world.auditor, f"{run.report_address(self.world)}/disagreements")
            assert not any(f"<code>{key}</code>" in page.text for key in hidden)
            assert not any(note in page.text for note in notes)

    def final_labels_are_whole(self):
        for run in self.runs:
            assert [row["item_id"] for row in run.final_labels] == list(run.keys.values())
            for item_id, row in zip(run.keys, run.final_labels, strict=True):
                labels = [] if item_id in self.held_out else run.counting[item_id]
                valid = {each.value for each in labels}
                assert is_human(row) == bool(valid), row
                decided_at = self.study.adjudicated_at.get(item_id, 0)
                is_outdated = any(each.answered_at > decided_at for each in labels)
                if row["source"] == "people" or (len(valid) == 1 and is_outdated):
                    assert row["label"] in valid, row

    def no_practice_item_is_measured(self):
        for run in self.runs:
            assert not self.study.practice_keys & run.sample
            assert not self.study.practice_keys & {row["item_id"] for row in run.labels}

    def no_call_is_paid_twice(self):
        assert [body for body, times in self.world.paid.items() if times > 1] == []

    def no_held_out_item_reaches_the_writer(self):
        for run in self.runs:
            hidden = {key for item_id, key in run.keys.items() if item_id in self.held_out}
            assert not hidden & self.study.sent_to_writer

    def no_search_exceeds_its_cap(self):
        assert all(each.calls <= each.cap for each in self.study.searches.values())

    def unfinished_labelling_is_reachable(self):
        study = self.study
        on_offer = self.world.read(lambda session: still_open_to(session, study.id, "a newcomer"))
        for run in self.runs:
            if run.row.phase != Phase.HUMAN_CALIBRATION:
                continue
            wanted = self.world.read(lambda session, row=run.row: wanted_by(session, row))
            unfinished = {each for each in wanted if len(run.counting[each]) < wanted[each]}
            assert unfinished <= on_offer
            if unfinished:
                listed = self.world.boss.get("/annotate")
                assert f"/annotate/{study.id}" in listed.text + (listed.location or "")

    def a_batch_says_what_its_rate_rests_on(self):
        for sent, batch in self.batches:
            judged, run = (
                batch.result.schemes["sentiment"].judges["scripted"],
                RunHandle(self.world.services, batch.run_id),
            )
            numbers = [int(ITEM.search(each["text"])[1]) for each in sent.items]
            flagged = [verdict_on(each, sent.errs_on_every) == "negative" for each in numbers]
            rate = judged.rates["negative"]
            assert rate.judge_only.value == approx(fmean(flagged))
            assert batch.result.items == len(sent.items) and not run.has_report
            ids = set(run.item_ids.values())
            labelled = {each.item_id for each in self.labels} & ids
            assert judged.new_labels <= len(labelled) and batch.result.sample_size == sent.budget
            if judged.corrected_from == "new_labels":
                assert 0 < rate.corrected.n <= judged.new_labels  # old labels are never pooled in
            else:
                assert judged.carry_over == "untested"
                assert rate.corrected.value is None or "assumes" in rate.corrected.note
            if batch.result.is_final and not self.study.has_looked:
                assert judged.new_labels == len(labelled)

    def a_batch_can_only_take_a_pass_away(self):
        runs = {run.id: run for run in self.runs}
        for _, batch in self.batches:
            run = runs[batch.calibration_id]
            assert batch.run.number not in [each.run for each in gate_of(run.handle)]
            for _, judge in batch.result.changed:
                assert run.verdict(self.world, judge)["standing"] == "stale"

    def only_a_planned_look_decides(self):
        for run in self.runs:
            if not run.row.settings.judge_calibration.design.early_stopping:
                assert run.row.decided_at is None
                continue
            sizes = [len(look.keys) for look in looks_of(run.evidence)]
            if told := run.row.decided_at:
                assert told == self.study.told_to_stop_at.setdefault(run.id, told)
                assert told <= len({each.item_id for each in self.labels} & run.keys.keys())
            if run.has_report and (verdict := run.verdict(self.world))["status"] != "inconclusive":
                assert verdict["decided_at"] and verdict["decided_at"] <= sizes[-1]
                assert (
                    verdict["decided_at"] in sizes
                    or len(self.labels) < len(self.study.answers)
                    or self.study.has_looked
                )

    @cached_property
    def batches(self):
        """Those that the judge has finished: what we sent, and what is stored."""
        sent = [] if self.study.is_deleted else self.study.batches
        rows = [BatchHandle(self.world.services, each.id).row for each in sent]
        return [(each, row) for each, row in zip(sent, rows, strict=True) if row.result]


INVARIANTS = [
    Inspection.nobody_else_can_reach_it,
    Inspection.every_label_counts_or_says_why_not,
    Inspection.no_label_after_a_verdict_is_blind,
    Inspection.there_is_one_standing,
    Inspection.a_jury_stands_or_falls_with_its_member,
    Inspection.no_held_out_label_appears,
    Inspection.final_labels_are_whole,
    Inspection.no_practice_item_is_measured,
    Inspection.no_call_is_paid_twice,
    Inspection.no_held_out_item_reaches_the_writer,
    Inspection.no_search_exceeds_its_cap,
    Inspection.unfinished_labelling_is_reachable,
    Inspection.a_batch_says_what_its_rate_rests_on,
    Inspection.a_batch_can_only_take_a_pass_away,
    Inspection.only_a_planned_look_decides,
]


class RunFacts:
    """Exports are made without their page, which would record that every verdict was seen."""

    def __init__(self, handle):
        self.handle, self.id, self.row, self.sample = handle, handle.id, handle.row, handle.sample
        self.keys = {item_id: key for key, item_id in handle.item_ids.items()}
        self.labels, self.final_labels = self._export("labels"), self._export("delivered")
        self.keys = dict(sorted(self.keys.items(), key=lambda each: int(each[1][1:])))
        self.has_report = handle.has_report
        self.has_jury = bool(self.row.settings.judge_calibration.juries)

    @cached_property
    def counting(self):
        """The labels that count, by item id. Held-out items are among them."""
        row, found = self.row, defaultdict(list)
        history = self.handle.read(lambda s: [*history_with_status(s, row.scope, row.study_id)])
        for label, status, _ in history:
            if status == "counts":
                found[label.item_id].append(label)
        return found

    @cached_property
    def evidence(self):
        return self.handle.read(lambda session: gather(session, self.row, interim=True))

    @cached_property
    def counted_as_blind(self):
        """What a report that was built now would count."""
        ids = {key: item_id for item_id, key in self.keys.items()}
        return {
            (answer.rater, ids[key], answer.value)
            for key, answers in self.evidence.answers["sentiment"].items()
            for answer in answers
            if answer.blindness == "blind"
        }

    def verdict(self, world, judge="scripted"):
        report = from_the_api(world.auditor, self.handle)
        return report["schemes"]["sentiment"]["judges"][judge]["verdict"]

    def report_address(self, world):
        return world.auditor.get(f"/runs/{self.id}/report").location

    def _export(self, kind):
        lines = self.handle.read(lambda s: [*Exporter(s, self.row).written(kind, "jsonl")])
        return [json.loads(line) for line in lines]


def is_human(row):
    return row["source"] in ("people", "adjudication")
