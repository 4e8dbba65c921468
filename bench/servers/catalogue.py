"""The servers: how each is started, and the requests that stall it."""

import os
import shutil
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import clients

PROGRAMS = Path(__file__).resolve().parent / "programs"


@dataclass
class Recipe:
    command: list[str]
    client: type[clients.Client]
    # By name. "{n}" stands for a number that is new each time.
    stalls: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    fill: Callable[[clients.Client], None] = lambda _: None
    # A program that it needs beside it, which is not watched.
    helper: list[str] = field(default_factory=list)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def named(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def redis(port: int) -> Recipe:
    flags = f"--bind 127.0.0.1 --port {port} --enable-debug-command yes --save".split()
    return Recipe(
        ["redis-server", *flags, ""],
        clients.Client,
        {
            "sleep": "debug sleep 0.15",
            "keys": "keys *none*",
            "lua": "eval 'for i = 1, 3e7 do end' 0",
            "save": "save",
        },
        fill=lambda client: client.ask("debug populate 600000"),
    )


def mosquitto(port: int) -> Recipe:
    def retain(client: clients.Client) -> None:
        mqtt = clients.Mqtt
        topics = (mqtt.text(f"{i % 300}/{i}") + b"x" for i in range(60_000))
        client.socket.sendall(b"".join(mqtt.packet(mqtt.RETAINED_PUBLISH, t) for t in topics))
        client.ping()

    settings = f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
    return Recipe(
        ["mosquitto", "-c", "mosquitto.conf"],
        clients.Mqtt,
        {"wildcards": " ".join(f"+/+/{{n}}-{i}" for i in range(60))},
        files={"mosquitto.conf": settings},
        fill=retain,
    )


def nginx(port: int) -> Recipe:
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    settings = f"""
        daemon off; pid nginx.pid; worker_processes 2; events {{}}
        http {{
          access_log off; keepalive_requests 1000000000; keepalive_timeout 1h;
          {" ".join(f"{name}_temp_path {name};" for name in folders)}
          server {{
            listen 127.0.0.1:{port};
            location /ping {{ return 200 ok; }}
            location /password {{ auth_basic test; auth_basic_user_file users; }}
          }}
        }}"""
    return Recipe(
        ["nginx", "-e", "stderr", "-p", ".", "-c", "nginx.conf"],
        clients.Http,
        named("password"),
        files={"nginx.conf": settings, "users": "a:$6$rounds=300000$salt$none\n"},
    )


def memcached(port: int) -> Recipe:
    def store(client: clients.Client) -> None:
        size = 200 << 20
        client.socket.sendall(b"set large 0 0 %d\r\n" % size + bytes(size) + b"\r\n")
        client.line()

    user = ["-u", "nobody"] if os.geteuid() == 0 else []
    return Recipe(
        ["memcached", *f"-l 127.0.0.1 -p {port} -m 1024 -I 256m".split(), *user],
        clients.Memcached,
        {"append": "append large 0 0 1\r\nx"},
        fill=store,
    )


def shared_epoll(port: int) -> Recipe:
    return Recipe(["dwell-bench-shared-epoll", str(port)], clients.Client, named("spin", "sleep"))


def node(port: int) -> Recipe:
    return Recipe(
        ["node", "--expose-gc", str(PROGRAMS / "server.js"), str(port)],
        clients.Http,
        named("spin", "allocate", "collect", "hash", "child", "wait"),
    )


def asyncio(port: int) -> Recipe:
    return Recipe(
        [sys.executable, str(PROGRAMS / "server.py"), str(port)],
        clients.Client,
        named("spin", "sleep", "lock", "child", "backend"),
    )


def jvm(port: int) -> Recipe:
    # On a small machine the default collector would run on the loop's thread, which is too easy.
    return Recipe(
        ["java", "-XX:+UseG1GC", "-Xmx1g", str(PROGRAMS / "Server.java"), str(port)],
        clients.Client,
        named("spin", "sleep", "collect", "future"),
    )


def rabbitmq(port: int) -> Recipe:
    # Debian's own script insists on its user and its folders, so this goes past it.
    script = Path(shutil.which("rabbitmq-server") or "/usr/sbin/rabbitmq-server").resolve()
    installed = sorted(script.parents[2].glob("**/rabbitmq_server-*/sbin/rabbitmq-server"))
    mapper = str(free_port())
    return Recipe(
        [str(installed[-1]) if installed else "rabbitmq-server"],
        clients.Amqp,
        {},  # Erlang preempts its processes, so no request stalls it.
        files={"rabbitmq.conf": f"listeners.tcp.1 = 127.0.0.1:{port}\n", "plugins": "[].\n"},
        variables={
            "ERL_EPMD_PORT": mapper,
            "RABBITMQ_NODENAME": "bench@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": "{folder}/rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": "{folder}/plugins",
            "RABBITMQ_MNESIA_BASE": "{folder}/data",
            "RABBITMQ_LOG_BASE": "{folder}",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": (
                "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
            ),
        },
        helper=["epmd", "-address", "127.0.0.1", "-port", mapper],
    )


IN_C = (redis, mosquitto, nginx, memcached, shared_epoll)
ALL = {recipe.__name__: recipe for recipe in (*IN_C, node, asyncio, jvm, rabbitmq)}
