"""babeltrace2 reads from the generated traces what the writer was told to put in them."""

import itertools
import re
from pathlib import Path

import support
from ctfmetadata import EPOCH_S
from ctfwriter import BOOT_NS, MS, PERIOD_NS, S, Trace, f32, s32
from zewriter import Node, Program


class Writer(support.TestCase):
    def read(self, path: Path) -> tuple[list[tuple[int, str]], str]:
        """Each event's time and text, and the warnings."""
        result = self.thapi("--clock-seconds", path, program=self.require("babeltrace2"))
        lines = re.findall(r"^\[(\d+)\.(\d+)\] \S+ \S+ (.*)", result.out, re.MULTILINE)
        return [(int(s + ns) - EPOCH_S * S - BOOT_NS, text) for s, ns, text in lines], result.err

    def test_times_and_fields_in_every_layout(self) -> None:
        times = [0, 5, 1 << 27, (1 << 28) + 9, 10 * S, 10 * S + 1] + [11 * S + i for i in range(40)]
        for header, packetized in itertools.product(("compact", "large"), (False, True)):
            folder = self.folder / f"{header}{packetized}"
            trace = Trace(folder, header=header, packetized=packetized, packet_bytes=256)
            thread = trace.host().thread()
            for number, time in enumerate(times):
                thread.now, thread.cpu = time, number % 2
                thread.emit(f"p:e{number}", a=s32(-2), b="é", c=[7], d=f32(0.5), e=b"xy")
            events, _ = self.read(trace.write())
            self.assertEqual([time for time, _ in events], times)
            self.assertRegex(events[-1][1], r'p:e45:.*a = -2, b = "é".*= 7 \], d = 0.5.*e = "xy"')

    def test_discarded_events_and_packets(self) -> None:
        trace = Trace(self.folder / "t")
        thread = trace.host().thread()
        for thread.now in range(100):
            thread.emit("p:e")
        trace.host().discard(10, 17)
        trace.host().discard(50, 60, packet=True)
        events, warnings = self.read(trace.write())
        self.assertEqual(len(events), 83)
        self.assertIn("discarded 7 events", warnings)
        self.assertIn("discarded 1 packet", warnings)

    def test_repeated_block(self) -> None:
        trace = Trace(self.folder / "t")
        thread = trace.host().thread()
        for thread.now in (1, 100, 3 * S, 100 + PERIOD_NS):
            thread.emit("p:e")
        trace.host().repeat(100, 3)
        block = [time + turn * PERIOD_NS for turn in range(3) for time in (100, 3 * S)]
        events, _ = self.read(trace.write())
        self.assertEqual([time for time, _ in events], [1, *block, 100 + 3 * PERIOD_NS])

    def test_devices_and_samples(self) -> None:
        trace = Trace(self.folder / "t")
        node = Node(trace.host())
        app = Program(node)
        app.launch(app.command_list(), "k", 90 * MS)
        app.finish()
        node.sample(mhz=lambda card, tile, time: 1600)
        text = "\n".join(text for _, text in self.read(trace.write())[0])
        self.assertIn(f"globalStart = 3000, globalEnd = {3000 + 90 * MS}", text)
        self.assertEqual(text.count("gpu_energy"), 9)
        self.assertEqual(
            set(re.findall(r"Properties_val_length = (\d+)", text)), {"368", "776", "40", "48"}
        )
