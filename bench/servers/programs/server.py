"""An asyncio server on the port in its argument. Each line that it reads names a way to stall."""

import asyncio
import socket
import subprocess
import sys
import threading
import time

STALL_SECONDS = 0.15


def spin() -> None:
    end = time.monotonic() + STALL_SECONDS
    while time.monotonic() < end:
        pass


def wait_for_lock() -> None:
    lock = threading.Lock()
    lock.acquire()
    threading.Timer(STALL_SECONDS, lock.release).start()
    lock.acquire()


def ask_backend() -> None:
    with socket.create_server(("127.0.0.1", 0)) as backend:
        threading.Timer(STALL_SECONDS, lambda: backend.accept()[0].close()).start()
        with socket.create_connection(backend.getsockname(), timeout=5) as connection:
            connection.recv(1)


def run_child() -> None:
    subprocess.run(["sleep", str(STALL_SECONDS)], capture_output=True, check=True)


STALLS = {
    b"spin": spin,
    b"sleep": lambda: time.sleep(STALL_SECONDS),
    b"lock": wait_for_lock,
    b"backend": ask_backend,
    b"child": run_child,
}


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        if stall := STALLS.get(line.strip()):
            stall()
        writer.write(b"ok\n")
    writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]))
    await server.serve_forever()


asyncio.run(main())
