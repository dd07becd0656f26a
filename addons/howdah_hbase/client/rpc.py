"""One connection to one service of an HBase server."""

from __future__ import annotations

import socket
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah_hbase.client import messages as pb
from howdah_hbase.client.wire import delimited, read_delimited

_PREAMBLE = b"HBas\x00\x50"  # Version 0, with simple authentication.
_CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec"
# Servers send a client that states no version the replies of HBase 1, which cost them a copy.
_SPEAKS = pb.VersionInfo(
    version="2.0.0", url="", revision="", user="", date="", src_checksum="",
    version_major=2, version_minor=0,
)  # fmt: skip
_MAX_REPLY_BYTES = 1 << 30
# These are marked "do not retry", which is true of the scanner, but not of the scan.
_LOST_SCANNER = {
    "LeaseException",
    "OutOfOrderScannerNextException",
    "ScannerResetException",
    "UnknownScannerException",
}


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Refused(HowdahError):
    """HBase's answer will be the same however often it is asked."""


def server_error(java_class: str, trace: str, is_final: bool) -> Refused | ConnectionError:
    """Turn a server's exception into one that says whether to try again."""
    kind = java_class.rpartition(".")[2]
    message = trace.partition("\n")[0].removeprefix(java_class).lstrip(": ")[:400]
    if is_final and kind not in _LOST_SCANNER:
        causes = [line for line in trace.splitlines() if line.startswith("Caused by: ")]
        return Refused(" ".join([f"HBase refused: {kind}: {message}", *causes[-1:]])[:800])
    return ConnectionError(f"{kind}: {message}")


class Channel:
    """Carries one call at a time. After an `OSError` it is of no more use."""

    def __init__(self, address: Address, service: str, user: str, timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        self._calls = 0
        try:
            self._socket = socket.create_connection(address, timeout)
        except OSError as error:
            raise ConnectionError(f"{address}: {error.strerror or error}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")
        header = pb.ConnectionHeader(
            user_info=pb.UserInformation(effective_user=user),
            service_name=service,
            cell_block_codec_class=_CODEC,
            version_info=_SPEAKS,
        )
        self._greeting = _PREAMBLE + len(header).to_bytes(4) + header

    def call(self, method: str, request: bytes, cells: bytes = b"") -> bytes:
        self.send(method, request, cells)
        return self.receive()[0]

    def send(self, method: str, request: bytes, cells: bytes = b"") -> None:
        self._calls += 1
        header = pb.RequestHeader(
            call_id=self._calls,
            method_name=method,
            request_param=True,
            cell_block_meta=pb.CellBlockMeta(length=len(cells)) if cells else None,
            timeout=int(self._timeout * 1000),
        )
        body = delimited(header) + delimited(request)
        size = (len(body) + len(cells)).to_bytes(4)
        self._socket.sendall(b"".join((self._greeting, size, body, cells)))
        self._greeting = b""

    def receive(self) -> tuple[bytes, bytes]:
        """Return the reply to the last call, and the block of cells that came with it."""
        if (size := int.from_bytes(self._read(4))) > _MAX_REPLY_BYTES:
            raise ConnectionError(f"{self._address} does not answer as HBase does")
        raw, at = read_delimited(frame := self._read(size), 0)
        header = pb.ResponseHeader.read(raw)
        if header.all("exception"):
            fault = pb.ExceptionResponse.read(header.bytes("exception"))
            kind, trace = fault.text("exception_class_name"), fault.text("stack_trace")
            raise server_error(kind, trace, bool(fault.number("do_not_retry")))
        if header.number("call_id") != self._calls:
            raise ConnectionError(f"{self._address} answered another call")
        reply, at = read_delimited(frame, at)
        return reply, frame[at:]

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def _read(self, size: int) -> bytes:
        try:
            data = self._replies.read(size)
        except OSError as error:
            raise ConnectionError(f"{self._address}: {error.strerror or error}") from None
        if len(data) < size:
            raise ConnectionError(f"{self._address} closed the connection")
        return data
