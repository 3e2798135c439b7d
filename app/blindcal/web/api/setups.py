"""Builds a study up from a script's requests, and makes runs of it."""

import io
from copy import deepcopy
from typing import IO, Any

from flask import abort
from sqlalchemy.orm import Session

from blindcal.config.loading import parse_settings
from blindcal.config.settings import Settings
from blindcal.db.base import ROW_LOCK
from blindcal.errors import InputError
from blindcal.files.archives import ImageZip
from blindcal.files.reading import read_table
from blindcal.files.store import FileStore
from blindcal.files.writing import Rows, as_jsonl
from blindcal.judges.kinds.function import refuse_functions
from blindcal.messages import message
from blindcal.overview.runs import find_run
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.setup import create_run, with_encrypted_keys
from blindcal.runs.services import Services
from blindcal.studies.lookup import studies_named
from blindcal.studies.models import Study, new_origin
from blindcal.studies.storage import store_study
from blindcal.web.api.models import Setup
from blindcal.web.kept_files import tidying_files
from blindcal.web.wizard.document import get, put
from blindcal.web.wizard.image_uploads import IMAGES
from blindcal.web.wizard.uploads import FileList


def create_study(services: Services, settings: Settings, *, same_name: bool) -> Study:
    """Without `same_name`, a script that is run twice is told so, and makes no second study."""
    refuse_functions(settings.judge_calibration.models)
    name = settings.annotation_task_name
    stored = with_encrypted_keys(settings, services.keyring).to_json()
    with services.database.write() as session:
        if not same_name and (known := studies_named(session, name)):
            abort(
                409,
                message(
                    "study_name_taken",
                    "Study {id} already has this name. Add to that study, choose another name, or "
                    "add ?same_name=true to make a separate study.",
                    id=known[0].id,
                ),
            )
        study = store_study(session, new_origin(), name, settings.task_description)
        session.add(Setup(study_id=study.id, settings=stored))
    return study


def add_rows(services: Services, study: Study, files: FileList, rows: Rows) -> None:
    """They are checked now, so that a bad batch is refused and spoils no later run."""
    with tidying_files(services) as tidy:
        _add_file(services, study, files, keep_rows(tidy.files, rows, str(files.at[-1])))


def keep_rows(store: FileStore, rows: Rows, name: str) -> str:
    content = "".join(as_jsonl([], rows)).encode(errors="replace")
    return store.keep(io.BytesIO(content), f"{name}.jsonl")


def add_images(services: Services, study: Study, sent: IO[bytes], *, replace: bool) -> None:
    with tidying_files(services) as tidy:
        kept = tidy.files.keep(sent, "images.zip")
        ImageZip(tidy.files.folder / kept)
        with services.database.write() as session:
            session.get_one(Study, study.id, with_for_update=ROW_LOCK)
            document = _document(session, study)
            earlier = IMAGES.paths(document)
            for path in earlier:
                tidy.files.claim(path)  # so that one which is replaced is removed
            put(document, IMAGES.at, [kept] if replace else [*dict.fromkeys([*earlier, kept])])
            session.merge(Setup(study_id=study.id, settings=document))


def _add_file(services: Services, study: Study, files: FileList, kept: str) -> None:
    read_table(services.files.folder / kept)

    def with_them(session: Session) -> dict[str, Any]:
        document = _document(session, study)
        put(document, files.at, [*dict.fromkeys([*get(document, files.at), kept])])
        return document

    with services.database.read() as session:
        document = with_them(session)
    _checked(services, document)
    with services.database.write() as session:
        session.get_one(Study, study.id, with_for_update=ROW_LOCK)
        session.merge(Setup(study_id=study.id, settings=with_them(session)))


def start_run(
    services: Services,
    study: Study,
    overrides: dict[str, Any],
    actor: str,
    formats: dict[str, Any] | None = None,
    language: str | None = None,
) -> int:
    with services.database.read() as session:
        document = _document(session, study)
    own_files = _parsed(document).file_names
    if formats is not None:
        put(document, ("item_properties", "formats"), formats)
    if language is not None:
        document["language"] = language
    settings = _parsed(_merged(document, {"judge_calibration": overrides}))
    if "models" in overrides:
        refuse_functions(settings.judge_calibration.models)
    if not set(settings.file_names) <= set(own_files):
        raise InputError(
            message("overrides_name_a_file", "A request cannot name a file. Send its rows instead.")
        )
    inputs = read_kept_inputs(services, settings, study.id)
    run_id = create_run(services, inputs, actor, into=study.id)
    lifecycle.start(services, run_id, actor)
    return run_id


def _parsed(document: dict[str, Any]) -> Settings:
    if not document["data_files"]:
        raise InputError(
            message("study_has_no_items", "This study has no items yet. Add them first.")
        )
    return parse_settings(document, message("the_merged_request", "The request"))


def _checked(services: Services, document: dict[str, Any]) -> None:
    calibration = document["judge_calibration"]
    # What a run needs beyond its files may arrive later.
    alone = {"sampling": {}, "juries": [], "human": calibration["human"] | {"gold_rater": None}}
    read_inputs(
        _parsed(document | {"judge_calibration": calibration | alone}), services.files.folder
    )


def _document(session: Session, study: Study) -> dict[str, Any]:
    """A study that was made elsewhere starts from its latest run."""
    setup = session.get(Setup, study.id)
    return deepcopy(setup.settings if setup else find_run(session, study).stored_settings)


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
