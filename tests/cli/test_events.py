"""The `events` command."""

import csv
import io
import struct
import subprocess

import support
from ctfwriter import Trace, f32, s32
from support import trace


class Events(support.TestCase):
    def events(self, *arguments: object) -> list[support.Json]:
        return self.reports("-events", *arguments)

    def generated(self, name: str = "app:note", **fields: object) -> object:
        made = Trace(self.folder / "run")
        thread = made.host().thread(pid=7, tid=8)
        thread.wait(1500)
        thread.emit(name, **fields)
        return made.write()

    def test_a_line_of_text(self) -> None:
        fields = {
            "n": s32(-3),
            "x": f32(0.1),
            "s": 'a"\x1b',
            "v": [1, 2],
            "t": b"ok\0\0",
            "b": b"\1\0",
        }
        self.assertEqual(
            self.thapi("-events", self.generated(**fields)).out,
            '0.000001500 node0:7/8 app:note n=-3 x=0.1 s="a\\"\\u001b" v=[1,2] t="ok" b=<0100>\n',
        )

    def test_hosts_come_in_turn_and_each_in_order_of_time(self) -> None:
        for name in ("job-2hosts", "job-2hosts-interval"):
            with self.subTest(name):
                order = [(event["host"], event["time"]) for event in self.events(trace(name))]
                self.assertEqual(order, sorted(order))
                self.assertEqual({host for host, _ in order}, {"node0", "node1"})

    def test_as_many_as_babeltrace_prints(self) -> None:
        for name in ("ze-basic", "energy-phases-interval/node0/trace", "cuda-aggreg"):
            with self.subTest(name):
                command = [self.require("babeltrace2"), trace(name)]
                lines = subprocess.check_output(command).count(b"\n")
                self.assertEqual(len(self.events(trace(name))), lines)

    def test_regex_limit_and_time_range_select(self) -> None:
        calls = support.read_json("cuda.tally.json")["host"]["1"]["data"]["cuLaunchKernel"]["call"]
        launches = self.events("cuLaunch.*_entry$", trace("cuda"))
        self.assertEqual(len(launches), calls)
        self.assertEqual(
            self.reports("-limit", 3, "-events", "cuLaunch.*_entry$", trace("cuda")), launches[:3]
        )
        times = [f"{launches[index]['time']}ns" for index in (2, 5)]
        self.assertEqual(
            self.reports("-timerange", *times, "-events", "cuLaunch.*_entry$", trace("cuda")),
            launches[2:5],
        )

    def test_bad_regex_is_an_error(self) -> None:
        result = self.thapi("-events", "(", trace("cuda"), status=None)
        self.assertEqual((result.status > 0, result.out), (True, ""))

    def test_result_codes_have_names(self) -> None:
        cases = [
            ("ze-basic", "zeInit_exit", "zeResult", "ZE_RESULT_SUCCESS"),
            ("cuda", "cuStreamQuery_exit", "cuResult", "CUDA_ERROR_NOT_READY"),
            ("opencl", "clCreateBuffer_exit", "errcode_ret_val", "CL_INVALID_BUFFER_SIZE"),
            ("hip", "hipMalloc_exit", "hipResult", "hipErrorOutOfMemory"),
            ("mpi", "MPI_Send_exit", "mpiResult", "MPI_ERR_RANK"),
        ]
        for name, event, field, result in cases:
            with self.subTest(name):
                self.assertIn(result, [e["fields"][field] for e in self.events(event, trace(name))])

    def test_known_structs_are_decoded(self) -> None:
        for name in ("ze-basic", "ctf2-basic"):
            device = self.events(":device$", trace(name))[0]["fields"]["pDeviceProperties_val"]
            self.assertEqual(
                (device["timerResolution"], device["kernelTimestampValidBits"]), (80, 32)
            )

    def test_struct_that_is_too_short_stays_bytes(self) -> None:
        path = self.generated(
            "lttng_ust_ze_sampling:gpu_energy", pEnergyCounter_val=struct.pack("<I", 1)
        )
        self.assertEqual(self.events(path)[0]["fields"], {"pEnergyCounter_val": "<01000000>"})

    def test_both_readers_agree(self) -> None:
        for name in ("energy-phases", "hip", "opencl", "cyg-profile", "cuda-interval"):
            with self.subTest(name):
                other = self.thapi("-reader", "babeltrace", "-events", trace(name), status=None)
                if "no babeltrace2" in other.err:
                    self.skipTest("built without babeltrace2")
                direct = self.thapi("-events", trace(name))
                self.assertEqual(other.out.splitlines(), direct.out.splitlines())

    def test_text_from_a_trace_stays_text(self) -> None:
        path = self.generated("=app:<b>", text='<b>,"|')
        table = list(
            csv.DictReader(io.StringIO(self.thapi("-printmode", "csv", "-events", path).out))
        )
        self.assertEqual(
            [(r["name"], r["fields"]) for r in table], [("'=app:<b>", 'text="<b>,\\"|"')]
        )
        for mode in ("html", "markdown"):
            self.assertNotIn("<b>", self.thapi("-printmode", mode, "-events", path).out)

    def test_closed_pipe_ends_it_in_silence(self) -> None:
        command = [support.PROGRAM, "-norc", "-events", trace("job-2hosts")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))
