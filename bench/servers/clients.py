"""Just enough of each protocol to time a request."""

import socket
import struct


class Client:
    """One connection on loopback. `ping` is the cheapest request that the server answers."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise ConnectionError("the server closed the connection")
        return data

    def line(self) -> bytes:
        return self.read(1) + self.stream.readline()

    def ask(self, request: str) -> None:
        self.socket.sendall(request.encode() + b"\r\n")
        self.line()

    def ping(self) -> None:
        self.ask("ping")


class Memcached(Client):
    def ping(self) -> None:
        self.ask("get nothing")


class Http(Client):
    def ask(self, request: str) -> None:
        # The password is for nginx, which hashes it.
        head = f"GET /{request} HTTP/1.1\r\nHost: test\r\nAuthorization: Basic YTpi\r\n\r\n"
        self.socket.sendall(head.encode())
        size = 0
        while (header := self.line().lower()) != b"\r\n":
            if header.startswith(b"content-length:"):
                size = int(header.split(b":")[1])
        self.read(size)


class Mqtt(Client):
    CONNECT, RETAINED_PUBLISH, SUBSCRIBE, PING, PONG = 0x10, 0x31, 0x82, 0xC0, 0xD0

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.socket.sendall(self.packet(self.CONNECT, b"\0\4MQTT\4\2\0\0\0\0"))
        self.read(4)

    @staticmethod
    def packet(kind: int, body: bytes) -> bytes:
        head, size = [kind], len(body)
        while size > 127:
            head.append(size % 128 + 128)
            size //= 128
        return bytes([*head, size]) + body

    @staticmethod
    def text(text: str) -> bytes:
        return struct.pack(">H", len(text)) + text.encode()

    def answer(self) -> None:
        self.read(self.read(2)[1])

    def ask(self, request: str) -> None:
        """Subscribes to each filter in the request. None may match, or come twice."""
        filters = b"".join(self.text(each) + b"\0" for each in request.split())
        self.socket.sendall(self.packet(self.SUBSCRIBE, b"\0\1" + filters))
        self.answer()

    def ping(self) -> None:
        self.socket.sendall(self.packet(self.PING, b""))
        self.answer()


class Amqp(Client):
    """AMQP 0-9-1. Its ping publishes a message to a queue and takes it back."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.socket.sendall(b"AMQP\0\0\x09\1")
        self.frame()
        self.call(0, 10, 11, b"\0\0\0\0\5PLAIN\0\0\0\x0c\0guest\0guest\5en_US")  # start-ok
        self.socket.sendall(self.method(0, 10, 31, struct.pack(">HIH", 1, 131072, 0)))  # tune-ok
        self.call(0, 10, 40, b"\1/\0\0")  # open
        self.call(1, 20, 10, b"\0")  # channel.open
        declared = self.call(1, 50, 10, b"\0\0\0\x04\0\0\0\0")  # An exclusive queue.
        self.queue = declared[4 : 5 + declared[4]]

    @staticmethod
    def framed(kind: int, channel: int, body: bytes) -> bytes:
        return struct.pack(">BHI", kind, channel, len(body)) + body + b"\xce"

    def method(self, channel: int, group: int, number: int, arguments: bytes) -> bytes:
        return self.framed(1, channel, struct.pack(">HH", group, number) + arguments)

    def frame(self) -> bytes:
        return self.read(struct.unpack(">BHI", self.read(7))[2] + 1)

    def call(self, channel: int, group: int, number: int, arguments: bytes) -> bytes:
        self.socket.sendall(self.method(channel, group, number, arguments))
        return self.frame()

    def ping(self) -> None:
        publish = self.method(1, 60, 40, b"\0\0\0" + self.queue + b"\0")
        content = self.framed(2, 1, struct.pack(">HHQH", 60, 0, 1, 0)) + self.framed(3, 1, b"x")
        get = self.method(1, 60, 70, b"\0\0" + self.queue + b"\1")
        self.socket.sendall(publish + content + get)
        if self.frame()[:4] == struct.pack(">HH", 60, 71):  # get-ok
            self.frame()
            self.frame()
