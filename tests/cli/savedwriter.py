"""Writes iprof's saved forms, for the cases that no recording shows.

    saved = Saved(folder)
    saved.call("zeInit", ts=0, dur=500)
    saved.operation("dgemm", ts=1000, dur=8000, did=uuid_sum(uuid))
    path = saved.write()

Times are nanoseconds from the start of the trace. Events keep the order in which they are given.
"""

import struct
from pathlib import Path
from typing import Any

EPOCH_NS = 1_800_000_000 * 10**9
ZE, OPENCL, CUDA, MPI, ITT = 1, 2, 3, 7, 9

_TYPES = {str: "string", int: "integer { size = 64; align = 8; }"}
_TYPES[float] = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }"
_PROLOGUE = """/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le;
        packet.header := struct { integer { size = 32; align = 8; } magic; }; };
stream { event.header := struct { integer { size = 64; align = 8; } id; }; };
"""


def uuid_sum(uuid: bytes) -> int:
    """How operations name a Level Zero device."""
    return sum(struct.unpack("<QQ", uuid)) % 2**64


def uuid_hash(uuid: bytes) -> int:
    """How samples name a card: FNV-1a."""
    value = 0xCBF29CE484222325
    for byte in uuid:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def _declare(fields: dict[str, Any]) -> str:
    return "struct { " + "".join(f"{_TYPES[type(v)]} _{k}; " for k, v in fields.items()) + "}"


def _encode(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode() + b"\0"
    return struct.pack("<d" if isinstance(value, float) else "<Q", value)


class Saved:
    def __init__(self, path: Path, host: str = "node0") -> None:
        self.path, self.host = path, host
        self.classes: dict[str, str] = {}
        self.stream = bytearray(struct.pack("<I", 0xC1FC1FC1))

    def emit(self, event: str, context: dict[str, Any], /, **payload: Any) -> None:
        context = {"hostname": self.host} | context
        declaration = f"context := {_declare(context)}; fields := {_declare(payload)};"
        self.classes.setdefault(event, declaration)
        values = list(self.classes).index(event), *context.values(), *payload.values()
        self.stream += b"".join(map(_encode, values))

    def _interval(self, kind: str, ts: int, backend: int, tid: int, **payload: Any) -> None:
        context = {"vpid": 100, "vtid": tid, "ts": EPOCH_NS + ts, "backend": backend}
        self.emit(f"lttng:{kind}", context, **payload)

    def call(
        self, name: str, ts: int, dur: int, backend: int = ZE, tid: int = 100, err: int = 0
    ) -> None:
        self._interval("host", ts, backend, tid, name=name, dur=dur, err=err)

    def operation(self, name: str, ts: int, dur: int, did: int = 1, err: int = 0) -> None:
        self._interval("device", ts, ZE, 100, name=name, dur=dur, did=did, sdid=0, err=err)

    def traffic(self, name: str, ts: int, size: int, backend: int = ZE) -> None:
        self._interval("traffic", ts, backend, 100, name=name, size=size)

    def sample(self, kind: str, ts: int, **payload: Any) -> None:
        self.emit(f"sampling:{kind}", {"ts": EPOCH_NS + ts}, **payload)

    def power(self, uuid: bytes, domain: int, ts: int, watts: int) -> None:
        did = uuid_hash(uuid)
        self.sample("power", ts, did=did, deviceIdx=0, hPower=domain, domain=domain, power=watts)

    def write(self) -> Path:
        folder = self.path / self.host / "trace"
        folder.mkdir(parents=True)
        events = (
            f'event {{ name = "{name}"; id = {number}; {declaration} }};\n'
            for number, (name, declaration) in enumerate(self.classes.items())
        )
        (folder / "metadata").write_text(_PROLOGUE + "".join(events))
        (folder / "stream").write_bytes(self.stream)
        return self.path
