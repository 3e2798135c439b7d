"""What a draft begins with: nothing, an earlier run's settings or a YAML file."""

import re
from pathlib import PureWindowsPath

from werkzeug.datastructures import FileStorage

from blindcal import languages
from blindcal.config.loading import MAX_BYTES, VARIABLE, parse_settings, read_yaml
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds.function import refuse_functions
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import Message, message
from blindcal.runs.services import Services
from blindcal.web.wizard.document import CALIBRATION, Document, forget, get, put
from blindcal.web.wizard.image_uploads import IMAGES, is_zip
from blindcal.web.wizard.limits import MODELS
from blindcal.web.wizard.steps.judges import NEW_JUDGE
from blindcal.web.wizard.steps.questions import FIRST_QUESTION
from blindcal.web.wizard.uploads import ITEMS, LABELS, RECORDED

WITHOUT_KEY = message(
    "upload_without_key", "Give {judge} its key: an upload cannot read {variable}."
)
WITHOUT_HEADERS = message(
    "upload_without_headers",
    "Give {judge} its headers ({names:commas}): an upload cannot read {variable}.",
)


def blank() -> Document:
    document: Document = {
        "language": languages.current(),
        "annotation_schemes": [dict(FIRST_QUESTION)],
    }
    put(document, MODELS, [dict(NEW_JUDGE)])
    return document


def from_settings(settings: Settings) -> Document:
    document = settings.to_json()
    for own, judge in zip(settings.judge_calibration.models, get(document, MODELS), strict=True):
        # A name that came from the model must follow it when the model is changed.
        if re.fullmatch(re.escape(own.default_name) + r"(-\d)?", judge["name"]):
            judge["name"] = ""
    # Unless dropping the names would hand them out differently.
    return document if Settings.model_validate(document) == settings else settings.to_json()


def for_new_batch(settings: Settings, items: FileStorage, services: Services) -> Document:
    """The same judges and questions, spot-checked on other items."""
    document = from_settings(settings)
    for files in (ITEMS, IMAGES, RECORDED, LABELS):
        put(document, files.at, [])
    (IMAGES if is_zip(items) else ITEMS).add(document, items, services.files)
    for key in ("sample_only", "anchors", "max_items", "fraction"):
        forget(document, (*CALIBRATION, key))
    put(document, (*CALIBRATION, "sampling"), {"strategy": "spot_check"})
    return document


def from_yaml(
    config: FileStorage, tables: list[FileStorage], services: Services
) -> tuple[Document, list[Message]]:
    """The draft, and what its owner must still supply."""
    name, source = (
        config.filename or message("the_file", "The file"),
        config.stream.read(MAX_BYTES + 1),
    )
    settings = parse_settings(read_yaml(source, name), name)
    refuse_functions(settings.judge_calibration.models)
    document = from_settings(settings)
    if "language" not in settings.model_fields_set:
        document["language"] = languages.current()
    forget(document, (*CALIBRATION, "output"))
    forget(document, (*CALIBRATION, "enabled"))

    missing = []
    by_name = {table.filename: table for table in tables}
    # A config may read its images from a folder, which can only be uploaded as a zip.
    put(
        document,
        IMAGES.at,
        IMAGES.paths(document) or [each.filename for each in tables if is_zip(each)],
    )
    for files in (ITEMS, RECORDED, LABELS, IMAGES):
        wanted = [PureWindowsPath(path).name for path in files.paths(document)]
        if len(set(wanted)) < len(wanted):
            raise InputError(
                message(
                    "file_names_repeated",
                    "{name} lists two files of one name. Rename one of them.",
                    name=name,
                )
            )
        put(document, files.at, [])
        for file_name in wanted:
            if file_name in by_name:
                by_name[file_name].stream.seek(0)
                files.add(document, by_name[file_name], services.files)
            else:
                missing.append(
                    message(
                        "upload_missing",
                        "Upload {name} under “{field}”.",
                        name=file_name,
                        field=files.label,
                    )
                )

    for judge, stored in zip(settings.judge_calibration.models, get(document, MODELS), strict=True):
        if isinstance(judge, RemoteSettings):
            missing += _take_secrets(judge, stored, services.keyring)
    if isinstance(optimizer := settings.judge_calibration.optimizer, RemoteSettings):
        # The wizard has no field for its key, which is set later among the study's keys.
        _take_secrets(optimizer, get(document, (*CALIBRATION, "optimizer")), services.keyring)
    return document, missing


def _take_secrets(judge: RemoteSettings, stored: Document, keyring: Keyring) -> list[Message]:
    """Encrypts them. Returns what to ask for in place of those that name a variable."""
    missing = []
    left_out: dict[str, object] = {}
    if variable := VARIABLE.search(judge.api_key or ""):
        left_out["api_key"] = None
        missing.append(WITHOUT_KEY(judge=judge.name, variable=variable[0]))
    if variable := VARIABLE.search(" ".join(judge.extra_headers.values())):
        left_out["extra_headers"] = {}
        names = list(judge.extra_headers)
        missing.append(WITHOUT_HEADERS(judge=judge.name, names=names, variable=variable[0]))
    kept = keyring.encrypt(judge.model_copy(update=left_out))
    stored |= kept.model_dump(include={"api_key", "extra_headers"})
    return missing
