import io
import json
import re

import pytest
from sqlalchemy import select

from blindcal.config.loading import load_config, parse_settings, read_yaml
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Run
from blindcal.web.wizard.models import Draft

WIZARD = "/judge_calibration/admin"
ITEMS = "id,text,prior_llm_label\n" + "".join(f"i{n},Order {n},MARKER\n" for n in range(12))
LABELS = {"annotation_schemes-0-labels": "positive, negative"}


def upload(text, name):
    return io.BytesIO(text.encode()), name


def calls(page):
    return int(re.search(r'<dt>Calls</dt>\s*<dd class="value">(\d+)', page.text)[1])


def rows(database, model):
    with database.read() as session:
        return session.scalars(select(model).order_by(model.id)).all()


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def send(admin, llm):
    """Posts to a step of a draft that has a file, labels and a judge."""
    first = admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    draft = first.location.removesuffix("/data")

    def post(step, fields=None, **more):
        return admin.post(f"{draft}/{step}", data=(fields or {}) | more, follow_redirects=True)

    post("questions", LABELS)
    post("judges", {"models-0-model": "scripted", "models-0-base_url": llm.base_url()})
    return post


def test_a_double_click_on_start_makes_one_run(send, database):
    assert calls(send("review")) == 60
    landed = [send("review", do="start").request.path for _ in range(2)]
    [run] = rows(database, Run)
    assert landed == [f"/studies/{run.study_id}"] * 2
    assert run.phase == "GENERATING"


def test_start_refuses_a_draft_that_changed_after_its_review(send, database):
    assert "had changed" in send("review", do="start", version="older").text
    assert not rows(database, Run)


def test_the_review_offers_to_judge_only_the_sample(send):
    send("sample", {"sampling-sample_size": "4"})
    assert "<strong>20 calls" in send("review").text
    assert calls(send("review", do="sample-only")) == 20


def test_the_review_offers_the_majority_where_a_first_label_can_be_outvoted(send):
    assert "Use the majority label" not in send("review").text
    send("sample", {"human-num_raters": "3"})
    assert "The first label, unless" in send("review").text
    assert "The majority label, unless" in send("review", do="majority").text


def test_the_review_lists_only_the_requirements_that_will_be_tested(send):
    page = send("review").text
    assert "Kappa at least 0.60" in page and "A verdict on at least 95% of the items" in page
    assert "F1 at least" not in page


def test_hidden_columns_verdicts_and_labels_are_never_previewed(send):
    verdicts = "item_id,judge,scheme,sample,label,raw\ni0,old,label,0,positive,MARKER\n"
    labels = "item_id,rater,scheme,label\ni0,MARKER,label,positive\n"
    assert "v.csv" in send("judges", recorded=upload(verdicts, "v.csv")).text
    assert "l.csv" in send("sample", {"human-labels": upload(labels, "l.csv")}).text
    pages = [send(step).text for step in ("data", "questions", "judges", "sample", "review")]
    assert "Order 0" in pages[0] and "prior_llm_label" in pages[0]
    assert "Ready to start" in pages[-1]
    assert not any("MARKER" in page for page in pages)


def test_a_mistake_is_explained_and_what_was_typed_is_kept(send):
    page = send("judges", {"models-0-temperature": "warm"}, do="next sample")
    assert page.request.path.endswith("/judges")
    assert 'value="warm"' in page.text and "Give a number" in page.text
    assert "judges?check=1#models-0-temperature" in send("review").text


def test_temperature_zero_with_several_votes_is_warned_of(send):
    assert "has temperature 0" in send("judges", {"models-0-temperature": "0"}).text


def test_a_key_is_sealed_and_serves_only_its_own_address(send, database, llm):
    page = send("judges", {"models-0-api_key": "sk-hush"}, do="test 0").text
    assert "Connected." in page
    assert llm.requests[0].headers["Authorization"] == "Bearer sk-hush"
    assert "Order" not in llm.requests[0].prompt
    assert "sk-hush" not in page + json.dumps(rows(database, Draft)[0].settings)
    assert "sealed:" not in page
    moved = send("judges", {"models-0-base_url": f"{llm.url}/other"}, do="test 0")
    assert "The saved key is for" in moved.text


def test_uploaded_yaml_reaches_no_server_file_or_variable(
    admin, write_config, database, llm, monkeypatch, tmp_path
):
    monkeypatch.setenv("SOME_KEY", "sk-hush")
    config = write_config(
        data_files=[str(tmp_path / "study" / "items.jsonl")],
        models=[llm.judge(api_key="${SOME_KEY}")],
        output={"dir": str(tmp_path)},
    )
    data = {"config": upload(config.read_text(), "config.yaml")}
    page = admin.post(f"{WIZARD}/from-yaml", data=data, follow_redirects=True)
    assert "Upload items.jsonl" in page.text
    [draft] = rows(database, Draft)
    calibration = draft.settings["judge_calibration"]
    assert draft.settings["data_files"] == [] and "output" not in calibration
    assert calibration["models"][0]["api_key"] is None


def test_a_draft_from_a_run_keeps_what_the_forms_do_not_show(
    admin, services, write_config, llm, tmp_path
):
    config = write_config(models=[llm.judge()], calibration={"n_bins": 7})
    inputs = read_inputs(load_config(config), config.parent)
    run_id = create_run(services, inputs, "admin", tmp_path / "out")
    draft = admin.post(f"{WIZARD}/from-run/{run_id}").location.removesuffix("/data")
    admin.post(f"{draft}/judges", data={"models-0-model": "newer"})
    downloaded = parse_settings(read_yaml(admin.get(f"{draft}/config.yaml").data, "config.yaml"))
    admin.post(f"{draft}/review", data={"do": "start"})
    first, second = rows(services.database, Run)
    assert second.output_dir == first.output_dir
    for settings in (downloaded, second.settings):
        assert settings.judge_calibration.calibration.n_bins == 7
        assert settings.judge_calibration.models[0].name == "newer"


@pytest.mark.parametrize("kind", ["likert", "multiselect", "span", "select"])
def test_any_type_of_question_can_be_started(send, database, kind):
    send("questions", {"annotation_schemes-0-annotation_type": kind})
    send("review", do="start")
    assert rows(database, Run)[0].settings.schemes[0].annotation_type == kind


def test_a_pairwise_question_asks_for_its_answers_and_doubles_the_calls(send):
    page = send("questions", {"annotation_schemes-0-annotation_type": "pairwise"}, do="next judges")
    assert "Tick the two columns that hold the answers" in page.text
    send("questions", {"item_properties-response_keys": ["id", "prior_llm_label"]})
    assert calls(send("review")) == 120

    send("questions", {"annotation_schemes-0-annotation_type": "likert"})
    assert calls(send("review")) == 60


def test_questions_and_judges_can_be_added_and_removed(send):
    send("questions", do="add")
    send("questions", {"annotation_schemes-1-name": "b", "annotation_schemes-1-labels": "x, y"})
    assert calls(send("review")) == 120
    send("judges", do="remove 0")
    assert "No calls" in send("review").text


def test_the_prompt_preview_hides_a_references_value(send):
    page = send("judges", {"models-0-reference_keys": "prior_llm_label"})
    assert "&lt;prior_llm_label&gt;" in page.text
    assert "MARKER" not in page.text


def test_the_released_address_of_the_sample_leads_to_its_controls(send, admin):
    assert admin.get(f"{WIZARD}/drafts/1/sample").location.endswith("/review")
    assert 'value="7"' in send("sample", {"sampling-sample_size": "7"}).text


def test_start_takes_what_was_typed_just_before_it(send, database):
    send("review", {"sampling-sample_size": "4"}, do="start")
    assert rows(database, Run)[0].settings.judge_calibration.design.sample_size == 4
