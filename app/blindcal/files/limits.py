"""How large a table may be."""

from typing import NamedTuple

from blindcal.errors import InputError
from blindcal.messages import Message, message

MAX_FILE_BYTES = 500 * 2**20


class Limit(NamedTuple):
    most: int
    refusal: Message

    def check(self, name: str, count: int) -> None:
        if count > self.most:
            raise InputError(self.refusal(name=name, limit=self.most))


MEGABYTES = Limit(
    MAX_FILE_BYTES >> 20,
    message(
        "file_too_large", "{name} has over {limit:,} MB, which is the limit. Split or trim it."
    ),
)
UNPACKED_MEGABYTES = Limit(
    MAX_FILE_BYTES >> 20,
    message(
        "file_too_large_unpacked",
        "{name}, once unpacked, has over {limit:,} MB, which is the limit. Split or trim it.",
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
        "{name}, has over {limit:,} characters in a cell, which is the limit. Split or trim it.",
    ),
)
NESTING = Limit(
    50,
    message(
        "cell_too_deep",
        "{name}, has over {limit:,} levels of nesting, which is the limit. Split or trim it.",
    ),
)
