"""A study keeps its images for as long as it lives, and no longer."""

import csv
import json
import shutil
from contextlib import closing
from dataclasses import replace

import pytest
import yaml
from sqlalchemy import select

import blindcal
from blindcal.config.loading import load_config, parse_settings
from blindcal.db import bulk
from blindcal.errors import InputError
from blindcal.exports.config_file import portable_yaml
from blindcal.exports.tables import Exporter
from blindcal.maintenance.backups import back_up, restore_from
from blindcal.maintenance.deletion import delete_study
from blindcal.runs.creation.inputs import read_inputs, read_inputs_with
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.creation.unfinished import remove_abandoned
from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services
from blindcal.studies.models import StoredImage, new_origin
from tests.support.pictures import data_address, hash_of, picture, put_files, zipped
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.studies import SCHEME

FILES = {f"pets/{n}.png": picture(n) for n in range(12)}
ITEMS = [{"id": f"i{n}", "text": name} for n, name in enumerate(FILES)]


@pytest.fixture
def folder(tmp_path):
    put_files(tmp_path / "study", FILES)
    return tmp_path / "study"


def stored(services, study_id=1):
    with services.database.read() as session:
        return set(session.scalars(select(StoredImage.data).filter_by(study_id=study_id)))


def test_an_edited_image_is_a_changed_item_in_a_new_run(make_run, folder, services):
    first = make_run(items=ITEMS)
    assert make_run(items=ITEMS).id == first.id
    put_files(folder, {"pets/3.png": picture(99)})
    second = make_run(items=ITEMS)

    assert [key for key in first.item_ids if first.item_ids[key] != second.item_ids[key]] == ["i3"]
    assert stored(services) == {*FILES.values(), picture(99)}


@pytest.mark.parametrize("zips", [[], ["all.zip"]])
def test_later_runs_need_no_original_and_no_second_copy(make_run, folder, services, zips):
    put_files(folder, {"all.zip": zipped(FILES)})
    run = make_run(items=ITEMS, image_files=zips)
    shutil.rmtree(folder)
    settings = run.row.settings
    larger = settings.to_json()
    larger["judge_calibration"]["sampling"] = {"sample_size": 5}

    def again(settings, into):
        inputs = read_kept_inputs(services, settings, 1)
        return RunHandle(services, create_run(services, inputs, "tester", into=into))

    assert again(settings, 1).id == run.id
    assert again(parse_settings(larger), 1).item_ids == run.item_ids
    assert stored(services, again(settings, new_origin()).row.study_id) == set(FILES.values())
    assert {path.suffix for path in services.files.folder.glob("*/*")} == {".jsonl", ".stored"}
    assert yaml.safe_load(portable_yaml(settings)).get("image_files", []) == zips

    delete_study(services, 1, [])
    assert (stored(services), stored(services, 2)) == (set(), set(FILES.values()))
    delete_study(services, 2, [])
    assert (stored(services, 2), list(services.files.folder.glob("*/*"))) == (set(), [])


def test_a_study_that_holds_data_addresses_as_text_keeps_its_items(write_config, services):
    path = write_config(items=[{"text": data_address(picture())}, {"text": "Hello"}])
    as_released = read_inputs_with(load_config(path), path.parent, None)
    run = RunHandle(services, create_run(services, as_released, "tester"))

    assert read_kept_inputs(services, run.row.settings, 1).items == as_released.items
    assert create_run(services, read_inputs(load_config(path), path.parent), "tester") == run.id
    assert stored(services) == set()


@pytest.mark.parametrize("has_earlier_run", [False, True])
def test_a_killed_import_leaves_no_image(make_run, folder, services, monkeypatch, has_earlier_run):
    if has_earlier_run:
        make_run(items=ITEMS[:2])
    before, insert = stored(services), bulk.Bulk.insert

    def insert_and_die(self, model, rows):
        insert(self, model, rows)
        raise KeyboardInterrupt  # nothing cleans up after this, as after a kill

    monkeypatch.setattr(bulk.Bulk, "insert", insert_and_die)
    with pytest.raises(KeyboardInterrupt):
        make_run(items=ITEMS)
    assert stored(services) == set(FILES.values())
    remove_abandoned(services.database)
    assert stored(services) == before


def test_an_image_that_changes_during_the_import_is_not_stored(write_config, folder, services):
    inputs = read_inputs(load_config(write_config(items=ITEMS)), folder)
    put_files(folder, {"pets/3.png": picture(99)})
    with pytest.raises(InputError, match=r"pets/3.png” changed"):
        create_run(services, inputs, "tester")
    assert stored(services) == set()


def test_a_backup_holds_the_images(make_run, folder, tmp_path, services, environment):
    run = make_run(items=ITEMS)
    if not services.database.is_sqlite:
        with pytest.raises(InputError, match="pg_dump"):
            back_up(environment, tmp_path / "backup.zip")
        return
    back_up(environment, tmp_path / "backup.zip")
    (new := tmp_path / "new").mkdir()
    elsewhere = replace(environment, data_dir=new, database_url=f"sqlite:///{new}/db")
    restore_from(elsewhere, tmp_path / "backup.zip")
    restored = Services.open(elsewhere)
    with closing(restored.database):
        inputs = read_kept_inputs(restored, run.row.settings, 1)
        assert {inputs.read_image(hash_of(data)) for data in FILES.values()} == set(FILES.values())


def test_exports_name_the_users_files(make_run, folder, services):
    run = make_run(
        items=[item | {"photo": data_address(picture(50))} for item in ITEMS],
        item_properties={"context_keys": ["photo"]},
        verdicts=verdict_rows(label=lambda _: "positive"),
        labels=label_rows(),
    )
    make_report(services, run.id, "tester", close=True)
    for kind in ("delivered", "disagreements"):
        with services.database.read() as session:
            lines = list(Exporter(session, session.merge(run.row)).written(kind, "csv"))
        (row,) = (each for each in csv.DictReader(lines) if each["\ufeffitem_id"] == "i3")
        assert row["text"] == "pets/3.png"
        assert json.loads(row["images"]) == ["pets/3.png", "data address in items.jsonl, line 4"]


def test_a_program_gives_paths_from_its_working_folder_or_bytes(folder, services, monkeypatch):
    monkeypatch.chdir(folder)
    items = [*ITEMS[:11], {"id": "i11", "text": picture(99)}]
    calibration = {"recorded": verdict_rows(), "human": {"labels": label_rows()}}
    study = {"annotation_task_name": "Pets", "annotation_schemes": [SCHEME], "data_files": items}
    blindcal.run(study | {"judge_calibration": calibration})
    assert stored(services) == {picture(n) for n in [*range(11), 99]}


@pytest.mark.parametrize("is_whole", [True, False])
def test_an_audit_shows_the_images_beside_its_table_or_says_why_not(folder, tmp_path, is_whole):
    rows = [f"{name},{truth(n)},{truth(n // 2)}" for n, name in enumerate(FILES)]
    put_files(folder, {"table.csv": "\n".join(["text,human,judge", *rows]).encode()})
    if not is_whole:
        put_files(folder, {"pets/0.png": b"<svg/>"})
    blindcal.audit(folder / "table.csv", human="human", judge="judge", out=tmp_path / "out")
    report = (tmp_path / "out/report.json").read_text()
    assert (hash_of(picture(1)) in report) == is_whole
    assert ("shown as text" in report) != is_whole
