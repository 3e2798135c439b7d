from dataclasses import dataclass
from itertools import count

import pytest

from blindcal.db.database import Database
from blindcal.items.content import Content
from blindcal.labelling.labels import current_labels
from blindcal.labelling.models import Scope
from blindcal.labelling.progress import progress
from blindcal.labelling.queue import open_queue, queue_for
from blindcal.sampling.models import Sample
from blindcal.schemes import parse_scheme
from blindcal.studies.models import Item, SchemeVersion, Study

TONE = {"annotation_type": "radio", "name": "tone", "labels": ["pos", "neg"]}
RUN_ID = 7
clock = count(1_000)


@dataclass
class OpenStudy:
    database: Database
    id: int
    items: list[int]
    schemes: list[int]
    raters: int
    sample_id: int
    import_id: int | None = None

    @property
    def url(self):
        return f"/annotate/{self.id}"

    @property
    def scope(self):
        return Scope(self.schemes, self.import_id)

    def queue(self, session):
        return queue_for(session, self.id, self.sample_id, self.scope, RUN_ID)

    def open(self):
        with self.database.write() as session:
            open_queue(session, self.queue(session), dict.fromkeys(self.items, self.raters), seed=1)

    def close(self):
        with self.database.write() as session:
            self.queue(session).is_open = False

    def labels(self):
        with self.database.read() as session:
            return current_labels(session, self.scope)

    def progress(self):
        with self.database.read() as session:
            return progress(session, dict.fromkeys(self.items, self.raters), self.scope)

    def answer(self, item, value="pos", **more):
        return {
            "item": item,
            "values": {self.schemes[0]: value},
            "answered_at": next(clock),
            **more,
        }

    def send(self, client, *answers):
        response = client.post(f"{self.url}/answers", json={"answers": answers})
        assert response.status_code == 200, response.text
        return response.json

    def label_all(self, client):
        order = []
        state = self.send(client)
        while state["held"]:
            order.append(state["held"][0])
            state = self.send(client, self.answer(order[-1]))
        return order


@pytest.fixture
def open_study(database):
    def create(
        texts=6,
        raters=1,
        schemes=(TONE,),
        name="Reviews",
        description="",
        context=None,
        responses=(),
    ):
        texts = [f"Text {n}" for n in range(texts)] if isinstance(texts, int) else texts
        with database.write() as session:
            study = Study(name=name, description=description)
            session.add(study)
            session.flush()
            items = [
                Item(
                    study_id=study.id,
                    identity=text,
                    content=Content(text, context or {}, responses).to_json(),
                )
                for text in texts
            ]
            versions = [
                SchemeVersion(study_id=study.id, wording=parse_scheme(s).wording, definition=s)
                for s in schemes
            ]
            sample = Sample(
                study_id=study.id, family="", size=len(texts), strategy="all", strata={}
            )
            session.add_all([*items, *versions, sample])
        opened = OpenStudy(
            database, study.id, [i.id for i in items], [v.id for v in versions], raters, sample.id
        )
        opened.open()
        return opened

    return create


@pytest.fixture
def start(live_server, sign_in_page):
    def start(study, role="annotator", page=None):
        page = sign_in_page(role, page=page)
        page.goto(live_server.url + study.url)
        page.wait_for_selector("#desk[data-ready]")
        return page

    return start
