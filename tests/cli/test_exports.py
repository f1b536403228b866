"""export perfetto, spans and folded."""

import ast
import csv
import io
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import support
from ctfwriter import MS, Trace
from support import Json, trace
from zewriter import Node, Program

SCHEMA = Path(os.environ.get("THAPI_PERFETTO_PROTO", Path(__file__).with_name("perfetto.proto")))
HOSTILE = "</script><img src=x onerror=alert(1)>"
RANGES = [(), ("-timerange", "1.2s", "2.5s"), ("-timerange", "app:update")]


def parse_messages(text: str) -> Json:
    """What `protoc --decode` prints. It prints a field that the schema lacks by its number."""
    stack: list[Json] = [{}]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
            continue
        name, written = line.split(" ", 1)
        name = name.rstrip(":")
        assert not name.isdigit(), f"unknown field: {line}"
        if written == "{":
            value = {}
        elif written.startswith('"'):
            value = ast.literal_eval("b" + written).decode()
        else:
            value = written if written.startswith("TYPE_") else ast.literal_eval(written)
        if name in ("packet", "debug_annotations"):
            stack[-1].setdefault(name, []).append(value)
        else:
            stack[-1][name] = value
        if written == "{":
            stack.append(value)
    return stack[0]


@dataclass
class Slice:
    kind: str
    name: str
    track: Json
    start: int
    arguments: Json
    parent: "Slice | None"
    launcher: "Slice | None"
    length: int = 0
    nested: int = 0


@dataclass
class Timeline:
    """Reads events as Perfetto does: by time, equal times in order, an end closing the innermost."""

    tracks: dict[int, Json] = field(default_factory=dict)
    slices: list[Slice] = field(default_factory=list)
    counters: dict[str, list[tuple[int, float]]] = field(default_factory=lambda: defaultdict(list))

    def read(self, packets: list[Json]) -> "Timeline":
        names, events = {}, []
        assert packets[0]["sequence_flags"] == 1, "the sequence must begin with a cleared state"
        for packet in packets:
            for table, entry in packet.get("interned_data", {}).items():
                names[table, entry["iid"]] = entry["name"]
            if track := packet.get("track_descriptor"):
                assert track["uuid"] not in self.tracks
                assert "parent_uuid" not in track or track["parent_uuid"] in self.tracks
                self.tracks[track["uuid"]] = track
            if event := packet.get("track_event"):
                if "name_iid" in event:
                    assert packet["sequence_flags"] == 2
                    event["name"] = names["event_names", event["name_iid"]]
                events.append((packet["timestamp"], self.tracks[event["track_uuid"]], event))
        stacks, arrows = defaultdict(list), {}
        for time, track, event in sorted(events, key=lambda each: each[0]):
            stack = stacks[track["uuid"]]
            if event["type"] == "TYPE_COUNTER":
                self.counters[track["name"]].append((time, event["double_counter_value"]))
            elif event["type"] == "TYPE_INSTANT":
                arrows[event["flow_ids"]] = stack[-1] if stack else None
            elif event["type"] == "TYPE_SLICE_END":
                ended = stack.pop()
                ended.length = time - ended.start
                if stack:
                    stack[-1].nested += ended.length
            else:
                arguments = {
                    names["debug_annotation_names", each.pop("name_iid")]: each.popitem()[1]
                    for each in event.get("debug_annotations", [])
                }
                kind = names["event_categories", event["category_iids"]]
                arrow = event.get("terminating_flow_ids")
                launcher = arrows.pop(arrow) if arrow else None
                parent = stack[-1] if stack else None
                stack.append(Slice(kind, event["name"], track, time, arguments, parent, launcher))
                self.slices.append(stack[-1])
        assert not any(stacks.values()) and not arrows
        return self


class Exports(support.TestCase):
    def export(self, form: str, *arguments: object) -> str:
        *commands, path = arguments
        return self.thapi(*commands, "-export", form, "-", path).out

    def timeline(self, *arguments: object) -> Timeline:
        protoc = self.require("protoc")
        done = subprocess.run(
            [protoc, "--decode=perfetto.protos.Trace", f"-I{SCHEMA.parent}", SCHEMA],
            input=self.export("perfetto", *arguments).encode(errors="surrogateescape"),
            capture_output=True,
            check=True,
        )
        return Timeline().read(parse_messages(done.stdout.decode())["packet"])

    def spans(self, *arguments: object) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.export("spans", *arguments))))

    def folded(self, *arguments: object) -> dict[str, int]:
        lines = self.export("folded", *arguments).splitlines()
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}

    def table(self, metric: str, *arguments: object) -> Counter:
        """The function table's values by kind and name."""
        *commands, path = arguments
        rows = self.functions(path, metric, *commands)["rows"]
        return +Counter({(r["kind"], r["name"]): r[metric] or 0 for r in rows if r["kind"] != "other"})

    def kernels(self, *names: str) -> Path:
        """Kernel n takes n ms, and all start at about the same time on one tile."""
        written = Trace(self.folder / "run")
        app = Program(Node(written.host()))
        for number, name in enumerate(names, 1):
            app.launch(app.command_list(), name, number * MS)
        app.finish()
        return written.write()

    def test_slices_sum_to_the_function_table(self) -> None:
        cases = [(trace(name),) for name in ("ze-basic", "ze-habits", "ze-killed", "job-2hosts")]
        for case in cases + [(*narrowed, trace("energy-phases")) for narrowed in RANGES]:
            with self.subTest(case):
                own = Counter()
                for each in self.timeline(*case).slices:
                    own[each.kind, each.name] += each.length - each.nested
                self.assertGreater(len(own), 3)
                self.assertEqual(+own, self.table("e.time", *case))

    def test_overlapping_kernels_keep_their_own_lengths(self) -> None:
        names = [f"k{number}" for number in range(1, 41)]
        kernels = [s for s in self.timeline(self.kernels(*names)).slices if s.kind == "device"]
        self.assertLess(max(each.start for each in kernels), kernels[0].start + MS)
        self.assertEqual([(s.name, s.length) for s in kernels], [(f"k{n}", n * MS) for n in range(1, 41)])
        self.assertEqual({s.track["name"] for s in kernels}, {"operations device 0 tile 0"})

    def test_arrows_lead_from_the_launching_call(self) -> None:
        kernels = [s for s in self.timeline(trace("energy-phases")).slices if s.name == "dgemm"]
        self.assertEqual(
            [(each.launcher.parent.name, each.launcher.name) for each in kernels],
            [("app:factor", "zeCommandListAppendLaunchKernel")] * 6,
        )
        self.assertNear(sum(each.arguments["joules"] for each in kernels), 900, 0.01)

    def test_power_tracks_integrate_to_the_energy(self) -> None:
        for narrowed in RANGES:
            counters = self.timeline(*narrowed, trace("energy-phases")).counters
            joules = sum(
                watts * (until - since) / 1e9
                for points in (counters["power device 0"], counters["power device 1"])
                for (since, watts), (until, _) in zip(points, points[1:])
            )
            total = self.functions(trace("energy-phases"), "e.energy", *narrowed)["total"]["e.energy"]
            self.assertNear(joules, total, 0.01 if narrowed else 1e-6)

    def test_a_filter_drops_the_tracks_of_other_devices(self) -> None:
        timeline = self.timeline("-filters", "device == 1", trace("energy-phases"))
        self.assertEqual({each.name for each in timeline.slices}, {"dgemm"})
        self.assertIn("power device 1", timeline.counters)
        self.assertNotIn("power device 0", timeline.counters)

    def test_equal_pids_of_two_hosts_stay_apart(self) -> None:
        written = Trace(self.folder / "run")
        for name in ("a", "b"):
            written.host(name).thread(7).mpi("MPI_Barrier", MS)
        tracks = self.timeline(written.write()).tracks.values()
        processes = {t["process"]["pid"]: t["process"]["process_name"] for t in tracks if "process" in t}
        self.assertEqual([processes[t["thread"]["pid"]] for t in tracks if "thread" in t], ["a:7", "b:7"])

    def test_spans_are_what_the_devices_ran(self) -> None:
        ran = support.truth("energy-phases")
        operations = [row for row in self.spans(trace("energy-phases")) if row["kind"] == "device"]
        self.assertEqual(len(operations), sum(int(row["count"]) for row in ran))
        dgemm = [row for row in operations if row["name"] == "dgemm"]
        self.assertEqual(Counter((row["device"], row["tile"]) for row in dgemm), {("0", "0"): 3, ("1", "0"): 3})
        for row in dgemm:
            self.assertEqual(row["path"], "app:solve > app:factor > zeCommandListAppendLaunchKernel > dgemm")
            self.assertNear(int(row["duration"]), 500 * MS, 1e-5)
            self.assertNear(float(row["joules"]), 150, 0.01)

    def test_spans_sum_to_the_function_table(self) -> None:
        for narrowed in [*RANGES, ("-filters", "duration > 1ms && kind == \"device\"")]:
            case = (*narrowed, trace("energy-phases"))
            spans = self.spans(*case)
            for column, metric in (("duration", "i.time"), ("bytes", "e.bytes"), ("joules", "e.energy")):
                sums = Counter()
                for row in spans:
                    sums[row["kind"], row["name"]] += float(row[column] or 0)
                rounded = Counter({key: round(value, 6) for key, value in sums.items()})
                self.assertEqual(+rounded, self.table(metric, *case), (narrowed, column))

    def test_what_was_not_recorded_is_empty(self) -> None:
        (kernel,) = [row for row in self.spans(self.kernels("k")) if row["kind"] == "device"]
        self.assertEqual((kernel["duration"], kernel["bytes"], kernel["joules"]), (str(MS), "", ""))

    def test_folded_stacks_are_of_the_sort_metric(self) -> None:
        path = trace("energy-phases")
        stack = "app:solve;app:factor;zeCommandListAppendLaunchKernel;dgemm"
        for metric, expected, scale in (("e.time", 3e9, 1), ("e.energy", 900e6, 1e6), ("e.calls", 6, 1)):
            folded = self.folded("-sort", metric, "-limit", 1, path)
            self.assertNear(folded[stack], expected, 0.001)
            self.assertEqual(sum(folded.values()), round(self.functions(path, metric)["total"][metric] * scale))
        self.assertIn("does not add up", self.thapi("-sort", "e.power", "-export", "folded", "f", path, status=1).err)

    def test_compared_runs_have_a_count_each(self) -> None:
        runs = trace("energy-phases"), trace("energy-phases-after")
        out = self.thapi("-compare", "on", "-sort", "e.calls", "-export", "folded", "-", *runs).out
        self.assertIn("app:solve;app:checkpoint 3 0\n", out)

    def test_names_stay_text(self) -> None:
        names = [HOSTILE, 'a;b,"c"', "=1+1", "two\nlines\udcff", "long" * 5000]
        path = self.kernels(*names)
        names[3] = r"two\x0alines\xff"
        self.assertEqual([s.name for s in self.timeline(path).slices if s.kind == "device"], names)
        in_csv = [row["name"] for row in self.spans(path) if row["kind"] == "device"]
        self.assertEqual(in_csv, [*names[:2], "'=1+1", *names[3:]])
        folded = self.folded(path)
        for number, name in enumerate(names, 1):
            self.assertEqual(folded[f"zeCommandListAppendLaunchKernel;{name.replace(';', ':')}"], number * MS)

    def test_a_failed_export_leaves_the_file_as_it_was(self) -> None:
        (self.folder / "out").write_text("earlier")
        for form in ("perfetto", "spans", "folded"):
            self.thapi("-export", form, "out", trace("job-2hosts-aggreg"), status=1)
            self.assertIn("No space", self.thapi("-export", form, "/dev/full", trace("ze-basic"), status=1).err)
        self.assertIn("perfetto", self.thapi("-export", "json", "out", trace("ze-basic"), status=1).err)
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()], [("out", "earlier")])
