"""Needs `mlflow-skinny`, `sqlalchemy`, `alembic` and `pandas`."""

import contextlib
import os
from collections import Counter

import cases

os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false",
    "LOGNAME": "user",
}

import mlflow
from mlflow.entities import AssessmentError, AssessmentSource

JUDGE, CODE = AssessmentSource("LLM_JUDGE", "mock-judge"), AssessmentSource("CODE", "exact")
REVIEWER = AssessmentSource("HUMAN", "reviewer")


@mlflow.trace(span_type="RETRIEVER")
def look_up(question):
    return [{"page_content": cases.case_in(question).passage}]


@mlflow.trace
def answer(question):
    case = cases.case_in(question)
    mlflow.update_current_trace(tags={"topic": case.topic, "model": "mock-app"})
    look_up(question)
    if case == cases.APP_FAILS:
        raise RuntimeError("The app timed out.")
    return case.answer


mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("geography")
for case in cases.CASES:
    with contextlib.suppress(RuntimeError):
        answer(case.question)
    if case == cases.APP_FAILS:
        continue
    trace = {"trace_id": mlflow.get_last_active_trace_id()}
    mlflow.log_expectation(**trace, name="expected_response", value=case.reference)
    mlflow.log_feedback(
        **trace, name="exact", value=case.answer[:-1] == case.reference, source=CODE
    )
    if case == cases.JUDGE_FAILS:
        error = AssessmentError("RATE_LIMIT", "Mock judge: out of quota.")
        mlflow.log_feedback(**trace, name="correctness", error=error, source=JUDGE)
        continue
    verdict = "yes" if case.passes else "no"
    given = mlflow.log_feedback(
        **trace, name="correctness", value=verdict, rationale=case.reason, source=JUDGE
    )
    if case == cases.OVERRIDDEN:
        mlflow.override_feedback(
            **trace,
            assessment_id=given.assessment_id,
            value="no",
            rationale=cases.OVERRULING,
            source=REVIEWER,
        )

order = {"order_by": ["timestamp_ms ASC"]}
traces = [mlflow.get_trace(id) for id in mlflow.search_traces(**order)["trace_id"]]
counts = {}
for each in (each for trace in traces for each in trace.search_assessments(all=True)):
    if each.source.source_type != "HUMAN":
        counts.setdefault(each.name, Counter())[str(each.feedback.value)] += 1
lines = "".join(f"{trace.to_json()}\n" for trace in traces)
cases.save(cases.SAMPLES / "mlflow.jsonl", lines, counts)
cases.save(cases.FIXTURES / "mlflow-trace.json", traces[3].to_json(pretty=True))
cases.save(cases.FIXTURES / "mlflow.csv", mlflow.search_traces(**order).to_csv())
