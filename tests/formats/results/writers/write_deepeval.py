"""Needs `deepeval`."""

import json
import os
from collections import Counter
from pathlib import Path

import cases

os.environ |= {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_RESULTS_FOLDER": "results"}

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import ConversationalGEval, ExactMatchMetric, GEval
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MultiTurnParams,
    SingleTurnParams,
    Turn,
)


class Judge(DeepEvalBaseLLM):
    def load_model(self):
        return self

    def get_model_name(self):
        return "mock-judge"

    def generate(self, prompt, schema=None):
        if (case := cases.case_in(str(prompt))) == cases.JUDGE_FAILS:
            raise RuntimeError("Mock judge: out of quota.")
        score = (8 if case.passes else 1) + cases.CASES.index(case) % 3
        return json.dumps({"score": score, "reason": case.reason})

    async def a_generate(self, prompt, schema=None):
        return self.generate(prompt)


def counts(tests, metrics):
    result = evaluate(
        tests,
        metrics,
        hyperparameters={"model": "mock-app", "prompt": "short"},
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(print_results=False, show_indicator=False),
        error_config=ErrorConfig(ignore_errors=True),
    )
    found = {}
    for metric in (metric for test in result.test_results for metric in test.metrics_data):
        word = "error" if metric.error else "pass" if metric.success else "fail"
        found.setdefault(metric.name, Counter())[word] += 1
    return found


steps = ["Check that the answer names the right place."]
fields = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.EXPECTED_OUTPUT]
tests = [
    LLMTestCase(
        input=case.question,
        actual_output=case.answer,
        expected_output=case.reference,
        retrieval_context=[case.passage],
        metadata={"topic": case.topic},
    )
    for case in cases.CASES
]
correct = GEval(name="Correct", evaluation_steps=steps, evaluation_params=fields, model=Judge())
found = counts(tests, [correct, ExactMatchMetric()])
latest = max(Path("results").glob("test_run_*.json"))
cases.save(cases.SAMPLES / "deepeval.json", latest.read_text("utf-8"), found)

dialogues = [
    ConversationalTestCase(
        turns=[
            Turn(role="user", content=case.question),
            Turn(role="assistant", content=case.answer),
        ]
    )
    for case in cases.CASES[4:8]
]
helpful = ConversationalGEval(
    "Helpful", evaluation_steps=steps, evaluation_params=[MultiTurnParams.CONTENT], model=Judge()
)
found = counts(dialogues, [helpful])
wrapped = Path(".deepeval/.latest_test_run.json").read_text("utf-8")
cases.save(cases.FIXTURES / "deepeval-dialogues.json", wrapped, found)
