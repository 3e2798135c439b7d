"""How large a table may be."""

from typing import NamedTuple, TextIO

from blindcal.errors import InputError
from blindcal.messages import Message, message

MAX_FILE_BYTES = 500 * 2**20
MAX_ZIP_BYTES = 2000 * 2**20


class Limit(NamedTuple):
    most: int
    refusal: Message

    def check(self, name: str, count: int) -> None:
        if count > self.most:
            raise InputError(self.refusal(name=name, limit=self.most))


def count_lines(text: TextIO) -> int:
    """Blank lines are left out. Counting is many times quicker than reading them as rows."""
    count = sum(1 for line in text if not line.isspace())
    text.seek(0)
    return count


MEGABYTES = Limit(
    MAX_FILE_BYTES >> 20,
    message(
        "file_too_large",
        "{name} has over {limit:,} MB, which is the limit. Split or trim it. "
        "If it holds images as data addresses, save them as files and give their paths.",
    ),
)
UNPACKED_MEGABYTES = Limit(
    MAX_FILE_BYTES >> 20,
    message(
        "file_too_large_unpacked",
        "{name}, once unpacked, has over {limit:,} MB, which is the limit. Split or trim it.",
    ),
)
ZIP_MEGABYTES = Limit(
    MAX_ZIP_BYTES >> 20,
    message(
        "zip_too_large",
        "{name} has over {limit:,} MB, which is the limit. Split it into several zips.",
    ),
)
UNPACKED_ZIP_MEGABYTES = Limit(2 * ZIP_MEGABYTES.most, UNPACKED_MEGABYTES.refusal)
ZIP_ENTRIES = Limit(
    200_000,
    message(
        "zip_too_many_files",
        "{name} has over {limit:,} files, which is the limit. Split or trim it.",
    ),
)
ROWS = Limit(
    2_000_000,
    message(
        "too_many_rows", "{name} has over {limit:,} rows, which is the limit. Split or trim it."
    ),
)
COLUMNS = Limit(
    1_000,
    message(
        "too_many_columns",
        "{name} has over {limit:,} columns, which is the limit. Split or trim it.",
    ),
)
CELLS = Limit(
    50_000_000,
    message(
        "too_many_cells", "{name} has over {limit:,} cells, which is the limit. Split or trim it."
    ),
)
CELL_LENGTH = Limit(
    1_000_000,
    message(
        "cell_too_long",
        "{name}, has over {limit:,} characters in a cell, which is the limit. Shorten that cell.",
    ),
)
ITEM_LENGTH = Limit(
    CELL_LENGTH.most,
    message(
        "item_too_long",
        "{name}, has over {limit:,} characters in one item, which is the limit. "
        "Shorten or split that item.",
    ),
)
NAME_LENGTH = Limit(
    10_000,
    message(
        "column_name_too_long",
        "{name} has a column name of over {limit:,} characters, which is the limit. "
        "Check that the file has a header and line breaks.",
    ),
)
NESTING = Limit(
    50,
    message(
        "cell_too_deep",
        "{name}, has over {limit:,} levels of nesting, which is the limit. Flatten that value.",
    ),
)
