"""Langfuse exports only from its server, and no tool writes chat files.

So these files are made here, from the layouts in Langfuse's source and OpenAI's client.
"""

import csv
import io
import json
from collections import Counter

import cases


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def score(number, source, has_passed, comment, author=None):
    return {
        "id": f"score-{number}-{source.lower()}",
        "traceId": f"trace-{number}",
        "observationId": None,
        "datasetRunId": None,
        "name": "correctness",
        "source": source,
        "dataType": "BOOLEAN",
        "value": int(has_passed),
        "stringValue": str(has_passed),
        "comment": comment,
        "metadata": "{}",
        "authorUserName": author,
    }


traces, scores, chats = [], [], []
for number, case in enumerate(cases.CASES, 1):
    own = []
    if case not in (cases.JUDGE_FAILS, cases.APP_FAILS):
        own.append(score(number, "EVAL", case.passes, case.reason))
    if case == cases.OVERRIDDEN:
        own.append(score(number, "ANNOTATION", False, cases.OVERRULING, "reviewer"))
    scores += own
    traces.append(
        {
            "id": f"trace-{number}",
            "name": "answer",
            "release": "v1",
            "version": None,
            "tags": "[]",
            "input": json.dumps({"question": case.question}),
            "output": None if case == cases.APP_FAILS else json.dumps(case.answer),
            "metadata": json.dumps({"topic": case.topic}),
            "comments": json.dumps([cases.OVERRULING] * (case == cases.OVERRIDDEN)),
            "correctness": json.dumps([each["value"] for each in own]),
        }
    )
    turns = [("system", "Be brief."), ("user", case.question), ("assistant", case.answer)]
    chats.append({"messages": [{"role": role, "content": text} for role, text in turns]})

verdicts = Counter(each["stringValue"] for each in scores if each["source"] == "EVAL")
cases.save(cases.SAMPLES / "langfuse-traces.csv", as_csv(traces))
cases.save(cases.SAMPLES / "langfuse-scores.csv", as_csv(scores), {"correctness": verdicts})
cases.save(cases.SAMPLES / "chat.jsonl", "".join(f"{json.dumps(each)}\n" for each in chats))
