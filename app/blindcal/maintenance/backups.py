"""One file that holds a whole data folder."""

import shutil
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from blindcal.db.database import Database
from blindcal.environment import Environment
from blindcal.errors import InputError
from blindcal.messages import message

DATABASE = "blindcal.sqlite"
KEPT = ("secret", "files", "output")
NOT_SQLITE = message(
    "backup_needs_sqlite", "On PostgreSQL, use pg_dump and pg_restore, and copy the data folder."
)


def back_up(environment: Environment, target: Path) -> None:
    """The database goes first: a file is always stored before a row refers to it."""
    folder = environment.data_dir
    if target.exists():
        raise InputError(
            message(
                "backup_exists",
                "{path} exists, and a backup replaces nothing. Give a new name.",
                path=str(target),
            )
        )
    if not target.parent.is_dir():
        raise InputError(
            message("backup_folder_missing", "There is no folder {path}.", path=str(target.parent))
        )
    with (
        tempfile.TemporaryDirectory(dir=target.parent) as scratch,
        closing(_sqlite(environment)) as database,
    ):
        if not database.path.exists():
            raise InputError(
                message(
                    "backup_without_database",
                    "There is no database in {path}. Set BLINDCAL_DATA_DIR.",
                    path=str(folder),
                )
            )
        database.copy_to(Path(scratch, DATABASE))
        draft = Path(scratch, "backup.zip")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(Path(scratch, DATABASE), DATABASE)
            for path in (
                each for name in KEPT for each in [folder / name, *(folder / name).rglob("*")]
            ):
                if path.is_file():
                    archive.write(path, path.relative_to(folder))
        draft.chmod(0o600)
        draft.replace(target)


def restore_from(environment: Environment, source: Path) -> None:
    with (
        closing(_sqlite(environment)) as database,
        tempfile.TemporaryDirectory(dir=environment.data_dir) as scratch,
    ):
        if database.path.exists():
            raise InputError(
                message(
                    "restore_over_database",
                    "{path} exists. Set BLINDCAL_DATA_DIR to a new folder.",
                    path=str(database.path),
                )
            )
        try:
            with zipfile.ZipFile(source) as archive:
                archive.getinfo(DATABASE)
                archive.extractall(scratch)
        except (zipfile.BadZipFile, KeyError, FileNotFoundError):
            raise InputError(
                message(
                    "backup_damaged", "{path} is not a whole Blindcal backup.", path=str(source)
                )
            ) from None
        for path in filter(Path.exists, (Path(scratch, name) for name in KEPT)):
            path.replace(environment.data_dir / path.name)
        shutil.move(Path(scratch, DATABASE), database.path)


def _sqlite(environment: Environment) -> Database:
    database = Database(environment.database_url)
    if not database.is_sqlite:
        raise InputError(NOT_SQLITE)
    return database
