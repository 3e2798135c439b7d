"""Only a config on the server's disk, or the library, may name a function."""

import pytest
import yaml

from blindcal.config.loading import load_config
from blindcal.errors import InputError
from blindcal.judges.functions.sources import Source
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.models import Run
from blindcal.studies.models import Study
from blindcal.web.wizard.models import Draft
from tests.own_judges.conftest import FUNCTION
from tests.support.runs import RunHandle, verdict_rows
from tests.web.test_api import STUDY, script  # noqa: F401 (a fixture)
from tests.web.test_wizard import ITEMS, WIZARD, rows, upload

REFUSAL = "would run code on the server"


@pytest.fixture(params=["as documented", "with its source", "in capitals"])
def entry(request, tmp_path):
    """It names a real file, which leaves a mark if it is ever run."""
    file = tmp_path / "planted.py"
    file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef grade(item): return 'positive'")
    more = {
        "with its source": {"source": Source.of(str(file), tmp_path).model_dump()},
        "in capitals": {"endpoint_type": "Python"},
    }
    yield FUNCTION | {"function": f"{file}:grade"} | more.get(request.param, {})
    assert not (tmp_path / "ran").exists()


def test_the_api_makes_no_study_with_one(entry, script, database):  # noqa: F811
    answer = script().send("/api/v1/studies", **STUDY, judge_calibration={"models": [entry]})
    assert (answer.status_code, REFUSAL in answer.text) == (400, True)
    assert rows(database, Study) == []


@pytest.mark.parametrize("route", ["/api/v1/studies/1/runs", "/judge_calibration/run"])
def test_the_api_starts_no_run_with_one(route, entry, script, database, make_run):  # noqa: F811
    make_run(verdicts=verdict_rows())
    api, overrides = script(), {"models": [entry]}
    answer = api.send(route, **({"judge_calibration": overrides} if "v1" in route else overrides))
    assert (answer.status_code, REFUSAL in answer.text) == (400, True)
    assert len(rows(database, Run)) == 1


def test_an_uploaded_config_cannot_name_one(entry, sign_in, write_config, database):
    config = upload(write_config(models=[entry]).read_text(), "config.yaml")
    page = sign_in("admin").post(
        f"{WIZARD}/from-yaml", data={"config": config}, follow_redirects=True
    )
    assert REFUSAL in page.text
    assert rows(database, Draft) == []


def test_the_wizards_form_cannot_name_one(entry, sign_in, database):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    fields = {f"models-0-{key}": str(value) for key, value in entry.items()} | {"do": "test 0"}
    page = admin.post(f"{WIZARD}/drafts/1/judges", data=fields, follow_redirects=True)
    assert REFUSAL in page.text
    [draft] = rows(database, Draft)
    assert draft.settings["judge_calibration"]["models"] == [{"endpoint_type": "openai"}]


def test_settings_that_came_another_way_are_refused_too(write_function):
    config = write_function()
    with pytest.raises(InputError, match=REFUSAL):
        read_inputs(load_config(config), config.parent)


def test_a_draft_keeps_a_runs_function_as_its_file_is_now_and_cannot_name_another(
    write_function, start, worker, sign_in, services, entry
):
    config = write_function()
    start(config).wait()
    config.with_name("graders.py").write_text("def grade(item): return 'negative'")
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/from-run/1")
    fields = {"models-0-function": entry["function"], "models-0-source": "", "do": "add"}
    page = admin.post(f"{WIZARD}/drafts/1/judges", data=fields, follow_redirects=True)
    assert page.text.count("<code>graders.py:grade</code>") == 1
    admin.post(f"{WIZARD}/drafts/1/judges", data={"do": "remove 1"})
    downloaded = yaml.safe_load(admin.get(f"{WIZARD}/drafts/1/config.yaml").text)
    assert downloaded["judge_calibration"]["models"] == [FUNCTION | {"name": "grade"}]
    admin.post(f"{WIZARD}/drafts/1/review", data={"do": "start"})
    verdicts = RunHandle(services, 2).wait().verdicts()
    assert {each.label for each in verdicts.values()} == {"negative"}
