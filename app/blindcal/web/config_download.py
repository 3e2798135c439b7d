"""Sends a config as a file that is named after its study."""

import unicodedata
from urllib.parse import quote

from flask import Response

from blindcal.config.settings import Settings
from blindcal.exports.config_file import portable_yaml

MAX_STEM_LENGTH = 60  # at four bytes each, still within a file system's 255


def config_download(settings: Settings, study_name: str) -> Response:
    name = f"{_stem(study_name)}.yaml"
    # A client that does not read the encoded form falls back on the plain one.
    named = name if name.isascii() else f"config.yaml; filename*=UTF-8''{quote(name)}"
    return Response(
        portable_yaml(settings),
        mimetype="application/yaml",
        headers={"Content-Disposition": f"attachment; filename={named}"},
    )


def _stem(name: str) -> str:
    """Only the letters, marks and numbers of any script, with hyphens between the words."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name.lower())
    return "-".join(kept[:MAX_STEM_LENGTH].split()) or "config"
