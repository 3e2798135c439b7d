"""How long `blindcal init --from` takes on an Inspect log of 10,000 samples, in how much memory,
and whether that memory follows the size of the samples' event logs.

python -m benchmarks.results
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from blindcal.formats.results.archives import zipfile
from tests.support.commands import BLINDCAL
from tests.support.results import SAMPLES

COUNT = 10_000
EVENT_LOGS = (1, 5)
"""How many times each sample repeats the events that Inspect recorded for it."""
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 15, 400, 1.1


def samples(repeats):
    """Copies of the graded samples in a log that Inspect wrote, each with 1 KB of output."""
    with zipfile.ZipFile(SAMPLES / "inspect.eval") as log:
        real = [json.loads(log.read(name)) for name in log.namelist() if "samples/" in name]
    real = [each | {"events": each["events"] * repeats} for each in real if "error" not in each]
    for number in range(COUNT):
        sample = real[number % len(real)]
        output = sample["output"] | {"completion": f"{number} " + "Some, words. " * 77}
        yield json.dumps(sample | {"id": number, "uuid": f"u{number}", "output": output})


def write_log(path, repeats):
    """Returns its size in MB, once unpacked."""
    with zipfile.ZipFile(SAMPLES / "inspect.eval") as log:
        header = log.read("header.json").decode()
    if path.suffix == ".json":
        with path.open("w", encoding="utf-8") as file:
            file.write(header[:-1] + ', "samples": [')
            file.writelines("," * bool(n) + text for n, text in enumerate(samples(repeats)))
            file.write("]}")
        return path.stat().st_size >> 20
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as log:
        log.writestr("header.json", header)
        for number, text in enumerate(samples(repeats)):
            log.writestr(f"samples/{number}_epoch_1.json", text)
        return sum(member.file_size for member in log.infolist()) >> 20


def measure(log, study):
    began = time.perf_counter()
    command = subprocess.Popen([BLINDCAL, "init", study, "--from", log], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    seconds = time.perf_counter() - began
    if status or (study / "items.jsonl").read_bytes().count(b"\n") != COUNT:
        sys.exit("The import failed.")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    print("| Format | Unpacked size | Time | CPU time | Peak memory |\n|---|---|---|---|---|")
    missed = False
    for suffix in (".eval", ".json"):
        found = []
        for repeats in EVENT_LOGS:
            with tempfile.TemporaryDirectory() as folder:
                size = write_log(log := Path(folder, f"log{suffix}"), repeats)
                seconds, cpu, megabytes = measure(log, Path(folder, "study"))
            row = f"| `{suffix}` | {size} MB | {seconds:.1f} s | {cpu:.1f} s | {megabytes:.0f} MB |"
            print(row, flush=True)
            found.append(megabytes)
            missed |= seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES
        missed |= found[-1] > MOST_GROWTH * found[0]
    if missed:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
