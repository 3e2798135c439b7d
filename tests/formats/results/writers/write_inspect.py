"""Needs `inspect-ai`. With a release before 0.3.206, it writes the fixture of an old log."""

import re
import zipfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import cases
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import ScoreEdit, includes, model_graded_qa


def reply(model, text):
    output = ModelOutput.from_content(model, text)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


def app(messages, *_):
    if (case := cases.case_in(messages[-1].text)) == cases.APP_FAILS:
        raise RuntimeError("The app timed out.")
    return reply("app", case.answer)


def judge(messages, *_):
    if (case := cases.case_in(messages[-1].text)) == cases.JUDGE_FAILS:
        return reply("judge", "Mock judge: I cannot say.")
    return reply("judge", f"{case.reason}\nGRADE: {'C' if case.passes else 'I'}")


def unreachable(*_):
    raise RuntimeError("Mock judge: out of quota.")


def evaluated(model, chosen, epochs=1, judge=judge):
    task = Task(
        name="geography",
        dataset=[
            Sample(case.question, target=case.reference, id=n, metadata={"topic": case.topic})
            for n, case in enumerate(chosen, 1)
        ],
        scorer=[
            model_graded_qa(model=get_model("mockllm/judge", custom_outputs=judge)),
            includes(),
        ],
        epochs=epochs,
    )
    model = get_model(f"mockllm/{model}", custom_outputs=app)
    [log] = eval(task, model=model, fail_on_error=False, display="none", log_dir="logs")
    return read_eval_log(log.location)


def save(log, path):
    """Paths are scrubbed from the log before Inspect writes it."""
    write_eval_log(log, "whole.json")
    text = Path("whole.json").read_text("utf-8")
    cases.save(Path("clean.json"), re.sub(r'("traceback_ansi": )"(\\.|[^"\\])*"', r'\1""', text))
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    write_eval_log(read_eval_log("clean.json"), str(path))


def counts(log):
    found = {}
    for sample in log.samples:
        for name, score in sample.scores.items():
            found.setdefault(name, Counter())[str(score.value)] += 1
    return found


log = evaluated("app", cases.CASES)
before_the_edit = counts(log)
edit = ScoreEdit(
    value="I", explanation=cases.OVERRULING, provenance=ProvenanceData(author="reviewer")
)
edit_score(log, cases.CASES.index(cases.OVERRIDDEN) + 1, "model_graded_qa", edit)
if int(version("inspect-ai").split(".")[2]) < 206:
    save(log, path := cases.FIXTURES / "inspect-old.eval")
    assert {each.compress_type for each in zipfile.ZipFile(path).infolist()} == {8}
    cases.save_counts(path, before_the_edit)
else:
    save(log, path := cases.SAMPLES / "inspect.eval")
    cases.save_counts(path, before_the_edit)
    log = evaluated("other-app", cases.CASES[4:7], epochs=2)
    save(log, path := cases.FIXTURES / "inspect-epochs.json")
    cases.save_counts(path, counts(log))
    log = evaluated("app", cases.CASES[:1], judge=unreachable)
    save(log, cases.FIXTURES / "inspect-judge-raised.eval")
