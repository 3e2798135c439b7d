"""Lets a Potato config load unchanged."""

from pathlib import PurePath
from typing import Any

from app.errors import InputError

PAGES_AND_STORAGE = {
    *("task_dir", "output_annotation_dir", "output_annotation_format", "export_annotation_format"),
    *(
        "state_dir",
        "debug",
        "require_password",
        "user_config",
        "login",
        "port",
        "host",
        "server_name",
    ),
    *("site_dir", "site_file", "html_layout", "base_html_template", "header_file", "task_layout"),
    *("customjs", "customjs_hostname", "alert_time_each_instance", "annotation_codebook_url"),
    *("secret_key", "admin_api_key", "persist_sessions", "session_lifetime_days", "ui", "verbose"),
    *("assignment_strategy", "max_annotations_per_user", "max_annotations_per_item", "random_seed"),
    *(
        "annotation_instructions",
        "list_as_text",
        "instance_display",
        "hide_navbar",
        "require_no_password",
    ),
}
LOOKS = {
    *("horizontal", "label_requirement", "sequential_key_binding", "displaying_score", "color"),
    *(
        "colors",
        "display_config",
        "tooltip_file",
        "layout",
        "annotation_id",
        "abbreviation",
        "title",
    ),
}


def from_potato(config: dict[str, Any]) -> list[str]:
    """Rewrites it in our terms, and returns the keys that have no effect here."""
    calibration = _mappings([config.get("judge_calibration")])
    for model in (each for block in calibration for each in _mappings(block.get("models"))):
        if "endpoint_url" in model:
            model.setdefault("base_url", model.pop("endpoint_url"))
    if isinstance(files := config.get("data_files"), list):
        named = {each["encoding"] for each in _mappings(files) if each.get("encoding")}
        if len(named) > 1:
            raise InputError("data_files names two encodings. Save the files in one.")
        if named:
            config["encoding"] = named.pop()
        paths = [each.get("path") if isinstance(each, dict) else each for each in files]
        base = PurePath(str(config.get("task_dir") or ""))
        config["data_files"] = [
            str(base / each) if isinstance(each, str) else each for each in paths
        ]
    schemes = _mappings(config.get("annotation_schemes"))
    labels = [label for scheme in schemes for label in _mappings(scheme.get("labels"))]
    ignored = [_drop(part, PAGES_AND_STORAGE) for part in (config, *calibration)]
    ignored += [_drop(part, LOOKS) for part in (*schemes, *labels)]
    return sorted(set().union(*ignored) - {"task_dir"})


def _mappings(given: Any) -> list[dict[str, Any]]:
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _drop(part: dict[str, Any], keys: set[str]) -> set[str]:
    found = keys & part.keys()
    for key in found:
        del part[key]
    return found
