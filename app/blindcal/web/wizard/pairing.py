"""Says whether a draft's systems will be compared input by input."""

from functools import lru_cache

from blindcal.analysis.systems.subsets import MOST_SYSTEMS
from blindcal.config.item_properties import ItemProperties
from blindcal.errors import InputError
from blindcal.files.table import as_text
from blindcal.formats.recognising import read_items_file
from blindcal.messages import Message, message, sentences
from blindcal.sampling.inputs import MOST_ANSWERS, InputGroups
from blindcal.web.wizard.item_faults import DraftFiles

ONE_SYSTEM = message(
    "form_one_system", "This column names fewer than two systems, so there is nothing to compare."
)
PAIRED = message(
    "form_systems_paired",
    "The comparison of {count:,} systems is paired: they answered the same inputs, and a new "
    "sample takes every answer to an input.",
)
NO_GROUP = message(
    "form_systems_no_group",
    "The comparison of {count:,} systems is not paired. If they answered the same inputs, choose "
    "the column that identifies the input as the group column. Pairing needs fewer labels.",
)
NOT_INPUTS = message(
    "form_systems_not_paired",
    "The sample is not paired: most groups hold only one system's answers, or the groups average "
    "more than {most} answers. Choose a group column that identifies one input.",
)
TOO_MANY = message("form_too_many_systems", "Only the {most} with most items are compared.")


@lru_cache(maxsize=64)
def describe_pairing(files: DraftFiles, as_json: str) -> Message | None:
    """`as_json` is the item properties. None where no systems are compared in this way."""
    properties = ItemProperties.model_validate_json(as_json)
    if not properties.system_keys or properties.response_keys:
        return None
    try:
        rows = _grouping_fields(files, properties)
    except InputError:
        return None  # the step says what is wrong
    names = {tuple(row[key].strip() for key in properties.system_keys) for row in rows}
    if (count := sum(map(any, names))) < 2:
        return ONE_SYSTEM
    said = NOT_INPUTS(most=MOST_ANSWERS) if properties.group_key else NO_GROUP(count=count)
    if InputGroups.of(properties, ((str(n), row) for n, row in enumerate(rows))).are_shared:
        said = PAIRED(count=count)
    return sentences(said, TOO_MANY(most=MOST_SYSTEMS) if count > MOST_SYSTEMS else None)


def _grouping_fields(files: DraftFiles, properties: ItemProperties) -> list[dict[str, str]]:
    keys, rows = properties.grouping_keys, []
    for name in files.data_files:
        table = read_items_file(files.folder / name, properties.shown_keys, files.encoding)
        columns = dict(zip(keys, table.require(*keys), strict=True))
        rows += [{key: as_text(row.cells.get(columns[key])) for key in keys} for row in table.rows]
    return rows
