"""How close judging comes to a provider's limit, and what a call costs in CPU and memory.

python -m benchmarks.generation [--potato PYTHON]
"""

import argparse
import json
import socket
import subprocess
import sys
from dataclasses import dataclass
from multiprocessing import Process

import httpx

from benchmarks import callers, mock_judge

CASES = {
    "steady": (10_000, 0.5, 0.5),
    "spread": (10_000, 0.1, 5),
    "small": (20_000, 0.05, 0.05),
    "large": (200_000, 0.05, 0.05),
}
PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Result:
    rate: float
    of_ideal: float
    cpu_ms: float
    megabytes: float

    def __str__(self):
        cost = f"{self.cpu_ms:.2f} ms | {self.megabytes:,.0f} MB"
        return f"{self.rate:,.0f} | {self.of_ideal:.1%} | {cost}"


def measure(python, caller, server, calls, least, most):
    httpx.get(server)
    command = [python, callers.__file__, caller, f"{server}/{least}/{most}", str(calls)]
    output = subprocess.check_output(command, timeout=PATIENCE_SECONDS)
    seconds, cpu, megabytes = json.loads(output.splitlines()[-1])
    served = httpx.get(server).json()
    if served["calls"] != calls:
        sys.exit(f"{caller} made {served['calls']:,} calls in place of {calls:,}.")
    ideal = served["seconds"] / callers.IN_FLIGHT
    return Result(calls / seconds, ideal / seconds, 1000 * cpu / calls, megabytes)


def misses(steady, spread, small, large):
    targets = {
        "90% of the ideal rate": steady.of_ideal >= 0.9,
        "85% with spread latencies": spread.of_ideal >= 0.85,
        "1.5 ms of CPU a call": max(steady.cpu_ms, small.cpu_ms, large.cpu_ms) <= 1.5,
        "the same rate at ten times the size": abs(large.rate / small.rate - 1) <= 0.15,
        "flat memory": large.megabytes <= min(1.3 * small.megabytes, 400),
    }
    return [target for target, is_met in targets.items() if not is_met]


def start_mock():
    listener = socket.create_server(("127.0.0.1", 0))
    Process(target=mock_judge.serve, args=[listener], daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--potato", metavar="PYTHON", help="one that has potato-annotation")
    pythons = {"blindcal": sys.executable, "httpx": sys.executable}
    if potato := parser.parse_args().potato:
        pythons["potato"] = potato
    server, ours = start_mock(), {}
    print("| Caller | Calls | Latency | Calls/s | Of ideal | CPU a call | Peak memory |")
    print("|---" * 7 + "|")
    for caller, python in pythons.items():
        for case, (calls, least, most) in CASES.items():
            try:
                result = measure(python, caller, server, calls, least, most)
                cells = str(result)
                if caller == "blindcal":
                    ours[case] = result
            except subprocess.TimeoutExpired:
                cells = f"unfinished after {PATIENCE_SECONDS} s | | |"
            latency = f"{least} s" if least == most else f"{least} to {most} s"
            print(f"| {caller} | {calls:,} | {latency} | {cells} |", flush=True)
    if missed := misses(**ours):
        sys.exit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
