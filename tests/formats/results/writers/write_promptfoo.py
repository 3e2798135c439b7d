"""Needs `promptfoo` from npm on the PATH. The rating goes through its viewer's own route."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import cases

os.environ |= {
    "PROMPTFOO_CONFIG_DIR": str(Path.cwd() / "home"),
    **{f"PROMPTFOO_DISABLE_{each}": "1" for each in ("TELEMETRY", "UPDATE", "SHARING")},
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "true",
}
MANUAL = "Manual result (overrides all other grading results)"


def provider(name, replies):
    """It gives the reply whose question is in the prompt."""
    Path(f"{name}.cjs").write_text(f"""
        const replies = Object.entries({json.dumps(replies)});
        module.exports = class {{
          id() {{ return "mock-{name}"; }}
          async callApi(prompt) {{ return replies.find(([key]) => prompt.includes(key))[1]; }}
        }};""")
    return f"file://{name}.cjs"


def promptfoo(*arguments):
    assert subprocess.run(["promptfoo", *arguments], check=False).returncode in (0, 100)


def rate_as_failed(run, row):
    """With the body that the viewer's thumbs-down button sends."""
    rating = {"pass": False, "score": 0, "reason": MANUAL, "comment": cases.OVERRULING}
    components = [
        *row["gradingResult"]["componentResults"],
        rating | {"assertion": {"type": "human"}},
    ]
    body = json.dumps(row["gradingResult"] | rating | {"componentResults": components}).encode()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/api/eval/{run}/results/{row['id']}/rating"
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with subprocess.Popen(["promptfoo", "view", "--no", "--port", str(port)]) as viewer:
        try:
            for _ in range(60):
                try:
                    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                        request
                    )
                except urllib.error.URLError:
                    time.sleep(1)
            raise TimeoutError
        finally:
            viewer.terminate()


def evaluated(chosen, prompts, assertions, *options, variables=None):
    config = {
        "prompts": prompts,
        "providers": [app],
        "defaultTest": {"options": {"provider": judge}, "assert": assertions},
        "tests": [
            {
                "vars": {"question": case.question, "reference": case.reference}
                | (variables or {}),
                "metadata": {"topic": case.topic},
            }
            for case in chosen
        ],
    }
    Path("config.json").write_text(json.dumps(config))
    promptfoo("eval", "-c", "config.json", "--no-cache", "--no-table", "-o", "out.json", *options)
    return json.loads(Path("out.json").read_text("utf-8"))


def counts(run):
    """promptfoo totals each named metric's scores, in which a failed call is a 0."""
    metrics = [prompt["metrics"] for prompt in run["results"]["prompts"]]
    return {
        name: {
            "pass": sum(each["namedScores"][name] for each in metrics),
            "all": sum(each["namedScoresCount"][name] for each in metrics),
        }
        for name in metrics[0]["namedScores"]
    }


answers = {case.question: {"output": case.answer} for case in cases.CASES}
app = provider("app", answers | {cases.APP_FAILS.question: {"error": "The app timed out."}})
verdicts = {
    case.reference: {
        "output": json.dumps(
            {"pass": case.passes, "score": int(case.passes), "reason": case.reason}
        )
    }
    for case in cases.CASES
}
verdicts[cases.JUDGE_FAILS.reference] = {"error": "Mock judge: out of quota."}
judge = provider("judge", {f"names {key}": value for key, value in verdicts.items()})
correct = {"type": "llm-rubric", "value": "The answer names {{reference}}", "metric": "Correct"}
contains = {"type": "icontains", "value": "{{reference}}", "metric": "Contains"}

run = evaluated(cases.CASES, ["{{question}}"], [correct, contains])
[row] = [r for r in run["results"]["results"] if r["vars"]["question"] == cases.OVERRIDDEN.question]
rate_as_failed(run["evalId"], row)
promptfoo("export", "eval", run["evalId"], "-o", "rated.json")
cases.save(cases.SAMPLES / "promptfoo.json", Path("rated.json").read_text("utf-8"), counts(run))

inverted = correct | {"type": "not-llm-rubric", "metric": "Wrong"}
in_a_set = {"type": "assert-set", "assert": [correct, contains]}
chat = json.dumps(
    [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{question}}"}]
)
run = evaluated(cases.CASES[5:8], ["{{question}}", chat], [in_a_set, inverted], "--repeat", "2")
cases.save(cases.FIXTURES / "promptfoo-repeats.json", json.dumps(run), counts(run))

# Most types do not mark a failed call, so each type is run against a judge that fails.
judge = provider("judge", {"": {"error": "Mock judge: out of quota."}})
kinds = ["factuality", "model-graded-closedqa", "g-eval", "context-recall", "context-relevance"]
kinds += ["context-faithfulness", "not-factuality", "not-model-graded-closedqa"]
every = [{"type": kind, "value": "{{reference}}", "threshold": 0.5} for kind in kinds]
run = evaluated(
    cases.CASES[:1], ["{{question}}"], every, variables={"query": "Paris?", "context": "An atlas."}
)
cases.save(cases.FIXTURES / "promptfoo-failures.json", json.dumps(run))
