"""From a tool's outputs and grades to a study, with a made-up tool."""

from collections import Counter

import pytest
import yaml

from blindcal.formats.results import reading
from blindcal.formats.results.base import Grade, GradedOutput, Tool
from blindcal.formats.results.showing import shown
from blindcal.items.parts import parts_of
from blindcal.library.configs import load_inputs
from blindcal.library.observer import Observer
from tests.support.pictures import data_address, picture
from tests.support.studies import read_jsonl

SVG = "data:image/svg+xml;base64,PHN2Zy8+"


class MadeUp(Tool):
    name, suffixes = "MadeUp", (".made",)
    label_sets = (("correct", "incorrect", "partial", "no answer"),)

    def __init__(self):
        self.outputs = []

    def recognises(self, path):
        return True

    def read(self, paths, left_out):
        return iter(self.outputs)


@pytest.fixture
def init(invoke, tmp_path, monkeypatch):
    """`init(grades of each output, *options)`: the command's result, with `.config`."""
    tool = MadeUp()
    monkeypatch.setattr(reading, "known_tools", lambda: [tool])
    (tmp_path / "run.made").touch()

    def run(outputs, *options):
        tool.outputs = [
            each
            if isinstance(each, GradedOutput)
            else GradedOutput(f"o{n}", {"output": f"Text {n}"}, each)
            for n, each in enumerate(outputs)
        ]
        result = invoke("init", "study", "--from", "run.made", *options)
        if (config := tmp_path / "study/config.yaml").exists():
            result.config = yaml.safe_load(config.read_text())
            result.inputs = load_inputs(config, Observer())
        return result

    return run


def judged(metric="tone", by="m", **said):
    return Grade(metric, "judge", by, **said)


def votes_of(result, metric="tone"):
    [judge] = result.inputs.judges
    own = [reply.vote for slot, reply in judge.replies.items() if slot.scheme == metric]
    return [vote.get("label", vote.get("score")) for vote in own]


@pytest.mark.parametrize(
    ("grades", "labels", "scoring", "votes"),
    [
        ([{"label": "pass"}, {"label": "PASS"}], ["pass", "fail"], None, ["pass", "pass"]),
        (
            [{"label": "partial"}, {"label": "correct"}],
            ["correct", "incorrect", "partial"],
            None,
            ["partial", "correct"],
        ),
        ([{"label": "Rude"}, {"label": "rude"}], ["Rude", "not Rude"], None, ["Rude", "Rude"]),
        ([{"score": 0.9999999999}, {"score": 0}], ["yes", "no"], None, ["yes", "no"]),
        ([{"score": 2}, {"score": 4.0}], list("12345"), None, ["2", "4"]),
        ([{"score": 0}, {"score": 7}], [str(n) for n in range(11)], None, ["0", "7"]),
        ([{"score": 0.3}, {"score": 1}], ["yes", "no"], ("yes", "auto"), [0.3, 1]),
        ([{"score": 30}, {"score": 85}], ["yes", "no"], ("yes", "auto"), [30, 85]),
        (
            [{"label": v, "score": s, "threshold": 0.7} for v, s in [("pass", 0.7), ("fail", 0.6)]],
            ["pass", "fail"],
            ("pass", 0.7),
            [0.7, 0.6],
        ),
        (  # a high score is bad, so the tool's own verdict stands
            [{"label": v, "score": s, "threshold": 0.5} for v, s in [("pass", 0.1), ("fail", 0.9)]],
            ["pass", "fail"],
            None,
            ["pass", "fail"],
        ),
    ],
)
def test_a_metric_becomes_a_question_and_a_failure_no_verdict(grades, labels, scoring, votes, init):
    failures = [{}, {"score": float("nan")}]
    result = init([[judged(**each)] for each in grades + failures])
    settings = result.inputs.settings
    assert settings.schemes[0].label_names == labels
    found = settings.judge_calibration.scores.get("m")
    assert (found and (found.positive, found.threshold)) == scoring
    assert votes_of(result) == [*votes, None, None]
    assert "2 verdicts from m. 2 failed calls, which are no verdicts." in result.stdout


def test_each_metric_keeps_its_own_kind_and_threshold(init, invoke, tmp_path):
    def grades(n):
        cut = {"label": "pass" if n >= 6 else "fail", "score": n / 10, "threshold": 0.6}
        return [judged("cut", "a", **cut), judged("free", "b", score=n / 10), judged(label="pass")]

    result = init([grades(n) for n in range(10)])
    assert "The report calls them all “MadeUp judges”" in result.stdout
    rows = ["item_id,rater,scheme,label"]
    for n in range(10):
        rows += [f"o{n},r,cut,{'pass' if n >= 3 else 'fail'}", f"o{n},r,tone,pass"]
        rows += [f"o{n},r,free,{'yes' if n >= 5 else 'no'}"]
    (tmp_path / "study/blind.csv").write_text("\n".join(rows))
    result.config["judge_calibration"]["human"] = {"labels": ["blind.csv"]}
    (tmp_path / "study/config.yaml").write_text(yaml.safe_dump(result.config))
    assert invoke("run", "study/config.yaml", "--out", "out").exit_code == 0
    report = yaml.safe_load((tmp_path / "out/report.json").read_text())
    found = {name: each["judges"]["MadeUp judges"] for name, each in report["schemes"].items()}
    assert (found["cut"]["score"]["threshold"], found["cut"]["accuracy"]["value"]) == (0.6, 0.7)
    assert (found["free"]["score"]["source"], found["free"]["score"]["auroc"]["value"]) == (
        "fitted",
        1,
    )
    assert (found["tone"].get("score"), found["tone"]["accuracy"]["value"]) == (None, 1)


def test_an_override_keeps_both_and_is_not_blind(init):
    by_ann = [Grade("tone", "person", "ann", label=each) for each in ("pass", "fail")]
    result = init([[judged(label="pass"), *by_ann], [judged(label="fail")]])
    assert votes_of(result) == ["pass", "fail"]
    assert [label[:5] for label in result.inputs.labels] == [
        ("o0", "ann", "tone", "fail", "unblinded")
    ]
    assert (result.inputs.labelled_keys, result.inputs.sample_size) == (set(), 2)
    assert "marked as not blind" in result.stdout


def test_what_is_left_out_is_said_and_can_be_kept(init):
    outputs = [
        [judged(label="pass"), Grade("match", "code", label="fail"), judged("broken")],
        [Grade("match", "code", label="pass"), Grade("api", "unknown", score=0.5)],
    ]
    said = init(outputs).stdout
    assert "1 output has no grade on the metrics that are kept" in said
    assert "match: 2 verdicts from code, not from a judge." in said and "--metric match" in said
    assert "broken: 1 failed call, which is no verdict. It cannot be a question" in said
    assert "--api-scores judge" in said


@pytest.mark.parametrize(
    ("options", "questions"),
    [(["--metric", "match"], ["match"]), (["--api-scores", "judge"], ["tone", "api"])],
)
def test_the_user_picks_the_metrics(options, questions, init):
    grades = [
        judged(label="pass"),
        Grade("match", "code", label="no"),
        Grade("api", "unknown", score=1),
    ]
    assert [each.name for each in init([grades], *options).inputs.settings.schemes] == questions


def test_a_refusal_writes_nothing(init, tmp_path):
    result = init([[judged(label="pass")]], "--metric", "tones")
    assert (result.exit_code, "The metrics are: tone." in result.stderr) == (2, True)
    assert "twice" in init([GradedOutput("same", {"output": "x"})] * 2).stderr
    assert not (tmp_path / "study").exists()


def test_people_see_the_rubric_and_never_a_grade_or_the_system(init, tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "HIDDEN")
    shown = {
        "input": [{"role": "assistant", "tool_calls": []}],
        "context": ["a", "b"],
        "output": "x",
    }
    outputs = [
        GradedOutput(
            f"o{n}",
            shown,
            [
                judged("own", label="pass", reason="HIDDEN", question=f"Rubric {n}"),
                judged("${A_SECRET}", label="pass", question="Mind ${A_SECRET}"),
            ],
            system=f"HIDDEN-{n}",
            group="first",
            metadata={"topic": "HIDDEN"},
        )
        for n in range(2)
    ]
    inputs = init(outputs).inputs
    properties, content = inputs.settings.item_properties, inputs.items[1].content
    assert "HIDDEN" not in f"{content} {inputs.settings.schemes}"
    assert (content.context["criteria"], content.context["context"]) == (
        "own: Rubric 1",
        '["a", "b"]',
    )
    assert inputs.settings.schemes[1].guidelines.startswith("Mind")
    assert (properties.system_keys, properties.group_key) == (["system"], "group")
    assert read_jsonl(tmp_path / "study/verdicts.jsonl")[0]["reason"] == "HIDDEN"


def test_repeated_grades_are_votes_and_two_graders_are_two_judges(init):
    grades = [judged(label="pass"), judged(label="fail"), judged(by="other", label="fail")]
    judges = init([grades]).inputs.judges
    assert {each.name: len(each.replies) for each in judges} == {"m": 2, "other": 1}


def test_without_grades_it_gives_items_and_a_question_to_change(init):
    result = init([[], []])
    assert (len(result.inputs.items), result.inputs.judges) == (2, [])
    assert "There is no verdict to measure" in result.stdout


def test_passages_tool_calls_thinking_and_images_are_kept_as_parts(init):
    said = [{"type": "image", "image": each} for each in (data_address(picture()), SVG, "a.png")]
    thinking = [
        {"type": "thinking", "thinking": "Hm.", "signature": "MARKER"},
        {"type": "reasoning", "reasoning": "MARKER", "redacted": True},
        {"type": "tool_use", "id": "c1", "name": "look", "input": {"at": 1}},
    ]
    chat = [
        {"role": "user", "content": said, "grade": "MARKER"},
        {"role": "assistant", "content": thinking},
        {"role": "user", "content": [{"type": "tool_result", "content": said[:1]}]},
        {"role": "assistant", "content": "A cat.", "reasoning_content": "So."},
    ]
    left_out, context = Counter(), ["One.", {"page_content": "Two.", "metadata": {"title": "T"}}]
    given = [
        shown(left_out, input=each, context=context, output=chat) for each in ("Hi.", chat[1:])
    ]

    result = init(
        [GradedOutput(f"o{n}", each, [judged(label="pass")]) for n, each in enumerate(given)]
    )

    assert result.config["item_properties"]["formats"] == {"context": "passages", "output": "chat"}
    content = result.inputs.items[0].content
    parts, (image,) = parts_of(content), content.images
    asked, called, returned, answered = parts.text.turns
    assert asked.text.split() == [image.reference, "[image]", "[image]"]
    assert (called.thinking, called.calls) == ("Hm.", [("look", '{"at": 1}', "c1")])
    assert (returned.results[0].text, answered.thinking) == (image.reference, "So.")
    assert [each[1:3] for each in parts.context["context"].passages] == [
        ("One.", ""),
        ("Two.", "T"),
    ]
    assert "MARKER" not in content.text and (left_out.total(), result.inputs.warnings) == (4, [])
