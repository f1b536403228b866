"""Writes CTF traces like those of THAPI, for the cases that no recording shows.

    trace = Trace(folder)
    thread = trace.host("node0").thread(pid=100)
    with thread.phase("app:solve"):
        thread.call("lttng_ust_hip:hipMalloc", 500, {"size": 64}, {"hipResult": s32(0)})
        thread.wait(1000)
    path = trace.write()

Times are nanoseconds from the start of the trace, and pass only when a thread waits, so every
duration is known exactly. An event's class is declared by its first use, from the types of the
values: int is 64 bits unsigned, float a double, str a string, bytes a struct as THAPI records it,
and a list a sequence of 64-bit numbers; s32() and the like give other numbers. zewriter.py adds
devices.
"""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_DNS, uuid5

import ctfmetadata
from ctfmetadata import ARRAY, STRING, STRUCT, Description, EventClass

US, MS, S = 10**3, 10**6, 10**9
BOOT_NS = 1000 * S  # What the clock shows at the start of a trace.
PERIOD_NS = 1 << 32  # After which the timestamps of large headers repeat.
CALLS, SAMPLES = 0, 1
CHANNEL_NAMES = {CALLS: "blocking-channel", SAMPLES: "non-blocking-channel"}
PACKET_HEADER = struct.Struct("<I16sIQQQQQQQI")
MPI_COMM_WORLD, MPI_DOUBLE = 0x44000000, 0x4C00080B

Fields = dict[str, Any]
Record = tuple[int, int, bytes]  # An event's time, class id, and context and payload.


def _typed(base: type, code: str) -> Any:
    return type(f"{base.__name__}_{code}", (base,), {"code": code})


u8, u16, u32 = _typed(int, "B"), _typed(int, "H"), _typed(int, "I")
s8, s16, s32, s64 = _typed(int, "b"), _typed(int, "h"), _typed(int, "i"), _typed(int, "q")
f32 = _typed(float, "f")

_KINDS = {int: "Q", bool: "B", float: "d", str: STRING, bytes: STRUCT, list: ARRAY}


def _kind_of(value: Any) -> str:
    return getattr(value, "code", None) or _KINDS[type(value)]


def _encode(kind: str, value: Any) -> bytes:
    if kind == STRING:
        return value.encode(errors="surrogateescape") + b"\0"
    if kind == STRUCT:
        return struct.pack("<I", len(value)) + value
    if kind == ARRAY:
        return struct.pack(f"<I{len(value)}Q", len(value), *value)
    return struct.pack("<" + kind, value)


class Thread:
    """Records events at its time `now`, into the stream of its `cpu`. Both may be assigned."""

    def __init__(self, host: "Host", pid: int, tid: int, cpu: int, channel: int) -> None:
        self.host, self.pid, self.tid, self.cpu, self.channel = host, pid, tid, cpu, channel
        self.now = 0
        self._context = struct.pack("<ii", pid, tid)

    def wait(self, duration_ns: int) -> None:
        self.now += duration_ns

    def wait_until(self, time_ns: int) -> None:
        self.now = max(self.now, time_ns)

    def emit(self, name: str, /, **fields: Any) -> None:
        """Records one event. Every use of a name must give the same fields in the same order."""
        event = self.host.description.classes.get(name) or self.host.declare(
            name, fields, self.channel
        )
        assert len(fields) == len(event.fields), f"{name} has the fields {list(event.fields)}"
        payload = b"".join(map(_encode, event.fields.values(), fields.values()))
        self.host.streams[event.channel, self.cpu].records.append(
            (self.now, event.id, self._context + payload)
        )

    def call(
        self, name: str, duration_ns: int, entry: Fields | None = None, exit: Fields | None = None
    ) -> None:
        """A whole call of "PROVIDER:FUNCTION", with the fields of its two events."""
        self.emit(name + "_entry", **entry or {})
        self.now += duration_ns
        self.emit(name + "_exit", **exit or {})

    @contextmanager
    def calling(
        self, name: str, entry: Fields | None = None, exit: Fields | None = None
    ) -> Iterator[None]:
        """A call that lasts as long as the body."""
        self.emit(name + "_entry", **entry or {})
        yield
        self.emit(name + "_exit", **exit or {})

    def begin_phase(self, name: str) -> None:
        """Begins the ITT task "DOMAIN:TASK"."""
        domain, task = name.split(":", 1)
        self.emit(
            "lttng_ust_itt:__itt_task_begin",
            domain=zlib.crc32(domain.encode()),
            domain__nameA_val=domain,
            name__strA_val=task,
        )

    def end_phase(self, name: str) -> None:
        self.emit("lttng_ust_itt:__itt_task_end", domain=zlib.crc32(name.split(":")[0].encode()))

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self.begin_phase(name)
        yield
        self.end_phase(name)

    def mpi(self, function: str, duration_ns: int, count: int | None = None) -> None:
        """An MPI call, which moves `count` doubles if that is given."""
        entry = {} if count is None else {"count": s32(count), "datatype": s32(MPI_DOUBLE)}
        self.call(f"lttng_ust_mpi:{function}", duration_ns, entry, {"mpiResult": s32(0)})

    def mpi_rank(self, rank: int) -> None:
        """Tells the rank of the process, as the later tracers do."""
        exit = {"mpiResult": s32(0), "rank_val": s32(rank)}
        self.call("lttng_ust_mpi:MPI_Comm_rank", 100, {"comm": s32(MPI_COMM_WORLD)}, exit)


@dataclass
class Packet:
    begin_ns: int
    end_ns: int
    body: bytes
    discarded: int = 0  # Events, just before this packet.
    skipped: int = 0  # Packets, likewise.


@dataclass
class Stream:
    records: list[Record] = field(default_factory=list)
    losses: list[tuple[int, int, bool]] = field(default_factory=list)


class Host:
    def __init__(self, trace: "Trace", name: str) -> None:
        self.trace, self.name = trace, name
        self.folder = trace.path / name / "ust/uid/1000/64-bit"
        self.description = Description(
            name, uuid5(NAMESPACE_DNS, f"{name}.{trace.session}"), trace.header
        )
        self.streams: dict[tuple[int, int], Stream] = defaultdict(Stream)
        self.threads: list[Thread] = []
        self.end_ns = 0  # The last packets end here, or when the last thread does.
        self.repeat_from_ns, self.repeats = 0, 1

    def thread(
        self, pid: int = 100, tid: int | None = None, cpu: int | None = None, channel: int = CALLS
    ) -> Thread:
        cpu = len(self.threads) % self.trace.cpus if cpu is None else cpu
        self.threads.append(Thread(self, pid, pid if tid is None else tid, cpu, channel))
        return self.threads[-1]

    def declare(self, name: str, fields: Fields, channel: int = CALLS) -> EventClass:
        """Declares a class, which need never occur, from a sample of its fields."""
        classes = self.description.classes
        kinds = {key: _kind_of(value) for key, value in fields.items()}
        return classes.setdefault(name, EventClass(name, len(classes), channel, kinds))

    def discard(
        self, begin_ns: int, end_ns: int, cpu: int = 0, channel: int = CALLS, packet: bool = False
    ) -> None:
        """Loses a stream's events of [begin, end): counted as discarded, or as one whole packet."""
        self.streams[channel, cpu].losses.append((begin_ns, end_ns, packet))

    def repeat(self, begin_ns: int, times: int) -> None:
        """Makes the calls of the PERIOD_NS from `begin_ns` happen `times` in all, and delays those
        that follow. This costs no more than writing the bytes."""
        assert self.trace.header == "large"
        self.repeat_from_ns, self.repeats = begin_ns, times

    def last_ns(self) -> int:
        """The time at which the trace ends."""
        delay = (self.repeats - 1) * PERIOD_NS
        ends = [thread.now + (delay if thread.channel == CALLS else 0) for thread in self.threads]
        return max([self.end_ns, *ends])

    def _event_header(self, class_id: int, time_ns: int, previous_ns: int) -> bytes:
        clock = BOOT_NS + time_ns
        if self.trace.header == "large":
            if class_id < 0xFFFF and time_ns - previous_ns < 1 << 32:
                return struct.pack("<HI", class_id, clock & 0xFFFFFFFF)
            return struct.pack("<HIQ", 0xFFFF, class_id, clock)
        if class_id < 31 and time_ns - previous_ns < 1 << 27:
            return struct.pack("<I", class_id | (clock & 0x7FFFFFF) << 5)
        return struct.pack("<BIQ", 31, class_id, clock)

    def _pack(self, records: list[Record], begin_ns: int | None = None) -> list[Packet]:
        packets: list[Packet] = []
        room = self.trace.packet_bytes - PACKET_HEADER.size
        body = bytearray()
        begin = previous = records[0][0] if begin_ns is None and records else begin_ns or 0
        for time_ns, class_id, data in records:
            if body and len(body) + len(data) + 14 > room:
                packets.append(Packet(begin, previous, bytes(body)))
                body, begin, previous = bytearray(), time_ns, time_ns
            body += self._event_header(class_id, time_ns, previous) + data
            previous = time_ns
        if body or begin_ns is not None:
            packets.append(Packet(begin, previous, bytes(body)))
        return packets

    def _repeated_packets(self, records: list[Record]) -> list[Packet]:
        begin, end = self.repeat_from_ns, self.repeat_from_ns + PERIOD_NS
        packets = self._pack([record for record in records if record[0] < begin], 0)
        block = self._pack([record for record in records if begin <= record[0] < end])
        for delay in range(0, self.repeats * PERIOD_NS, PERIOD_NS):
            packets += [Packet(p.begin_ns + delay, p.end_ns + delay, p.body) for p in block]
        return packets + self._pack([(t + delay, *rest) for t, *rest in records if t >= end])

    def _lossy_packets(self, stream: Stream) -> list[Packet]:
        packets: list[Packet] = []
        resume = discarded = skipped = 0
        for begin, end, whole_packet in [*sorted(stream.losses), (1 << 63, 1 << 63, False)]:
            run = self._pack([r for r in stream.records if resume <= r[0] < begin], resume)
            run[0].discarded, run[0].skipped = discarded, skipped
            packets += run
            lost = sum(begin <= record[0] < end for record in stream.records)
            resume, discarded, skipped = end, 0 if whole_packet else lost, int(whole_packet)
        return packets

    def _write_stream(self, channel: int, cpu: int, end_ns: int) -> None:
        stream = self.streams[channel, cpu]
        stream.records.sort(key=itemgetter(0))
        repeats = self.repeats > 1 and channel == CALLS
        packets = self._repeated_packets(stream.records) if repeats else self._lossy_packets(stream)
        packets[-1].end_ns = max(packets[-1].end_ns, end_ns)
        name = f"{CHANNEL_NAMES[channel]}_{cpu}"
        index = struct.pack(">IIII", 0xC1F1DCC1, 1, 1, 72)
        number = discarded = 0
        with open(self.folder / name, "wb") as file:
            for packet in packets:
                number += packet.skipped
                discarded += packet.discarded
                content = PACKET_HEADER.size + len(packet.body)
                size = content + -content % min(4096, self.trace.packet_bytes)
                times = BOOT_NS + packet.begin_ns, BOOT_NS + packet.end_ns
                entry = file.tell(), size * 8, content * 8, *times, discarded, channel, cpu, number
                index += struct.pack(">9Q", *entry)
                header = 0xC1FC1FC1, self.description.uuid.bytes, channel, cpu
                context = *times, content * 8, size * 8, number, discarded, cpu
                file.write(PACKET_HEADER.pack(*header, *context))
                file.write(packet.body)
                file.write(bytes(size - content))
                number += 1
        if self.trace.index:
            (self.folder / "index").mkdir(exist_ok=True)
            (self.folder / "index" / f"{name}.idx").write_bytes(index)

    def write(self) -> None:
        self.folder.mkdir(parents=True)
        render = ctfmetadata.tsdl if self.trace.ctf == 1 else ctfmetadata.ctf2
        metadata = render(self.description).encode()
        if self.trace.packetized:
            metadata = ctfmetadata.packetize(metadata, self.description.uuid, self.trace.ctf)
        (self.folder / "metadata").write_bytes(metadata)
        end_ns = self.last_ns()
        cpus = {cpu for _, cpu in self.streams} | set(range(self.trace.cpus))
        for channel in self.description.channels():
            for cpu in sorted(cpus):
                self._write_stream(channel, cpu, end_ns)


@dataclass
class Trace:
    path: Path
    ctf: int = 1  # 1 for CTF 1.8, or 2.
    header: str = "large"  # Or "compact".
    packetized: bool = True  # The metadata.
    index: bool = True
    cpus: int = 2  # Each has a stream per channel.
    packet_bytes: int = 1 << 20
    session: str = "test"  # With a host's name, it gives the UUID.
    hosts: dict[str, Host] = field(default_factory=dict)

    def host(self, name: str = "node0") -> Host:
        if name not in self.hosts:
            self.hosts[name] = Host(self, name)
        return self.hosts[name]

    def write(self) -> Path:
        for host in self.hosts.values():
            host.write()
        (self.path / "thapi_metadata.yaml").write_text("---\n:type: lttng\n")
        return self.path
