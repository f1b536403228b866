"""The `unfinished` command, and its place in the overview."""

from pathlib import Path

import support
from ctfwriter import MS, Trace
from support import trace


class Unfinished(support.TestCase):
    def stacks(self, *arguments: object) -> list[tuple[str, int]]:
        report = self.report(*arguments[:-1], "-unfinished", arguments[-1])
        return [(each["stack"], each["count"]) for each in report["rows"]]

    def hung_job(self, odd_call: str | None) -> Path:
        """Eight ranks on two hosts, of which rank 5 never reaches the barrier."""
        made = Trace(self.folder / "run")
        for rank in range(8):
            host = made.host(f"node{rank // 4}")
            host.end_ns = 100 * MS
            thread = host.thread(pid=100 + rank)
            thread.mpi_rank(rank)
            thread.mpi("MPI_Barrier", MS)
            thread.wait_until((10 + rank) * MS)
            call = odd_call if rank == 5 else "MPI_Barrier"
            if call:
                thread.emit(f"lttng_ust_mpi:{call}_entry")
            host.thread(pid=100 + rank, tid=200 + rank).mpi("MPI_Wtime", 10)
        return made.write()

    def test_killed_run(self) -> None:
        report = self.report("-unfinished", trace("ze-killed"))
        self.assertEqual([r["stack"] for r in report["rows"]], ["app:run > zeEventHostSynchronize"])
        self.assertEqual([(o["name"], o["count"]) for o in report["operations"]], [("relax", 1)])

    def test_like_stacks_merge_and_the_odd_one_comes_first(self) -> None:
        odd, rest = self.report("-unfinished", self.hung_job("MPI_Recv"))["rows"]
        self.assertEqual(
            (odd["stack"], odd["where"], odd["time"]), ("MPI_Recv", "rank 5 thread 105", 85 * MS)
        )
        self.assertEqual((rest["stack"], rest["count"], rest["time"]), ("MPI_Barrier", 7, 90 * MS))

    def test_process_in_no_call_is_the_odd_one(self) -> None:
        self.assertEqual(self.stacks(self.hung_job(None)), [("<untraced>", 1), ("MPI_Barrier", 7)])

    def test_filter_applies(self) -> None:
        self.assertEqual(
            self.stacks("-filters", "host == 1", self.hung_job(None)), [("MPI_Barrier", 4)]
        )

    def test_phase_that_ended_is_not_on_the_stack(self) -> None:
        made = Trace(self.folder / "run")
        thread = made.host().thread()
        with thread.phase("app:setup"):
            thread.begin_phase("io:write")
            thread.wait(10)
        thread.emit("lttng_ust_mpi:MPI_Wait_entry")
        thread.wait(10)
        self.assertEqual(self.stacks(made.write()), [("io:write > MPI_Wait", 1)])

    def test_call_whose_end_may_be_lost_is_listed_apart(self) -> None:
        made = Trace(self.folder / "run")
        thread = made.host().thread()
        with thread.phase("app:run"):
            thread.mpi("MPI_Wait", 10 * MS)
        thread.wait(10 * MS)
        made.host().discard(5 * MS, 15 * MS)
        report = self.report("-unfinished", made.write())
        self.assertEqual(report["rows"], [])
        self.assertEqual([each["stack"] for each in report["broken_off"]], ["app:run > MPI_Wait"])

    def test_healthy_run(self) -> None:
        self.assertEqual(self.stacks(trace("ze-basic")), [])
        self.assertEqual(
            self.thapi("-unfinished", trace("ze-basic")).out,
            "No call was open when the trace ended.\n",
        )

    def test_every_print_mode(self) -> None:
        for mode in ("text", "csv", "markdown", "html"):
            self.assertIn(
                "relax", self.thapi("-printmode", mode, "-unfinished", trace("ze-killed")).out
            )

    def test_overview_leads_with_it(self) -> None:
        first_lines = "\n".join(self.thapi("-overview", trace("ze-killed")).out.splitlines()[:8])
        self.assertIn("app:run > zeEventHostSynchronize", first_lines)
        self.assertIn("relax", first_lines)

    def test_overview_keeps_its_size_under_a_long_stack(self) -> None:
        made = Trace(self.folder / "run")
        thread = made.host().thread()
        for level in range(20):
            thread.begin_phase(f"app:{level}" + "x" * 200)
        thread.emit("lttng_ust_mpi:MPI_Wait_entry")
        thread.wait(MS)
        lines = self.thapi("-overview", made.write()).out.splitlines()
        self.assertIn("MPI_Wait", lines[1])
        self.assertLessEqual(len(lines), 40)
        self.assertLessEqual(max(map(len, lines)), 100)
