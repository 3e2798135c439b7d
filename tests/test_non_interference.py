"""Whatever the judges said, people get the same bytes."""

import re
from contextlib import closing
from dataclasses import replace

import pytest

from blindcal.accounts.invitations import invite
from blindcal.accounts.people import find_user, set_studies
from blindcal.config.loading import load_config
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services
from blindcal.web.factory import create_app
from tests.runs.team import Person
from tests.support.crawl import crawl
from tests.support.runs import RunHandle, truth, verdict_rows
from tests.support.web import PASSWORD, Client

pytestmark = pytest.mark.slow

TOKENS_AND_TIMES = re.compile(
    r'[\w-]{20,}\.[\w-]{6}\.[\w-]{27}|"(now|answered_at)": ?\d+|data-study="[^"]+"|Set-Cookie: .*'
)


def everything_sent(services, config):
    """Every response to two annotators who label, skip, go back and adjudicate."""
    run = RunHandle(
        services, create_run(services, read_inputs(load_config(config), config.parent), "t")
    )
    lifecycle.start(services, run.id, "tester")
    app, sent, people = create_app(services), [], []
    app.test_client_class = Client

    @app.after_request
    def overhear(response):
        sent.append(f"{response.status}\n{response.headers}{response.get_data(as_text=True)}")
        return response

    for name in ("first", "second"):
        with services.database.write() as session:
            token = invite(session, name, "annotator", [])
            set_studies(session, find_user(session, name), [1], [1])
        people.append(Person(app.test_client(), run))
        people[-1].client.post(f"/join/{token}", data={"password": PASSWORD})
    first, second = people
    first.answer(min(run.sample), None, skipped=True)
    first.label(truth)
    second.label(lambda number: "positive", limit=6)
    make_report(services, run.id, "tester")
    for person in people:
        person.client.post(
            person.first_dispute(), data={"value": '"negative"'}, follow_redirects=True
        )
        crawl(person.client)
    second.label(truth)
    return [TOKENS_AND_TIMES.sub("", response) for response in sent], run.verdicts()


def test_opposite_verdicts_give_annotators_identical_responses(environment, write_config, tmp_path):
    worlds = []
    for flip in (0, 1):
        verdicts = verdict_rows(
            30, label=lambda n, flip=flip: truth(n + flip), raw=f"Because {flip}"
        )
        config = write_config(30, verdicts, sampling={"sample_size": 12}, human={"num_raters": 2})
        own = replace(environment, database_url=f"sqlite:///{tmp_path}/world-{flip}.sqlite")
        services = Services.open(own)
        with closing(services.database):
            worlds.append(everything_sent(services, config))

    (sent, verdicts), (other_sent, other_verdicts) = worlds
    assert all(verdicts[key].label != other_verdicts[key].label for key in verdicts)
    assert "What people said" in "".join(sent)
    assert sent == other_sent
