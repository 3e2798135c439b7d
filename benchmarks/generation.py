"""How close judging comes to a provider's limit, and what a call costs in CPU and memory.

python -m benchmarks.generation [--case NAME]... [--potato PYTHON]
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
LEAST_OF_IDEAL = {"spread": 0.85}
POINTS_BEHIND = 2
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
    httpx.get(server, trust_env=False)
    command = [python, callers.__file__, caller, f"{server}/{least}/{most}", str(calls)]
    output = subprocess.check_output(command, timeout=PATIENCE_SECONDS)
    seconds, cpu, megabytes = json.loads(output.splitlines()[-1])
    served = httpx.get(server, trust_env=False).json()
    if served["calls"] != calls:
        sys.exit(f"{caller} made {served['calls']:,} calls in place of {calls:,}.")
    ideal = served["seconds"] / callers.IN_FLIGHT
    return Result(calls / seconds, ideal / seconds, 1000 * cpu / calls, megabytes)


def targets(ours, bare):
    """For each target that these cases bear on: what was measured, and whether it is met."""
    for case, least in LEAST_OF_IDEAL.items():
        if case in ours:
            share = ours[case].of_ideal
            yield f"{case}: {share:.1%} of the ideal rate (at least {least:.0%})", share >= least
    if "steady" in ours.keys() & bare.keys():
        behind = 100 * (bare["steady"].of_ideal - ours["steady"].of_ideal)
        measured = f"steady: {behind:.1f} points behind a bare loop (at most {POINTS_BEHIND})"
        yield measured, behind <= POINTS_BEHIND
    for case in ours.keys() & bare.keys():
        times = ours[case].cpu_ms / bare[case].cpu_ms
        yield f"{case}: {times:.2f} times a bare loop's CPU a call (at most 2)", times <= 2
    if (small := ours.get("small")) and (large := ours.get("large")):
        rate, memory = large.rate / small.rate, large.megabytes / small.megabytes
        yield f"large: {rate:.2f} times the rate of small (within 15%)", abs(rate - 1) <= 0.15
        is_flat = memory <= 1.3 and large.megabytes <= 400
        yield f"large: {memory:.2f} times the memory of small (at most 1.3, and 400 MB)", is_flat


def start_mock():
    listener = socket.create_server(("127.0.0.1", 0))
    Process(target=mock_judge.serve, args=[listener], daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="repeats; default: all")
    parser.add_argument("--potato", metavar="PYTHON", help="one that has potato-annotation")
    options = parser.parse_args()
    pythons = {"blindcal": sys.executable, "httpx": sys.executable}
    if options.potato:
        pythons["potato"] = options.potato
    server, results = start_mock(), {caller: {} for caller in pythons}
    print("| Caller | Calls | Latency | Calls/s | Of ideal | CPU a call | Peak memory |")
    print("|---" * 7 + "|")
    unfinished = []
    # A case's callers run back to back, so that they meet the same machine.
    for case in options.case or CASES:
        calls, least, most = CASES[case]
        for caller, python in pythons.items():
            try:
                results[caller][case] = measure(python, caller, server, calls, least, most)
                cells = str(results[caller][case])
            except subprocess.TimeoutExpired:
                cells = f"unfinished after {PATIENCE_SECONDS} s | | |"
                if caller != "potato":
                    unfinished.append((f"{case}: {caller} did not finish", False))
            latency = f"{least} s" if least == most else f"{least} to {most} s"
            print(f"| {caller} | {calls:,} | {latency} | {cells} |", flush=True)
    outcomes = sorted([*unfinished, *targets(results["blindcal"], results["httpx"])])
    print()
    for measured, is_met in outcomes:
        print(f"{'met' if is_met else 'MISSED':<7}{measured}")
    sys.exit(not all(is_met for _, is_met in outcomes))


if __name__ == "__main__":
    main()
