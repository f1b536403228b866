"""`tally` against iprof's own answers, and each listed difference against the truth."""

import csv
import io
from collections import defaultdict

import support
from ctfwriter import MS, Trace
from support import trace
from zewriter import Node, Program

Key = tuple[str, int | None, str]  # Section, level and name.
Figures = tuple[int, int, int, int | None, int | None]  # Calls, errors, amount, min and max.

SYNC = "ompt_callback_sync_region:"
REGION = "zeCommandListAppendMemoryCopyRegion(H2D)"
# The rows that doc/traces.md says are not iprof's. The tests of Differences pin them.
DIFFERENCES = {
    "cuda-library": {"device": ["", "gather", "scatter"]},
    "hip": {"traffic": ["hipMemcpy", "hipMemcpyAsync"]},
    "itt": {"host": ["app:output", "app:output {cells=256, 3}", "converged"]},
    "mpi": {
        "traffic": [f"MPI_{n}" for n in "Allgather Alltoall Put Reduce Send Sendrecv Ssend".split()]
    },
    "omp-full": {
        "host": ["ompt_callback_implicit_task", SYNC + "taskwait"]
        + [f"{SYNC}barrier_{kind}" for kind in ("explicit", "implementation")]
        + [f"{SYNC}barrier_implicit_{kind}" for kind in ("parallel", "workshare")]
    },
    "ze-drift": {"device": ["dgemm"]},
    "ze-habits": {"device": [REGION], "traffic": [REGION]},
    "ze-no-profile": {
        "traffic": ["zeCommandListAppendMemoryCopy", "zeCommandListAppendMemoryFill"]
    },
}


def of_iprof(name: str) -> dict[Key, Figures]:
    saved = support.read_json(f"{name}.tally.json")
    tables = [("device", None, saved["device"])] if "device" in saved else []
    for section in ("host", "traffic"):
        tables += [(section, int(level), table) for level, table in saved.get(section, {}).items()]
    return {
        (section, level, name): (r["call"], r.get("error", 0), r["time"], r["min"], r["max"])
        for section, level, table in tables
        for name, r in table["data"].items()
        if name != "Total"
    }


def without_long_names(tally: dict[Key, Figures]) -> dict[Key, Figures]:
    """iprof leaves very long names mangled."""
    return {
        (s, level, "long" if len(name) > 1000 else name): f for (s, level, name), f in tally.items()
    }


class TallyCase(support.TestCase):
    def tally(self, *arguments: object) -> dict[Key, Figures]:
        return {
            (r["section"], r["level"], r["name"]): (
                r["calls"], r["errors"], r["bytes"] if r["time"] is None else r["time"], r["min"], r["max"],
            )
            for r in self.report(*arguments[:-1], "-tally", arguments[-1])["rows"]
        }  # fmt: skip


class Agreement(TallyCase):
    def test_every_recording_and_saved_form(self) -> None:
        for name in support.trace_names(".tally.json"):
            forms = [name, f"{name}-interval", f"{name}-aggreg"]
            for form in set(forms) & set(support.trace_names()):
                with self.subTest(form):
                    ours, theirs = self.tally(trace(form)), of_iprof(name)
                    for key, figures in theirs.items():
                        if figures[0] == figures[1]:  # All failed, so there is no min or max.
                            theirs[key] = (*figures[:3], None, None)
                    ours, theirs = without_long_names(ours), without_long_names(theirs)
                    differing = {
                        (key[0], key[2])
                        for key in ours | theirs
                        if ours.get(key) != theirs.get(key)
                    }
                    listed = DIFFERENCES.get(name, {})
                    self.assertEqual(differing, {(s, n) for s in listed for n in listed[s]})


class Differences(TallyCase):
    def events(self, pattern: str, name: str) -> list[support.Json]:
        return self.reports("-events", pattern, trace(name))

    def test_nested_calls_have_their_own_durations(self) -> None:
        begun, durations = defaultdict(list), defaultdict(int)
        for event in self.events("sync_region|implicit_task", "omp-full"):
            if event["fields"]["endpoint"] == 1:
                begun[event["tid"], event["name"]].append(event["time"])
            else:
                callback = event["name"].split(":")[1]
                durations[callback] += event["time"] - begun[event["tid"], event["name"]].pop()
        tally = self.tally(trace("omp-full"))
        for callback, duration in durations.items():
            self.assertEqual(sum(f[2] for key, f in tally.items() if callback in key[2]), duration)

    def test_itt_metadata_and_marks(self) -> None:
        ours, theirs = self.tally(trace("itt")), of_iprof("itt")
        self.assertEqual(
            ours["host", 5, "app:output"], theirs["host", 5, "app:output {cells=256, 3}"]
        )
        self.assertEqual(ours["host", 5, "converged"], (1, 0, 0, 0, 0))

    def test_library_kernels_make_up_the_nameless_row(self) -> None:
        ours = self.tally(trace("cuda-library"))
        named = [ours["device", None, name] for name in ("gather", "scatter")]
        self.assertEqual(
            tuple(map(sum, zip(*named)))[:3], of_iprof("cuda-library")["device", None, ""][:3]
        )

    def test_operation_across_a_wrap_is_a_tick_longer(self) -> None:
        results = [event["fields"] for event in self.events("profiling_results", "ze-drift")]
        self.assertTrue(any(r["globalEnd"] < r["globalStart"] for r in results))
        ticks = sum((r["globalEnd"] - r["globalStart"]) % 2**32 for r in results)
        ours = self.tally(trace("ze-drift"))
        self.assertEqual(sum(f[2] for key, f in ours.items() if key[0] == "device"), 80 * ticks)

    def test_very_long_name_is_demangled(self) -> None:
        names = [name for _, _, name in self.tally(trace("ze-habits")) if len(name) > 1000]
        self.assertEqual([name[:15] for name in names], ["K<T0000, T0001,"])

    def test_region_copies(self) -> None:
        ours = self.tally(trace("ze-habits"))
        ran = [each for each in support.truth("ze-habits") if "Region" in each["name"]]
        self.assertEqual(ours["device", None, REGION][0], sum(int(each["count"]) for each in ran))
        self.assertNear(
            ours["device", None, REGION][2], sum(int(each["busy_ns"]) for each in ran), 0.01
        )
        regions = [
            e["fields"]["dstRegion_val"] for e in self.events("CopyRegion_entry", "ze-habits")
        ]
        moved = sum(r["width"] * r["height"] * max(r["depth"], 1) for r in regions)
        self.assertEqual(ours["traffic", 1, REGION][2], moved)

    def test_copies_that_were_not_timed_or_that_iprof_ignores(self) -> None:
        cases = [
            ("ze-no-profile", f"zeCommandListAppendMemory{n}", "size") for n in ("Copy", "Fill")
        ]
        cases += [("hip", name, "sizeBytes") for name in ("hipMemcpy", "hipMemcpyAsync")]
        for name, function, field in cases:
            sizes = [event["fields"][field] for event in self.events(f":{function}_entry", name)]
            self.assertEqual(
                self.tally(trace(name))["traffic", 1, function],
                (len(sizes), 0, sum(sizes), min(sizes), max(sizes)),
            )

    def test_mpi_messages(self) -> None:
        sizes = {
            name: figures[2]
            for (s, _, name), figures in self.tally(trace("mpi")).items()
            if s == "traffic"
        }
        expected = {
            "MPI_Allgather": 2 * 8 * 4,  # On each of two ranks, 8 floats.
            "MPI_Put": 2 * 32 * 8,
            "MPI_Reduce": 2 * 4 * 12,  # MPI_DOUBLE_INT.
            "MPI_Send": 500,  # Another, of 28 bytes, failed.
        }
        for function in ("MPI_Alltoall", "MPI_Sendrecv"):
            entries = [event["fields"] for event in self.events(f"{function}_entry", "mpi")]
            expected[function] = sum(
                e["sendcount"] * (int(e["sendtype"], 16) >> 8 & 255) for e in entries
            )
        (send,) = self.events("MPI_Ssend_entry", "mpi")
        (derived,) = (e for e in self.events("property", "mpi") if e["pid"] == send["pid"])
        expected["MPI_Ssend"] = send["fields"]["count"] * derived["fields"]["size"]
        self.assertEqual({name: sizes[name] for name in expected}, expected)

    def test_operation_with_no_time_is_no_error(self) -> None:
        made = Trace(self.folder / "run")
        node = Node(made.host())
        app = Program(node)
        app.launch(app.command_list(), "kernel", MS)
        app.thread.wait(2 * MS)
        app.result(node.operations[0], timestamp_status=2)
        self.assertEqual(self.tally(made.write())["device", None, "kernel"], (1, 0, 0, None, None))


class Presentation(TallyCase):
    def test_filters_add_up(self) -> None:
        whole = self.tally(trace("job-2hosts"))
        parts = [self.tally("-filters", f"host == {n}", trace("job-2hosts")) for n in (1, 2)]
        for key, figures in whole.items():
            self.assertEqual(sum(part[key][2] for part in parts if key in part), figures[2])

    def test_levels_group_the_tables(self) -> None:
        def titles(*commands: str) -> list[str]:
            lines = self.thapi(*commands, "-tally", trace("job-2hosts")).out.splitlines()
            return [line for line in lines if line.startswith("Calls of")]

        self.assertEqual(len(titles()), len(support.read_json("job-2hosts.tally.json")["host"]))
        (title,) = titles("-backends", "ze:4,mpi:4")
        self.assertRegex(title, "mpi, ze|ze, mpi")

    def test_limit_applies_to_each_table(self) -> None:
        self.assertEqual(
            [key[0] for key in self.tally("-limit", 1, trace("cuda"))],
            ["host", "device", "traffic"],
        )

    def test_every_print_mode(self) -> None:
        for mode in ("text", "markdown", "html"):
            self.assertIn("Average", self.thapi("-printmode", mode, "-tally", trace("cuda")).out)
        text = self.thapi("-printmode", "csv", "-tally", trace("cuda")).out
        self.assertEqual(
            {(r["section"], r["name"]): int(r["calls"]) for r in csv.DictReader(io.StringIO(text))},
            {(key[0], key[2]): figures[0] for key, figures in of_iprof("cuda").items()},
        )
