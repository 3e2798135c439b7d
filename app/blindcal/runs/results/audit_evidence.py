"""An audit's evidence, straight from its inputs. A test holds it equal to a stored audit's."""

from collections import defaultdict
from datetime import UTC, datetime

from blindcal.analysis.evidence import (
    NOT_LOADED,
    Evidence,
    HumanAnswer,
    ItemFacts,
    JudgeFacts,
    JudgeProvenance,
    SampleFacts,
)
from blindcal.digest import new_canary
from blindcal.items.record import data_hash
from blindcal.judges.base import Judge
from blindcal.runs.creation.inputs import Inputs
from blindcal.sampling.design import EVERYTHING
from blindcal.schemes.votes import Verdict, Vote


def evidence_of(inputs: Inputs) -> Evidence:
    """A table has one question and one vote an item, and its labelled items are the sample."""
    settings, labelled, began = inputs.settings, inputs.labelled_keys, datetime.now(UTC)
    (scheme,) = settings.schemes
    identities = {item.key: item.identity for item in inputs.items}
    answers = defaultdict(list)
    for label in inputs.labels:
        answers[label.item_key].append(HumanAnswer(label.rater, label.value, "imported"))
    wanted = settings.reported_keys
    items = [
        ItemFacts(
            item.key,
            {name: item.fields[name] for name in wanted},
            EVERYTHING if item.key in labelled else None,
            item.content if item.key in labelled else NOT_LOADED,
            in_overlap=item.key not in labelled,
        )
        for item in inputs.items
    ]
    frame = dict.fromkeys(identities, EVERYTHING)
    return Evidence(
        settings=settings,
        run_number=1,
        data_hash=data_hash(inputs.items, list(identities.values())),
        started_at=began,
        built_at=began,
        interim=False,
        items=items,
        sample=SampleFacts("imported", {EVERYTHING: len(items)}, frame=frame),
        answers={scheme.name: dict(answers)},
        judges=[_judge(judge, inputs, identities) for judge in inputs.judges],
        canary=new_canary(),
    )


def _judge(judge: Judge, inputs: Inputs, identities: dict[str, str]) -> JudgeFacts:
    (scheme,), pairs = inputs.settings.schemes, inputs.settings.judge_calibration.pairwise
    work = judge.plan(inputs.items, [scheme], k=1)
    verdicts: dict[str, Verdict] = {}
    texts: dict[str, list[str]] = {}
    # In the order in which a run stores its items.
    for request in sorted(work.requests, key=lambda each: identities[each.item_key]):
        key, (reply,) = request.item_key, (request.given or {}).values()
        assert reply.vote, "a table's cell is a vote, never a text that is still to be read"
        rules = judge.rules_for(work.orders, identities[key], scheme.name, pairs)
        verdicts[key] = judge.reduce(scheme, [Vote(**reply.vote)], rules)
        if key in inputs.labelled_keys:
            texts[key] = [reply.text]
    return JudgeFacts(
        judge.name,
        judge.fingerprint,
        {scheme.name: verdicts},
        recorded=True,
        replies={scheme.name: texts},
        provenance=JudgeProvenance(k=work.k),
        scoring=judge.study.scoring,
    )
