"""One server under `dwell run`, in a folder of its own."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import catalogue
import clients

Record = dict[str, Any]


class Watched:
    def __init__(self, name: str, folder: Path, threshold_ms: int) -> None:
        self.name = name
        self.folder = folder
        self.port = catalogue.free_port()
        self.recipe = catalogue.ALL[name](self.port)
        self.threshold_ms = threshold_ms
        self.started: list[subprocess.Popen[bytes]] = []

    def start(self) -> None:
        self.folder.mkdir(mode=0o755)
        for name, text in self.recipe.files.items():
            (self.folder / name).write_text(text)
        variables = os.environ | {"HOME": str(self.folder)}
        for name, value in self.recipe.variables.items():
            variables[name] = value.replace("{folder}", str(self.folder))

        flags = ["--quiet", f"--threshold={self.threshold_ms}ms", "--socket=dwell.sock"]
        with (self.folder / "output").open("wb") as output:
            for command in (self.recipe.helper, ["dwell", "run", *flags, *self.recipe.command]):
                if command:
                    self.started.append(
                        subprocess.Popen(
                            command, cwd=self.folder, env=variables, stdout=output, stderr=output
                        )
                    )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self.started[-1].poll() is None and time.monotonic() < deadline:
            try:
                client = self.connect()
            except OSError:
                time.sleep(0.05)
                continue
            client.ping()
            self.recipe.fill(client)
            client.close()
            return
        raise RuntimeError(f"{self.name} did not start:\n{(self.folder / 'output').read_text()}")

    def stop(self) -> None:
        while self.started:
            process = self.started.pop()
            process.terminate()
            process.wait(60)

    def connect(self) -> clients.Client:
        return self.recipe.client(self.port)

    def stats(self) -> Record:
        command = ["dwell", "stats", "--json", "--socket", str(self.folder / "dwell.sock")]
        reply: Record = json.loads(subprocess.check_output(command))
        return reply

    def pids(self) -> list[int]:
        return [process["pid"] for process in self.stats()["processes"]]

    def records(self, kind: str) -> list[Record]:
        lines = (self.folder / "dwell.jsonl").read_text().split("\n")[:-1]
        return [record for record in map(json.loads, lines) if record["kind"] == kind]
