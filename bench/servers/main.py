"""Drives real servers under `dwell run`, and marks its log against what their clients saw.

Each server is left idle and then loaded, which must give no stuck record and no alert. Then it is
stalled by its own slow requests, by SIGSTOP and by CPU hogs. Each request that took over twice the
threshold must have an incident of about its length.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import catalogue
import trouble
from watched import Record, Watched

TARGET_SHARE = 0.98
TARGET_MISSED, SKIPPED = 3, 77

# As in config/prometheus/alerts.yml, but without the minutes that its rules wait.
STUCK_ALERT_US = 10e6
SLOW_ALERT_SHARE = 0.01
LOSS_ALERTS = ("slow_dropped", "lines_dropped", "unrecorded")

Stretch = tuple[float, float]  # Its begin and its end, in microseconds.


class Mark(NamedTuple):
    """What the log has of one stall that the client saw."""

    kind: str
    matched: bool  # One incident during it has about its length.
    covered: bool  # Its incidents together fill it. A request may wait for a CPU several times.


class Quiet:
    """A stretch of time in which nothing is wrong."""

    def __init__(self, server: Watched) -> None:
        self.server = server
        self.before = server.stats()
        self.begin_us = trouble.now_us()

    def alarms(self) -> list[str]:
        after = self.server.stats()

        def growth(key: str) -> float:
            return float(
                sum(each.get(key, 0) for each in after["events"])
                - sum(each.get(key, 0) for each in self.before["events"])
            )

        self.unmeasured_us = growth("unmeasured_us")
        self.slow = int(growth("slow"))
        stuck = self.server.records("stuck")
        found = [
            f"stuck: {each['why']}"
            for each in stuck
            if each["begin_us"] + each["age_us"] > self.begin_us
        ]
        if any(each["age_us"] > STUCK_ALERT_US for each in after["in_flight"]):
            found.append("DwellEventStuck")
        if self.slow > SLOW_ALERT_SHARE * growth("count"):
            found.append(f"DwellManySlowEvents: {self.slow} of {growth('count'):.0f}")
        if any(after["health"][key] > self.before["health"][key] for key in LOSS_ALERTS):
            found.append("DwellLosingRecords")
        return found


def incidents_during(request: trouble.Request, slow: list[Record]) -> list[Stretch]:
    stretches = (
        (each["begin_us"] - (each["delay_us"] or 0), each["begin_us"] + each["cost_us"])
        for each in slow
    )
    return sorted(s for s in stretches if s[0] < request.end_us and s[1] > request.begin_us)


def covered_us(request: trouble.Request, incidents: list[Stretch]) -> float:
    total_us, reached_us = 0.0, request.begin_us
    for begin_us, end_us in incidents:
        total_us += max(0, min(end_us, request.end_us) - max(begin_us, reached_us))
        reached_us = max(reached_us, end_us)
    return total_us


def mark(server: Watched, requests: list[trouble.Request]) -> list[Mark]:
    threshold_us = server.threshold_ms * 1e3
    slow = server.records("slow")
    marks = []
    for request in requests:
        seen_us = request.end_us - request.begin_us
        if seen_us <= 2 * threshold_us:
            continue
        incidents = incidents_during(request, slow)
        lengths_us = [end_us - begin_us for begin_us, end_us in incidents]
        slack_us = seen_us / 4 + threshold_us / 2
        matched = any(abs(length_us - seen_us) <= slack_us for length_us in lengths_us)
        covered = covered_us(request, incidents) >= seen_us - slack_us
        marks.append(Mark(request.kind, matched, covered))
        if not matched:
            logged = [round(length_us / 1e3) for length_us in lengths_us]
            print(f"  miss: {request.kind} of {seen_us / 1e3:.0f} ms, with incidents of {logged}")
    return marks


def tally(marks: list[Mark]) -> str:
    return f"{sum(each.matched for each in marks)} of {len(marks)}"


def try_server(server: Watched, seconds: float, rounds: int, short: bool) -> tuple[list[Mark], int]:
    """Returns the marks, and the number of false alarms under load."""
    print(server.name, flush=True)
    quiet = Quiet(server)
    count = trouble.load(server, seconds)
    alarms = quiet.alarms()
    print(f"  load: {count:,} requests, {quiet.slow} slow,", alarms or "no alarm")

    kinds = [trouble.own_stalls, trouble.freezes] + ([] if short else [trouble.beside_hogs])
    requests = [request for kind in kinds for request in kind(server, rounds)]
    time.sleep(trouble.REST_SECONDS)
    server.stop()
    marks = mark(server, requests)
    by_kind = {each.kind: [m for m in marks if m.kind == each.kind] for each in marks}
    print("  found:", ", ".join(f"{kind} {tally(own)}" for kind, own in by_kind.items()))
    return marks, len(alarms)


def run(servers: list[Watched], seconds: float, rounds: int, short: bool) -> bool:
    for server in servers:
        server.start()
        server.wait_until_ready()
    time.sleep(0.3 if short else 5)

    print(f"Idle for {seconds:g} s, with a threshold of {servers[0].threshold_ms} ms", flush=True)
    quiets = [Quiet(server) for server in servers]
    time.sleep(seconds)
    false_alarms = 0
    for quiet in quiets:
        alarms = quiet.alarms()
        false_alarms += len(alarms)
        unmeasured = f"{quiet.unmeasured_us / 1e6:.2f} s unmeasured,"
        print(f"  {quiet.server.name}: {quiet.slow} slow, {unmeasured}", alarms or "no alarm")

    marks: list[Mark] = []
    for server in servers:
        own_marks, own_alarms = try_server(server, seconds, rounds, short)
        marks += own_marks
        false_alarms += own_alarms
    own = [each for each in marks if each.kind != "hogs"]
    missed = sum(not each.matched for each in own)
    print(f"{tally(own)} of the servers' own stalls and freezes were incidents of about their")
    print(f"length, with {false_alarms} false alarms. The targets are {TARGET_SHARE:.0%} and none.")
    if hogs := [each for each in marks if each.kind == "hogs"]:
        covered = sum(each.covered for each in hogs)
        print(f"Beside hogs, {tally(hogs)} were; {covered} were covered by one incident or more.")
    # Among so few, the client's own delay can spoil one.
    allowed = 1 if short else (1 - TARGET_SHARE) * len(own)
    return bool(own) and false_alarms == 0 and missed <= allowed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with dwell's programs")
    parser.add_argument("servers", nargs="*", help="of: " + " ".join(catalogue.ALL))
    parser.add_argument("--seconds", type=float, default=60, help="of idleness, and of load")
    parser.add_argument("--rounds", type=int, default=8, help="of each kind of stall")
    parser.add_argument("--short", action="store_true", help="a quick test, on the servers in C")
    parser.add_argument("--keep", type=Path, help="copy the logs to this folder")
    flags = parser.parse_intermixed_args()
    names = flags.servers or (
        [recipe.__name__ for recipe in catalogue.IN_C] if flags.short else list(catalogue.ALL)
    )
    if unknown := set(names) - set(catalogue.ALL):
        parser.error(f"no such server: {' '.join(sorted(unknown))}")
    os.environ["PATH"] = f"{flags.programs.resolve()}:{os.environ['PATH']}"

    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        os.chmod(folder, 0o755)  # Some servers give up root.
        servers = [Watched(name, Path(folder, name), 50 if flags.short else 20) for name in names]
        for server in servers:
            if shutil.which(server.recipe.command[0]) is None:
                print(f"{server.recipe.command[0]} is not installed")
                return SKIPPED
            cleanup.callback(server.stop)
        seconds, rounds = (0.5, 1) if flags.short else (flags.seconds, flags.rounds)
        met = run(servers, seconds, rounds, flags.short)
        for server in servers if flags.keep else []:
            shutil.copy(server.folder / "dwell.jsonl", flags.keep / f"{server.name}.jsonl")
    return 0 if met else TARGET_MISSED


if __name__ == "__main__":
    sys.exit(main())
