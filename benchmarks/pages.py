"""Whether each page of a study with 100,000 items is as quick as with 1,000.

python -m benchmarks.pages [FOLDER]

The studies are built in FOLDER and kept, so that the next run need not build them again.
Downloads that hold every item are not pages, and are left out.
"""

import gc
import shutil
import socket
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from blindcal.environment import Environment
from blindcal.runs.services import Services
from tests.support.growing import open_page, pages, phases, signed_in

SIZES, SAMPLE, MOST = (1_000, 100_000), 200, 1.5
REPEATS, REPEATS_IF_CLOSE = 5, 15
DATABASE = "blindcal.sqlite"


def services_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Services.open(Environment(folder, f"sqlite:///{folder / DATABASE}", "", None))


def build(folder, size):
    """Keeps a copy of the data folder as it is in each phase."""
    live = folder / "live"
    shutil.rmtree(folder, ignore_errors=True)
    services = services_in(live)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        judge = {"endpoint_type": "openai", "model": "model", "base_url": url}
        for number, phase in enumerate(phases(services, live, size, SAMPLE, judge)):
            copy = folder / f"{number} {phase}"
            shutil.copytree(live, copy, ignore=shutil.ignore_patterns(f"{DATABASE}*", "output"))
            services.database.copy_to(copy / DATABASE)
    services.database.close()
    shutil.rmtree(live)


def timed(client, address):
    began = time.process_time()
    response = open_page(client, address)
    return time.process_time() - began, response.status_code


def medians(asked, repeats):
    """Both sides in turn, so that they meet the same load."""
    times = [[timed(*each)[0] for each in asked] for _ in range(repeats)]
    return [median(side) for side in zip(*times, strict=True)]


def measure(folders, answered):
    """Of each page: its address, and each side's first and usual CPU time.

    `answered` gains each route of the app, and whether it has given a page.
    """
    opened = [services_in(folder) for folder in folders]
    sides = [signed_in(services) for services in opened]

    routes = sides[0]["admin"].application.url_map
    for rule in routes.iter_rules():
        if "GET" in rule.methods and not rule.rule.startswith("/api/"):
            answered.setdefault(rule.endpoint, False)
    for who, addresses in pages(sides):
        asked = [(side[who], own) for side, own in zip(sides, addresses, strict=True)]
        first, statuses = zip(*(timed(*each) for each in asked), strict=True)
        assert statuses[0] == statuses[1] < 500, (asked, statuses)
        if statuses[0] < 400:
            answered[routes.bind("").match(addresses[0].partition("?")[0])[0]] = True
            small, large = medians(asked, REPEATS)
            if 1.25 < large / small < 2:
                small, large = medians(asked, REPEATS_IF_CLOSE)
            yield asked[0][1] + ("" if who == "admin" else ", as an annotator"), first, small, large
    for services in opened:
        services.database.close()


def main(root):
    gc.set_threshold(20_000)  # as the `blindcal` command does
    folders = [root / str(size) for size in SIZES]
    for folder, size in zip(folders, SIZES, strict=True):
        if not folder.exists() or (folder / "live").exists():
            build(folder, size)
    print("| Phase | Page | 1,000 items | 100,000 items | Ratio | First request, on each side |")
    print("|---|---|---|---|---|---|")
    ratios, answered = [], {}
    for phase in sorted(each.name for each in folders[0].iterdir()):
        for page, first, small, large in measure([folder / phase for folder in folders], answered):
            ratios.append(large / small)
            times = f"{1000 * small:.1f} ms | {1000 * large:.1f} ms | {ratios[-1]:.2f}"
            firsts = " and ".join(f"{1000 * each:.0f}" for each in first)
            print(f"| {phase[2:]} | `{page}` | {times} | {firsts} ms |", flush=True)
    left_out = sorted(route for route, has_answered in answered.items() if not has_answered)
    print(f"\nNot timed, as they are downloads or gave no page here: {', '.join(left_out)}.")
    missed = sum(ratio > MOST for ratio in ratios)
    print(f"\n{'MISSED' if missed else 'met'}: {missed} of {len(ratios)} pages take more than")
    print(f"{MOST} times as long. The highest ratio is {max(ratios):.2f}.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
