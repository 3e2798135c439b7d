"""How large a table may be."""

from blindcal.errors import InputError

MAX_FILE_BYTES = 500 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_NESTING = 50


def check_size(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"{name} has over {limit:,} {unit}, which is the limit. Split or trim it.")
