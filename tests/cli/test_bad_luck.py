"""Full disks, damaged backups, kills and memory limits."""

import os
import resource
import signal
import stat
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest

from blindcal.errors import BlindcalError
from blindcal.files.scratch import scratch_folder
from blindcal.files.writing import write_whole
from tests.support.runs import label_rows, verdict_rows

# Sends itself a signal at its first rename, which is when its draft is complete.
KILLED_AT_THE_END = """
import os, pathlib, sys
from blindcal.cli import main
real = pathlib.Path.replace
def replace(draft, target):
    if pathlib.Path(target).name == sys.argv[2]:
        os.kill(os.getpid(), int(sys.argv[1]))
    return real(draft, target)
pathlib.Path.replace = replace
main(sys.argv[3:])
"""


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def killed(how, name, *arguments):
    command = [sys.executable, "-c", KILLED_AT_THE_END, int(how), name, *arguments]
    assert subprocess.run(list(map(str, command)), capture_output=True, timeout=300).returncode


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@contextmanager
def data_folder(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLINDCAL_DATA_DIR", str(path))
        yield path


def test_a_report_has_its_charts_under_a_memory_limit(blindcal, tmp_path):
    (tmp_path / "a.csv").write_text("h,j\n" + "pass,pass\nfail,fail\nfail,pass\n" * 10)
    limit = limited(resource.RLIMIT_AS, 16_000_000 * 1024)
    result = blindcal("audit", "a.csv", "--human", "h", "--judge", "j", "--out", "out", **limit)
    assert result.returncode == 0, result.output
    assert '<svg class="interval' in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("room", [50_000, 2_000_000], ids=["for the database", "for the zip"])
def test_a_backup_without_room_names_the_place(services, blindcal, tmp_path, room):
    services.files.folder.mkdir(exist_ok=True)
    (services.files.folder / "large").write_bytes(os.urandom(3_000_000))
    (folder := tmp_path / "backups").mkdir()
    result = blindcal("backup", folder / "a.zip", **limited(resource.RLIMIT_FSIZE, room))
    assert (result.returncode, names_in(folder)) == (1, [])
    assert str(folder / "a.zip") in result.output and "room" in result.output
    assert "Traceback" not in result.output


@pytest.mark.parametrize(("room", "place"), [(100_000, "files"), (1_000_000, "blindcal.sqlite")])
def test_an_import_without_room_names_the_place(services, blindcal, write_config, room, place):
    result = blindcal("run", write_config(items=9000), **limited(resource.RLIMIT_FSIZE, room))
    assert result.returncode == 1
    assert f"{services.environment.data_dir / place} could not be" in result.output
    assert "Traceback" not in result.output


def test_a_damaged_backup_is_named_and_restores_nothing(services, invoke, tmp_path):
    invoke("backup", "a.zip")
    whole = (tmp_path / "a.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("blindcal.sqlite", "not a database")
    listing = whole.index(b"PK\x01\x02")
    places = [45, 46, 60, 300, listing + 8, listing + 10, listing + 16, len(whole) - 4]
    flipped = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in places]
    with data_folder(tmp_path / "new") as folder:
        for content in (*flipped, whole[:-40], b"", (tmp_path / "other.zip").read_bytes()):
            (tmp_path / "b.zip").write_bytes(content)
            result = invoke("restore", "b.zip")
            assert "b.zip is not a whole Blindcal backup" in result.output
            assert (result.exit_code, names_in(folder)) == (2, [])


def test_a_restored_secret_is_private(services, invoke, tmp_path):
    invoke("backup", "a.zip")
    with data_folder(tmp_path / "new") as folder:
        assert invoke("restore", "a.zip").exit_code == 0
    assert stat.S_IMODE((folder / "secret").stat().st_mode) == 0o600


def test_a_killed_restore_can_be_repeated(services, make_run, invoke, tmp_path):
    make_run()
    invoke("backup", "a.zip")
    with data_folder(tmp_path / "new") as folder:
        killed(signal.SIGKILL, "blindcal.sqlite", "restore", tmp_path / "a.zip")
        assert invoke("restore", "a.zip").exit_code == 0
    assert names_in(folder) == ["blindcal.sqlite", "files", "secret"]


def test_a_killed_backup_is_tidied_then_or_by_the_next(services, invoke, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    killed(signal.SIGTERM, "a.zip", "backup", folder / "a.zip")
    assert names_in(folder) == []
    killed(signal.SIGKILL, "a.zip", "backup", folder / "a.zip")
    assert len(names_in(folder)) == 1
    assert invoke("backup", "elsewhere.zip").exit_code == 0
    assert names_in(folder) == []


def test_the_draft_of_a_killed_run_is_removed_by_the_next(invoke, write_config, tmp_path):
    config, out = write_config(verdicts=verdict_rows(), labels=label_rows()), tmp_path / "out"
    killed(signal.SIGKILL, "report.json", "run", config, "--out", out)
    assert list(out.glob(".*"))
    assert invoke("run", config, "--out", out).exit_code == 0
    assert (len(names_in(out)), list(out.glob(".*"))) == (3, [])


def test_a_draft_is_left_alone_while_its_process_lives(tmp_path):
    with scratch_folder(tmp_path) as scratch:
        write_whole(tmp_path / "a.txt", ["a"])
        assert scratch.exists()


def test_an_unwritable_file_names_no_option_of_a_command(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(BlindcalError, match=r"taken/a\.txt could not be written") as refusal:
        write_whole(tmp_path / "taken" / "a.txt", ["a"])
    assert "--out" not in str(refusal.value)
