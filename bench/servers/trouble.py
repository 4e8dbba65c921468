"""What a server is put through. Each kind of stall gives the requests that were timed in it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from watched import Watched

REST_SECONDS = 0.1


@dataclass
class Request:
    kind: str
    begin_us: float  # On the monotonic clock, as in the log.
    end_us: float


def now_us() -> float:
    return time.monotonic() * 1e6


def timed(kind: str, request: Callable[[], None]) -> Request:
    time.sleep(REST_SECONDS)
    begin_us = now_us()
    request()
    return Request(kind, begin_us, now_us())


def load(server: Watched, seconds: float) -> int:
    """Eight clients that each wait for their answer. Returns the number of requests."""
    deadline = time.monotonic() + seconds

    def keep_asking(_: int) -> int:
        count = 0
        with closing(server.connect()) as client:
            while time.monotonic() < deadline:
                client.ping()
                count += 1
        return count

    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(keep_asking, range(8)))


def own_stalls(server: Watched, rounds: int) -> Iterator[Request]:
    with closing(server.connect()) as client:
        for number in range(rounds):
            for kind, request in server.recipe.stalls.items():
                yield timed(kind, partial(client.ask, request.replace("{n}", str(number))))


def freezes(server: Watched, rounds: int) -> Iterator[Request]:
    pids = server.pids()

    def send(number: int) -> None:
        for pid in pids:
            os.kill(pid, number)

    def ask_while_frozen(seconds: float) -> None:
        send(signal.SIGSTOP)
        threading.Timer(seconds, send, [signal.SIGCONT]).start()
        time.sleep(0.002)  # For the signal to arrive.
        client.ping()

    with closing(server.connect()) as client:
        for number in range(rounds):
            yield timed("freeze", partial(ask_while_frozen, 0.15 + 0.05 * (number % 4)))


def beside_hogs(server: Watched, rounds: int) -> Iterator[Request]:
    """This comes last, since the server cannot get its priority back."""
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        return
    crowded = {min(cpus)}
    for pid in server.pids():
        for thread in map(int, os.listdir(f"/proc/{pid}/task")):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread, crowded)
                os.setpriority(os.PRIO_PROCESS, thread, 19)

    spin = "import time\nend = time.monotonic() + 120\nwhile time.monotonic() < end: pass"
    hogs = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(3)]
    try:
        for hog in hogs:
            os.sched_setaffinity(hog.pid, crowded)
        os.sched_setaffinity(0, cpus - crowded)
        with closing(server.connect()) as client:
            for _ in range(4 * rounds):
                yield timed("hogs", client.ping)
    finally:
        os.sched_setaffinity(0, cpus)
        for hog in hogs:
            hog.kill()
            hog.wait()
