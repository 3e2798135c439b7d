"""One file that holds a whole data folder."""

import errno
import os
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from blindcal.db.database import Database
from blindcal.environment import Environment
from blindcal.errors import CANNOT_READ, InputError, cause_of, reading_from, writing_to
from blindcal.files.scratch import is_scratch, remove_leftovers, scratch_folder
from blindcal.messages import message

DATABASE = "blindcal.sqlite"
KEPT = ("secret", "files", "output")
LAST_FOLDER = "last-backup-folder"
# What zipfile raises depends on which byte is wrong.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)

NOT_SQLITE = message(
    "backup_needs_sqlite", "On PostgreSQL, use pg_dump and pg_restore, and copy the data folder."
)
EXISTS = message(
    "backup_exists", "{path} already exists, and a backup never overwrites a file. Give a new name."
)
NO_FOLDER = message("backup_folder_missing", "There is no folder {path}.")
NO_DATABASE = message(
    "backup_without_database", "There is no database in {path}. Set BLINDCAL_DATA_DIR."
)
IN_USE = message(
    "restore_over_database", "{path} already exists. Set BLINDCAL_DATA_DIR to a new folder."
)
DAMAGED = message(
    "backup_damaged",
    "{path} is not a whole Blindcal backup: it is damaged, cut short or another kind of file. "
    "Nothing was restored. Copy it again, or use another backup.",
)


def back_up(environment: Environment, target: Path) -> None:
    """The database goes first: a file is always stored before a row refers to it."""
    folder = environment.data_dir
    if target.exists():
        raise InputError(EXISTS(path=str(target)))
    if not target.parent.is_dir():
        raise InputError(NO_FOLDER(path=str(target.parent)))
    with closing(_sqlite(environment)) as database:
        if not database.path.exists():
            raise InputError(NO_DATABASE(path=str(folder)))
        _tidy_last_folder(folder / LAST_FOLDER, target.parent.resolve())
        with writing_to(target), scratch_folder(target.parent) as scratch:
            database.copy_to(scratch / DATABASE, shown_as=target)
            draft = scratch / "backup.zip"
            with zipfile.ZipFile(
                draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
            ) as archive:
                archive.write(scratch / DATABASE, DATABASE)
                for path in _kept_files(folder):
                    _add(archive, folder, path)
            draft.chmod(0o600)
            draft.replace(target)


def restore_from(environment: Environment, source: Path) -> None:
    """The database goes last, so a restore that was cut short can be repeated."""
    folder = environment.data_dir
    with closing(_sqlite(environment)) as database:
        if database.path.exists():
            raise InputError(IN_USE(path=str(database.path)))
    with writing_to(folder), scratch_folder(folder) as scratch:
        _unpack(source, scratch)
        with suppress(FileNotFoundError):
            (scratch / "secret").chmod(0o600)  # zipfile does not restore modes
        for path in list(_kept_files(scratch)):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).replace(folder / path)
        # By way of its own folder, which may be on another disk.
        with writing_to(database.path), scratch_folder(database.path.parent) as beside:
            shutil.move(scratch / DATABASE, beside / DATABASE)
            (beside / DATABASE).replace(database.path)


def _sqlite(environment: Environment) -> Database:
    database = Database(environment.database_url)
    if not database.is_sqlite:
        raise InputError(NOT_SQLITE)
    return database


def _tidy_last_folder(note: Path, now: Path) -> None:
    """A killed backup leaves a copy of the database, and the next may be written elsewhere."""
    with suppress(OSError):  # a data folder that is full or read-only must not stop its backup
        if note.exists() and (last := note.read_bytes()):
            remove_leftovers(Path(os.fsdecode(last)))
        note.write_bytes(os.fsencode(now))


def _kept_files(folder: Path) -> Iterator[Path]:
    """Relative to the folder."""
    for name in KEPT:
        for path in [folder / name, *(folder / name).rglob("*")]:
            if path.is_file() and not is_scratch(path.relative_to(folder)):
                yield path.relative_to(folder)


def _add(archive: zipfile.ZipFile, folder: Path, path: Path) -> None:
    try:
        archive.write(folder / path, path)
    except FileNotFoundError:
        pass  # the server has just removed it
    except PermissionError as error:
        raise InputError(CANNOT_READ(path=str(folder / path), cause=cause_of(error))) from None


def _unpack(source: Path, folder: Path) -> None:
    with reading_from(source):
        file = source.open("rb")
    damaged = InputError(DAMAGED(path=str(source)))
    try:
        with file, zipfile.ZipFile(file) as archive:
            archive.getinfo(DATABASE)
            archive.extractall(folder)
    except DAMAGE:
        raise damaged from None
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # a wrong compression method, or offset
            raise damaged from None
        raise
    if not _is_our_database(folder / DATABASE):
        raise damaged


def _is_our_database(path: Path) -> bool:
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        try:
            return bool(connection.execute("SELECT * FROM alembic_version").fetchall())
        except sqlite3.DatabaseError:
            return False
