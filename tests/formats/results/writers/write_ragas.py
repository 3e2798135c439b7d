"""Needs `ragas`, `pandas`, `pyarrow` and `langchain-community==0.4.1`."""

import json
import os
from collections import Counter

import cases

os.environ["RAGAS_DO_NOT_TRACK"] = "true"

from langchain_core.outputs import Generation, LLMResult
from ragas import EvaluationDataset, MultiTurnSample, SingleTurnSample, evaluate
from ragas.llms import BaseRagasLLM
from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from ragas.metrics import AspectCritic, ExactMatch, LLMContextPrecisionWithReference
from ragas.run_config import RunConfig


class Judge(BaseRagasLLM):
    def generate_text(self, prompt, *args, **kwargs):
        if (case := cases.case_in(prompt.to_string())) == cases.JUDGE_FAILS:
            raise RuntimeError("Mock judge: out of quota.")
        text = json.dumps({"reason": case.reason, "verdict": int(case.passes)})
        return LLMResult(generations=[[Generation(text=text)]])

    async def agenerate_text(self, prompt, *args, **kwargs):
        return self.generate_text(prompt)

    def is_finished(self, response):
        return True


def evaluated(samples, metrics):
    once = RunConfig(max_retries=1, max_wait=1)
    result = evaluate(EvaluationDataset(samples), metrics, llm=Judge(), run_config=once)
    counts = {name: Counter(f"{v:.0f}" for v in result[name]) for name in result.scores[0]}
    return result.to_pandas(), counts


correct = AspectCritic(name="correct", definition="Does the answer name the right place?")
samples = [
    SingleTurnSample(
        user_input=case.question,
        retrieved_contexts=[case.passage, "A map of the world."],
        response=case.answer,
        reference=case.reference,
    )
    for case in cases.CASES
]
frame, counts = evaluated(samples, [correct, LLMContextPrecisionWithReference(), ExactMatch()])
cases.save(cases.SAMPLES / "ragas.csv", frame.to_csv(), counts)
cases.save(cases.FIXTURES / "ragas-columns.json", frame.to_json())
cases.save(cases.FIXTURES / "ragas-records.json", frame.to_json(orient="records"))
cases.save(cases.FIXTURES / "ragas.jsonl", frame.to_json(orient="records", lines=True))
frame.to_parquet(cases.FIXTURES / "ragas.parquet")

dialogues = [
    MultiTurnSample(
        user_input=[
            HumanMessage(content=case.question),
            AIMessage(content="", tool_calls=[ToolCall(name="atlas", args={"page": 1})]),
            ToolMessage(content=case.passage),
            AIMessage(content=case.answer),
        ]
    )
    for case in cases.CASES[4:8]
]
frame, counts = evaluated(dialogues, [correct])
cases.save(cases.FIXTURES / "ragas-dialogues.csv", frame.to_csv(index=False), counts)
