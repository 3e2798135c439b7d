"""Lets a Potato config load unchanged."""

from pathlib import PurePath

from blindcal.errors import InputError
from blindcal.messages import message

PAGES_AND_STORAGE = """
    admin_api_key alert_time_each_instance annotation_codebook_url annotation_instructions
    assignment_strategy base_html_template customjs customjs_hostname debug export_annotation_format
    header_file hide_navbar host html_layout instance_display list_as_text login
    max_annotations_per_item max_annotations_per_user output_annotation_dir output_annotation_format
    persist_sessions port random_seed require_no_password require_password secret_key server_name
    session_lifetime_days site_dir site_file state_dir task_dir task_layout ui user_config verbose
"""
LOOKS = """
    abbreviation annotation_id color colors display_config displaying_score horizontal
    label_requirement layout sequential_key_binding title tooltip_file
"""


def from_potato(config: dict[str, object]) -> list[str]:
    """Rewrites it in our terms, and returns the keys that have no effect here."""
    calibration = _mappings([config.get("judge_calibration")])
    for model in (each for block in calibration for each in _mappings(block.get("models"))):
        if "endpoint_url" in model:
            model.setdefault("base_url", model.pop("endpoint_url"))
    if isinstance(files := config.get("data_files"), list):
        named = {each["encoding"] for each in _mappings(files) if each.get("encoding")}
        if len(named) > 1:
            raise InputError(
                message(
                    "encodings_differ",
                    "data_files names two different encodings. "
                    "Save all the files in the same encoding.",
                )
            )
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


def _mappings(given: object) -> list[dict[str, object]]:
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _drop(part: dict[str, object], keys: str) -> set[str]:
    found = part.keys() & keys.split()
    for key in found:
        del part[key]
    return found
