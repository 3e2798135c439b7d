"""An audit without a database must give the report of one that is stored as a study."""

import random
import re
from dataclasses import fields

import pytest

from blindcal.files.frames import table_in_memory
from blindcal.files.store import FileStore
from blindcal.formats.sheet import Layout, Sheet
from blindcal.library.observer import Observer
from blindcal.library.sheets import audited
from blindcal.runs.audit import start_audit
from blindcal.runs.creation.audit_inputs import read_audit, written_study
from blindcal.runs.headless import conclude
from blindcal.runs.results.audit_evidence import evidence_of
from blindcal.runs.results.evidence import gather

OWN_TO_EACH = re.compile(r"blindcal-canary-[\w-]+|\d{4}-\d\d-\d\d[T ][\d:]+")
LAYOUTS = {
    "plain": Layout(["ann"], ["judge"]),
    "everything": Layout(
        ["ann", "bo", "cy"],
        ["judge", "patchy"],
        id="id",
        text="text",
        reasons=("why", "why"),
        system="system",
        group="input",
        slices=("topic",),
        mapping=(("ERROR", ""),),
        requirements=(("min_kappa", "0.3"),),
        language="zh",
    ),
    "scores": Layout(["bo", "ann"], ["score", "judge"], text="text", positive="pass"),
    "length": Layout(["ann"], ["judge"], length="length", scores=("score",)),
    "scale": Layout(["stars", "more_stars"], ["judged_stars"], text="text", kind="likert"),
}


def rows():
    rng = random.Random(0)

    def noisy(truth, *others):
        return truth if rng.random() < 0.7 else rng.choice(["pass", "fail", *others])

    for n in range(90):
        truth, stars = rng.choice(["pass", "fail"]), rng.randint(1, 5)
        yield {
            "id": f"item-{rng.random()}",
            "text": f"**Answer** {n % 80}. " + "More. " * (n % 80 % 7),
            "input": n // 2,
            "system": "ab"[n % 2],
            "topic": ["sums", "maps", ""][n % 3],
            "length": rng.randint(5, 50),
            "ann": noisy(truth) if n < 70 else "",
            "bo": noisy(truth, "") if n > 10 else "",
            "cy": noisy(truth) if n % 4 == 0 else "",
            "judge": noisy(truth),
            "patchy": noisy(truth, "", "ERROR"),
            "why": f"Reason {n}.",
            "score": round(rng.random() + (truth == "pass") / 2, 3),
            "stars": stars if n % 5 else "",
            "more_stars": max(stars - n % 2, 1) if n % 3 else "",
            "judged_stars": min(stars + rng.randint(0, 1), 5),
        }


def files_in(folder):
    return {
        path.name: OWN_TO_EACH.sub("", path.read_text(encoding="utf-8")).splitlines()
        for path in folder.iterdir()
    }


@pytest.mark.parametrize("case", LAYOUTS)
def test_it_writes_the_files_of_a_stored_audit(services, tmp_path, case):
    sheet = Sheet(table_in_memory(list(rows())), LAYOUTS[case])
    stored = conclude(services, start_audit(services, sheet, "Ann"), "Ann")
    with audited(sheet, Observer(), None, tmp_path) as written:
        assert len(files := files_in(written.folder)) == 3
        assert files == files_in(stored.folder)


@pytest.mark.parametrize("case", ["plain", "scores", "scale"])
def test_it_has_the_evidence_that_no_report_shows_yet(services, tmp_path, case):
    def plain(facts, *skipped):
        return {e.name: getattr(facts, e.name) for e in fields(facts) if e.name not in skipped}

    def described(evidence):
        whole = plain(evidence, "settings", "started_at", "built_at", "canary", "holdout")
        whole["adjudications"] = any(evidence.adjudications.values())
        whole["exposures"] = []  # its own output files, once they are written
        return whole | {name: list(map(plain, whole[name])) for name in ("items", "judges")}

    sheet, files = Sheet(table_in_memory(list(rows())), LAYOUTS[case]), FileStore(tmp_path / "own")
    run = conclude(services, start_audit(services, sheet, "Ann"), "Ann").run
    with services.database.read() as session:
        stored = gather(session, session.merge(run), interim=False)
    direct = evidence_of(read_audit(written_study(sheet, files), files.folder))
    assert described(direct) == described(stored)
