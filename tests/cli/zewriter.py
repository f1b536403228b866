"""Simulates Level Zero devices and the programs that use them, on top of ctfwriter.py.

    node = Node(trace.host(), cards=1, tiles=2)
    app = Program(node)
    queue = app.command_list(tile=1)
    with app.thread.phase("app:solve"):
        app.launch(queue, "dgemm", 200 * MS, watts=150)
        app.synchronize(queue)
    app.finish()
    node.sample()
    path = trace.write()

A call takes `Program.call_ns`. An operation starts when its call has returned and the one before it
in its list has ended. `Node.operations` holds what really ran.
"""

import copy
import itertools
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ctfwriter import MS, PERIOD_NS, SAMPLES, Fields, Host, Thread, s32, u32

ZE = "lttng_ust_ze:"
SUCCESS = {"zeResult": s32(0)}
FIRST, LATER = "first", "later"  # Generations of the tracer.

Curve = Callable[[int, int, int], float]  # Of card, tile and time.


@dataclass
class Command:
    name: str
    duration_ns: int
    watts: float  # Above idle.
    event: int | None  # None if the tracer does not time it.


@dataclass
class Operation:
    command: Command
    card: int
    tile: int | None  # None for the whole card.
    start_ns: int
    end_ns: int


@dataclass
class CommandList:
    handle: int
    card: int
    tile: int | None
    immediate: bool
    commands: list[Command] = field(default_factory=list)
    unreported: list[Operation] = field(default_factory=list)
    free_ns: int = 0


@dataclass
class Node:
    """The cards of one host."""

    host: Host
    cards: int = 1
    tiles: int = 2
    tick_ns: int = 1
    drift_ppm: float = 0
    first_tick: int = 0
    timestamp_bits: int = 32
    idle_watts: float = 100  # Of a tile.
    card_watts: float = 40  # Beyond its tiles.
    cap_watts: float = float("inf")  # Of a tile.
    operations: list[Operation] = field(default_factory=list)

    def ticks(self, time_ns: int) -> int:
        return self.first_tick + (time_ns + round(time_ns * self.drift_ppm / 1e6)) // self.tick_ns

    def properties(self, card: int, tile: int | None) -> bytes:
        """A ze_device_properties_t."""
        uuid = bytes([0x86, 0x80, 0xD6, 0x0B, 0, 0, card + 1]).ljust(15, b"\0")
        return struct.pack(
            "<I12xII4xII44xQII16s256s",
            *(3, 1, 0x8086, 0 if tile is None else 2, tile or 0),
            *(self.tick_ns, self.timestamp_bits, self.timestamp_bits),
            *(uuid + bytes([0 if tile is None else tile + 1]), b"Simulated GPU"),
        )

    def _joules_of(self, card: int, tile: int) -> Callable[[int], float]:
        """What the tile has drawn up to a time, given its operations."""
        steps: dict[int, float] = defaultdict(float)
        for operation in self.operations:
            if operation.card == card and operation.tile in (tile, None):
                watts = operation.command.watts / (self.tiles if operation.tile is None else 1)
                steps[operation.start_ns] += watts
                steps[operation.end_ns] -= watts
        times = sorted({0, *steps})
        sums = itertools.accumulate(steps[time] for time in times)
        power = [min(self.cap_watts, self.idle_watts + watts) for watts in sums]
        parts = (watts * (end - begin) / 1e9 for watts, begin, end in zip(power, times, times[1:]))
        joules = [0.0, *itertools.accumulate(parts)]

        def once(time_ns: int) -> float:
            step = bisect_right(times, time_ns) - 1
            return joules[step] + power[step] * (time_ns - times[step]) / 1e9

        def repeated(time_ns: int) -> float:
            begin = self.host.repeat_from_ns
            done = min(max(time_ns - begin, 0) // PERIOD_NS, self.host.repeats - 1)
            return once(time_ns - done * PERIOD_NS) + done * (once(begin + PERIOD_NS) - once(begin))

        return repeated

    def sample(
        self,
        period_ns: int = 50 * MS,
        end_ns: int | None = None,
        joules: Curve | None = None,
        mhz: Curve | None = None,
        card_counters: bool = True,
        tile_counters: bool = True,
        twice: bool = False,
    ) -> None:
        """Records Sysman's counters from time 0 to the first sample at or after `end_ns`, by
        default the end of the program. `joules` replaces what the operations make each tile draw
        up to a time, and `mhz` adds frequencies. The first tracer writes every event `twice`."""
        end_ns = self.host.last_ns() if end_ns is None else end_ns
        sampler = self.host.thread(pid=99, channel=SAMPLES)
        places = list(itertools.product(range(self.cards), range(self.tiles)))
        drawn = {} if joules else {place: self._joules_of(*place) for place in places}
        curve = joules or (lambda card, tile, time_ns: drawn[card, tile](time_ns))
        domains = [None] * card_counters + list(range(self.tiles)) * tile_counters

        def emit(name: str, card: int, **fields: object) -> None:
            for _ in range(1 + twice):
                sampler.emit(f"lttng_ust_ze_sampling:{name}", hDevice=0x5000 + card, **fields)

        def handle(card: int, tile: int | None) -> int:
            return 0x6000 + card * 64 + (0 if tile is None else tile + 1)

        for card in range(self.cards):
            whole = bytes(16) + self.properties(card, None) + struct.pack("<I388x", self.tiles)
            emit("deviceProperties", card, deviceIdx=u32(card), pDeviceProperties_val=whole)
            for tile in domains:
                power = struct.pack("<I12xII16x", 13, tile is not None, tile or 0)
                emit(
                    "powerProperties", card, hPowers=handle(card, tile), pPowerProperties_val=power
                )
            for tile in range(self.tiles if mhz else 0):
                clock = struct.pack("<I16xII20x", 9, 1, tile)
                emit(
                    "freqProperties", card, hFrequency=handle(card, tile), pFreqProperties_val=clock
                )
        for now in range(0, end_ns + period_ns, period_ns):
            sampler.now = now
            for card in range(self.cards):
                tiles = [curve(card, tile, now) for tile in range(self.tiles)]
                for tile in domains:
                    value = (
                        sum(tiles) + self.card_watts * now / 1e9 if tile is None else tiles[tile]
                    )
                    reading = struct.pack("<QQ", 10**9 + round(value * 1e6), now // 1000)
                    emit("gpu_energy", card, hPowers=handle(card, tile), pEnergyCounter_val=reading)
                for tile in range(self.tiles if mhz else 0):
                    state = struct.pack("<48xd8x", mhz(card, tile, now))
                    emit("gpu_frequency", card, hFrequency=handle(card, tile), pFreqState_val=state)


class Program:
    """One thread of a process that uses Level Zero."""

    def __init__(
        self, node: Node, pid: int = 100, tracer: str = LATER, call_ns: int = 1000
    ) -> None:
        self.node, self.tracer, self.call_ns = node, tracer, call_ns
        self.thread: Thread = node.host.thread(pid)
        self.kernels: dict[str, int] = {}
        self.lists: list[CommandList] = []
        self._handles = itertools.count(0x55000000, 0x40)
        self._addresses = itertools.count(1 << 44, 1 << 40)
        for card in range(node.cards):
            for tile in [None, *range(node.tiles)]:
                handles = {"hDevice": self.device(card, None)}
                if tile is not None:
                    handles["hSubDevice"] = self.device(card, tile)
                self.thread.emit(
                    "lttng_ust_ze_properties:" + ("device" if tile is None else "subdevice"),
                    **handles,
                    pDeviceProperties_val=node.properties(card, tile),
                )

    def spawn(self, tid: int) -> "Program":
        """Another thread of this process, which starts now."""
        other = copy.copy(self)
        other.thread, other.lists = self.node.host.thread(self.thread.pid, tid), []
        other.thread.now = self.thread.now + 1
        return other

    @staticmethod
    def device(card: int, tile: int | None) -> int:
        return 0x7000 + card * 64 + (0 if tile is None else tile + 1)

    def new_handle(self) -> int:
        return next(self._handles)

    def call(
        self, name: str, entry: Fields | None = None, exit: Fields | None = None, result: int = 0
    ) -> None:
        self.thread.call(ZE + name, self.call_ns, entry, {"zeResult": s32(result)} | (exit or {}))

    def allocate(self, kind: str = "Device", size: int = 1 << 30) -> int:
        """Returns the address of "Device", "Host" or "Shared" memory."""
        address = next(self._addresses)
        self.call(f"zeMemAlloc{kind}", {"size": size}, {"pptr_val": address})
        return address

    def kernel(self, name: str, handle: int | None = None) -> int:
        """Creates a kernel; launch() does so at the first use of a name."""
        self.kernels[name] = handle or self.new_handle()
        exit = {"phKernel_val": self.kernels[name]}
        self.call("zeKernelCreate", {"desc__pKernelName_val": name}, exit)
        return self.kernels[name]

    def command_list(
        self, card: int = 0, tile: int | None = 0, immediate: bool = True
    ) -> CommandList:
        self.lists.append(CommandList(self.new_handle(), card, tile, immediate))
        self.call(
            "zeCommandListCreate" + "Immediate" * immediate,
            {"hDevice": self.device(card, tile)},
            {"phCommandList_val": self.lists[-1].handle},
        )
        return self.lists[-1]

    def _run(self, queue: CommandList, command: Command) -> None:
        start = max(self.thread.now, queue.free_ns)
        queue.free_ns = start + command.duration_ns
        operation = Operation(command, queue.card, queue.tile, start, queue.free_ns)
        self.node.operations.append(operation)
        if command.event is not None:
            queue.unreported.append(operation)

    def append(self, queue: CommandList, function: str, fields: Fields, command: Command) -> None:
        thread, name = self.thread, f"{ZE}zeCommandListAppend{function}"
        thread.emit(
            name + "_entry", hCommandList=queue.handle, **fields, hSignalEvent=command.event or 0
        )
        if command.event is not None:
            thread.emit(
                "lttng_ust_ze_properties:device_timer",
                hDevice=self.device(queue.card, queue.tile),
                deviceTimestamp=self.node.ticks(thread.now) % (1 << self.node.timestamp_bits),
            )
            thread.emit("lttng_ust_ze_profiling:event_profiling", hEvent=command.event)
        thread.wait(self.call_ns)
        thread.emit(name + "_exit", **SUCCESS)
        if queue.immediate:
            self._run(queue, command)
        else:
            queue.commands.append(command)

    def _free_event(self, queue: CommandList) -> int:
        """Like the tracer, this reuses the events whose results are out."""
        return queue.handle << 24 | len(queue.unreported if queue.immediate else queue.commands)

    def launch(
        self,
        queue: CommandList,
        name: str,
        duration_ns: int,
        watts: float = 0,
        event: int | None = None,
        timed: bool = True,
        groups: tuple[int, int, int] = (1, 1, 1),
    ) -> None:
        kernel = self.kernels.get(name) or self.kernel(name)
        self.append(
            queue,
            "LaunchKernel" if timed else "LaunchKernelWithArguments",
            {"hKernel": kernel, "pLaunchFuncArgs_val": struct.pack("<III", *groups)},
            Command(
                name, duration_ns, watts, (event or self._free_event(queue)) if timed else None
            ),
        )

    def copy(
        self,
        queue: CommandList,
        source: int,
        target: int,
        size: int,
        duration_ns: int,
        watts: float = 0,
    ) -> None:
        """An address that allocate() did not give is pageable memory."""
        command = Command("copy", duration_ns, watts, self._free_event(queue))
        self.append(
            queue, "MemoryCopy", {"dstptr": target, "srcptr": source, "size": size}, command
        )

    def result(self, operation: Operation, status: int = 0, timestamp_status: int = 0) -> None:
        wrap = 1 << self.node.timestamp_bits
        self.thread.emit(
            "lttng_ust_ze_profiling:event_profiling_results",
            hEvent=operation.command.event,
            status=s32(status),
            timestampStatus=s32(timestamp_status),
            globalStart=self.node.ticks(operation.start_ns) % wrap,
            globalEnd=self.node.ticks(operation.end_ns) % wrap,
        )

    def report(self, queue: CommandList) -> None:
        """Gives the results that are due. The first tracer sees only the last use of an event."""
        last = {operation.command.event: operation for operation in queue.unreported}
        for operation in last.values() if self.tracer == FIRST else queue.unreported:
            self.result(operation)
        queue.unreported = []

    def execute(self, *queues: CommandList) -> None:
        entry = {"phCommandLists_vals": [queue.handle for queue in queues]}
        with self.thread.calling(ZE + "zeCommandQueueExecuteCommandLists", entry, SUCCESS):
            self.thread.wait(self.call_ns)
            for queue in queues if self.tracer == FIRST else ():
                self.report(queue)
        for queue in queues:
            for command in queue.commands:
                self._run(queue, command)

    def synchronize(self, queue: CommandList) -> None:
        """Returns when the list is done, and not before `call_ns` have passed."""
        name = "zeCommandListHostSynchronize" if queue.immediate else "zeCommandQueueSynchronize"
        with self.thread.calling(ZE + name, {}, SUCCESS):
            self.thread.wait_until(max(self.thread.now + self.call_ns, queue.free_ns))
            if self.tracer == LATER:
                self.report(queue)

    def finish(self) -> None:
        """Destroys this thread's lists once they are done, which brings out the last results."""
        for queue in self.lists:
            self.thread.wait_until(queue.free_ns)
            entry = {"hCommandList": queue.handle}
            with self.thread.calling(ZE + "zeCommandListDestroy", entry, SUCCESS):
                self.thread.wait(self.call_ns)
                self.report(queue)
        self.lists = []
