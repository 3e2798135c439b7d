import json

from tests.support.llm import Reply
from tests.support.runs import label_rows, right_answer, verdict_rows
from tests.support.studies import SCHEME, read_jsonl


def test_with_labels_it_completes_and_writes_three_files(blindcal, write_config, llm):
    llm.answer = right_answer
    config = write_config(models=[llm.judge(temperature=0)], k_samples=2, labels=label_rows())
    result = blindcal("run", config)

    assert result.returncode == 0, result.output
    assert "COMPLETED" in result.stdout
    assert "temperature 0" in result.stderr
    folder = config.parent / "judge_calibration_output"
    report = json.loads((folder / "report.json").read_text())
    assert report["schemes"]["sentiment"]["judges"]["scripted"]["accuracy"]["value"] == 1
    assert "scripted" in (folder / "report.html").read_text()
    assert read_jsonl(folder / "llm_labels.jsonl")[0] == {
        "model": "scripted",
        "instance_id": "i0",
        "schema_name": "sentiment",
        "annotation_type": "radio",
        "modal_label": "positive",
        "confidence": 1,
        "k": 2,
        "samples": ["positive", "positive"],
        "per_label_confidence": {"positive": 1, "negative": 0},
        "split": False,
    }

    again = blindcal("run", config, "--out", "elsewhere")
    assert "run 1: COMPLETED" in again.stdout
    assert json.loads((config.parent.parent / "elsewhere/report.json").read_text()) == report
    assert len(llm.requests) == 24


def test_with_several_questions_each_line_names_its_own(blindcal, write_config):
    wrong = [row | {"scheme": "tone"} for row in verdict_rows(label=lambda n: "positive")]
    config = write_config(
        annotation_schemes=[SCHEME, SCHEME | {"name": "tone", "description": "The tone?"}],
        verdicts=verdict_rows() + wrong,
        labels=label_rows() + [row | {"scheme": "tone"} for row in label_rows()],
    )
    lines = blindcal("run", config).stdout.splitlines()
    answers = [line for line in lines if "the requirements" in line or "Watch out" in line]
    assert "tone: recorded does not meet the requirements." in answers
    assert {line.partition(":")[0] for line in answers} == {"sentiment", "tone"}


def test_exporting_by_config_needs_no_api_key(blindcal, write_config, llm):
    llm.answer = right_answer
    assert blindcal("run", write_config(models=[llm.judge()], labels=label_rows())).returncode == 0
    config = write_config(models=[llm.judge(api_key="${NOT_SET_ANYWHERE}")])
    result = blindcal("export", config, "--what", "verdicts", "--yes")
    assert (result.returncode, result.stdout.strip()) == (0, "export/verdicts.csv"), result.output


def test_without_labels_it_reveals_nothing_and_says_how_to_label(blindcal, write_config):
    config = write_config(verdicts=verdict_rows())
    result = blindcal("run", config)
    assert result.returncode == 0
    assert "HUMAN_CALIBRATION" in result.stdout
    assert "blindcal serve" in result.stdout
    assert "positive" not in result.output
    assert not (config.parent / "judge_calibration_output").exists()


def test_owed_calls_exit_1_with_the_cause_and_without_the_key(blindcal, write_config, llm):
    llm.answer = lambda request: Reply("Wrong key sk-hunter2", status=401)
    result = blindcal("run", write_config(models=[llm.judge(api_key="sk-hunter2")]))
    assert result.returncode == 1
    assert "Check the API key" in result.stderr
    assert "hunter2" not in result.output
    assert "Traceback" not in result.output


def test_bad_input_exits_2_with_a_message(blindcal):
    result = blindcal("run", "missing.yaml")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_check_counts_the_calls_and_makes_none(blindcal, write_config, llm):
    result = blindcal("check", write_config(models=[llm.judge()], k_samples=3))
    assert "scripted: 36 calls" in result.stdout
    assert llm.requests == []


def test_check_warns_of_a_misspelt_placeholder_and_of_replies_that_fit_no_label(
    invoke, write_config, llm
):
    replies = [{"item_id": "i0", "judge": "old", "raw": "yes"}]
    result = invoke("check", write_config(models=[llm.judge()], prompt="{txt}", verdicts=replies))
    assert "{txt} in the prompt" in result.stderr
    assert "No reply of old" in result.stderr


def test_init_overwrites_nothing(blindcal, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert blindcal("init").returncode == 2
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_user_add_prints_a_working_link_last(blindcal, client):
    link = blindcal("user", "add", "second", "--role", "annotator").stdout.splitlines()[-1]
    assert client.get(link.removeprefix("http://127.0.0.1:8000")).status_code == 200
    assert blindcal("user", "add", "third", "--role", "admin", "--study", "None").returncode == 2


def test_it_can_go_on_without_a_call_that_cannot_succeed(invoke, write_config, llm):
    too_long = Reply("This model's maximum context length is 8 tokens.", status=400)
    llm.answer = lambda request: too_long if "Order 0 " in request.prompt else right_answer(request)
    config = write_config(models=[llm.judge()], k_samples=1, labels=label_rows())
    assert invoke("run", config).exit_code == 1
    assert invoke("run", config, "--without-missing").exit_code == 0
    report = (config.parent / "judge_calibration_output" / "report.html").read_text()
    assert "went on without 1 call to scripted" in report


def test_it_says_when_an_encoding_was_guessed(invoke, write_config):
    config = write_config(verdicts=verdict_rows(), data_files=["items.csv"])
    rows = "".join(f"i{number},这个回答很好\n" for number in range(12))
    (config.parent / "items.csv").write_text(f"id,text\n{rows}", "gbk")
    assert "items.csv: 12 rows, guessed to be Chinese" in invoke("run", config).stdout
