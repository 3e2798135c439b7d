"""Whether this checkout gives the release's results on a folder of data sets.

python -m benchmarks.same_results FOLDER [SET ...] [--released-outputs DIR]
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from tests.support.commands import BLINDCAL, run
from tests.support.comparison import compare
from tests.support.release import install_release

OUTPUT = "judge_calibration_output"


def run_set(blindcal, config, out):
    """Runs on a new database, so that neither version sees what the other stored."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("BLINDCAL_")}
    with tempfile.TemporaryDirectory() as folder:
        result = run(blindcal, "run", config, "--out", out, cwd=folder, env=variables, timeout=None)
    if result.returncode:
        sys.exit(f"{blindcal} failed on {config}:\n{result.output}")


def read_outputs(folder):
    labels = (folder / "llm_labels.jsonl").read_bytes().splitlines()
    return {
        "report.json": json.loads((folder / "report.json").read_bytes()),
        "llm_labels.jsonl": [json.loads(line) for line in labels],
    }


def show(title, lines, limit):
    if lines:
        print(f"  {title}: {len(lines):,}")
        for line in lines[: limit or None]:
            print(f"    {line}")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds a folder with a config.yaml for each set")
    parser.add_argument("sets", nargs="*", help="the sets to compare (default: all)")
    parser.add_argument(
        "--released-outputs",
        type=Path,
        metavar="DIR",
        help=f"keeps the release's outputs in DIR/SET/{OUTPUT}, and reuses those that are there",
    )
    parser.add_argument("--outputs", type=Path, metavar="DIR", help="keeps this checkout's too")
    parser.add_argument("--limit", type=int, default=20, help="lines in each list; 0 shows all")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    folder = arguments.folder.resolve()
    names = arguments.sets or sorted(path.parent.name for path in folder.glob("*/config.yaml"))
    if not names:
        sys.exit(f"No folder in {folder} has a config.yaml.")
    failed, release = [], None
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            config = folder / name / "config.yaml"
            before = Path(arguments.released_outputs or f"{scratch}/old", name, OUTPUT).resolve()
            after = Path(arguments.outputs or f"{scratch}/new", name, OUTPUT).resolve()
            if not (before / "report.json").exists():
                release = release or install_release(Path(scratch, "release"))
                run_set(release / "blindcal", config, before)
            run_set(BLINDCAL, config, after)
            found = compare(read_outputs(before), read_outputs(after))
            print(
                f"{name}: {'DIFFERS' if found.breaks else 'same'}, {found.compared:,} values, "
                f"{found.rounded:,} of them equal only to 12 digits"
            )
            show("Changed values, missing keys and changed types", found.breaks, arguments.limit)
            show("Changed sentences", found.sentences, arguments.limit)
            show("Added keys", found.added, arguments.limit)
            sys.stdout.flush()
            if found.breaks:
                failed.append(name)
    if failed:
        sys.exit(f"Results differ from the release's: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
