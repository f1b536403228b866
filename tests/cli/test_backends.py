"""The back ends other than Level Zero, on recordings and on generated traces."""

import struct
from typing import Any

import support
from ctfwriter import MS, US, Thread, Trace, f32, s32, u32
from support import row, rows, trace, walk

CU, CL = "lttng_ust_cuda:", "lttng_ust_opencl:"
CU_OK, CL_OK = {"cuResult": s32(0)}, {"errcode_ret_val": s32(0)}


class Generated(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.trace = Trace(self.folder / "run")
        self.thread = self.trace.host().thread()

    def table(self, metrics: str, *commands: object) -> support.Json:
        if not self.trace.path.exists():
            self.trace.write()
        return self.functions(self.trace.path, metrics, *commands)

    def paths(self) -> set[tuple[str, ...]]:
        if not self.trace.path.exists():
            self.trace.write()
        tree = self.report("-calltree", self.trace.path)
        return {tuple(n for n in path if n != "<Total>") for path, _ in walk(tree["rows"])}


class Cuda(Generated):
    def setUp(self) -> None:
        super().setUp()
        self.events = 0

    def context(self, handle: int, device: int) -> None:
        self.thread.call(
            CU + "cuCtxCreate_v2", US, {"dev": s32(device)}, CU_OK | {"pctx_val": handle}
        )

    def timed(self, function: str, fields: dict[str, Any]) -> int:
        self.events += 1
        with self.thread.calling(CU + function, fields, CU_OK):
            self.thread.emit("lttng_ust_cuda_profiling:event_profiling", hStart=self.events)
            self.thread.wait(US)
        return self.events

    def launch(self, name: str, stream: int = 0) -> int:
        found = CU_OK | {"hfunc_val": 0x10}
        self.thread.call(CU + "cuModuleGetFunction", US, {"name_val": name}, found)
        return self.timed("cuLaunchKernel", {"f": 0x10, "hStream": stream})

    def result(self, event: int, milliseconds: float, status: int = 0) -> None:
        fields = {"hStart": event, "status": s32(status), "milliseconds": f32(milliseconds)}
        self.thread.emit("lttng_ust_cuda_profiling:event_profiling_results", **fields)

    def test_library_kernels_have_names(self) -> None:
        kernels = rows(self.functions(trace("cuda-library"), "e+calls"), "device")
        calls = {name: each["e.calls"] for name, each in kernels.items()}
        self.assertEqual(calls, {"gather": 3, "scatter": 2, "cluster_sum": 1})

    def test_device_follows_the_stream_and_the_context_stack(self) -> None:
        self.context(0xA0, 0)
        self.thread.call(CU + "cuStreamCreate", US, {}, CU_OK | {"phStream_val": 0x50})
        self.context(0xB0, 1)
        events = [self.launch("current"), self.launch("by_stream", 0x50)]
        self.thread.call(CU + "cuCtxPopCurrent_v2", US, {}, CU_OK)
        events.append(self.launch("popped"))
        self.thread.call(CU + "cuCtxPushCurrent_v2", US, {"ctx": 0xB0}, CU_OK)
        events.append(self.launch("pushed"))
        self.thread.wait(10 * MS)
        for event in events:
            self.result(event, 1)
        for device, names in enumerate([{"by_stream", "popped"}, {"current", "pushed"}]):
            report = self.table("e+calls", "-filters", f"device == {device}")
            self.assertEqual(set(rows(report, "device")), names)

    def test_operations_of_a_stream_follow_one_another(self) -> None:
        self.context(0xA0, 0)
        events = [self.launch("first"), self.launch("second"), self.launch("beside", 0x50)]
        self.thread.wait(10 * MS)
        for event in events:
            self.result(event, 2)
        late = rows(self.table("e.time", "-timerange", "3ms", "3.5ms"), "device")
        times = {name: each["e.time"] for name, each in late.items() if each["e.time"]}
        self.assertEqual(times, {"second": 500 * US})

    def test_operation_without_a_result_is_outstanding(self) -> None:
        self.context(0xA0, 0)
        self.launch("never")
        self.result(self.launch("not_ready"), 0, status=600)
        self.timed("cuMemcpyHtoD_v2", {"ByteCount": 4096})
        self.assertEqual(self.table("e+bytes")["total"]["e.bytes"], 4096)
        outstanding = self.reports("-unfinished", self.trace.path)[0]["operations"]
        self.assertEqual(
            {o["name"] for o in outstanding}, {"never", "not_ready", "cuMemcpyHtoD_v2"}
        )

    def test_runtime_calls_nest_and_bytes_count_once(self) -> None:
        runtime, ok = "lttng_ust_cudart:", {"cudaResult": s32(0)}
        with self.thread.calling(runtime + "cudaMemcpy", {"count": 1000}, ok):
            self.thread.wait(5)
            self.thread.call(CU + "cuMemcpyHtoD_v2", 20, {"ByteCount": 1000}, CU_OK)
        self.thread.call(runtime + "cudaMemcpy2D", 7, {"width": 10, "height": 3}, ok)
        self.thread.call(runtime + "cudaStreamQuery", 1, {}, {"cudaResult": s32(600)})
        self.thread.call(runtime + "cudaMalloc", 1, {}, {"cudaResult": s32(2)})
        report = self.table("e+bytes:i.time:e+errors")
        self.assertEqual((report["total"]["e.bytes"], report["total"]["e.errors"]), (1030, 1))
        self.assertEqual((row(report, "cudaMemcpy")["i.time"]), 25)
        self.assertEqual({each["backend"] for each in report["rows"]}, {"cuda"})
        self.assertIn(("cudaMemcpy", "cuMemcpyHtoD_v2"), self.paths())

    def test_bytes_of_a_copy_struct_of_the_first_version(self) -> None:
        copy = bytes(84) + struct.pack("<III", 100, 7, 0)
        self.thread.call(CU + "cuMemcpy2D", US, {"pCopy_val": copy}, CU_OK)
        self.assertEqual(self.table("e+bytes")["total"]["e.bytes"], 700)


class OpenCl(Generated):
    def enqueue(self, event: int, early: bool = False) -> None:
        with self.thread.calling(CL + "clEnqueueReadBuffer", {"size": 64}, CL_OK):
            self.thread.wait(10 * US)
            if early:
                self.result(event, 0, 3 * US)
            self.thread.emit("lttng_ust_opencl_profiling:event_profiling", event=event)

    def result(self, event: int, delay_ns: int, duration_ns: int, status: int = 0) -> None:
        start = 10**12 + delay_ns
        times = {"queued": 10**12, "start": start, "end": start + duration_ns}
        name = "lttng_ust_opencl_profiling:event_profiling_results"
        self.thread.emit(name, event=event, event_command_exec_status=s32(status), **times)

    def test_results_come_early_late_or_failed_on_one_handle(self) -> None:
        self.enqueue(1, early=True)
        self.enqueue(1)
        self.thread.wait(MS)
        self.result(1, 0, 5 * US)
        self.enqueue(1)
        self.result(1, 0, 999, status=-5)
        read = row(self.table("e+calls:e.time:e+bytes"), "clEnqueueReadBuffer", "device")
        self.assertEqual((read["e.calls"], read["e.time"], read["e.bytes"]), (3, 8 * US, 192))

    def test_operation_starts_as_long_after_its_call_as_it_was_queued(self) -> None:
        self.enqueue(1)
        self.thread.wait(10 * MS)
        self.result(1, 2 * MS, 4 * MS)
        early = self.table("e.time", "-timerange", "0", "3ms")
        self.assertEqual(row(early, "clEnqueueReadBuffer", "device")["e.time"], MS)

    def test_recording_on_which_iprof_aborts(self) -> None:
        report = self.functions(trace("opencl-odd"), "e+calls:e+errors:e+bytes")
        self.assertFalse(report["incomplete"])
        call = row(report, "clEnqueueReadBuffer", "host")
        self.assertEqual((call["e.calls"], call["e.errors"], call["e.bytes"]), (4, 1, 0))
        self.assertEqual(row(report, "clEnqueueReadBuffer", "device")["e.bytes"], 3 * 65536)
        (event,) = self.reports("-events", "ReadBufferRect_entry", trace("opencl-odd"))
        width, height, depth = event["fields"]["region_vals"]
        rectangle = row(report, "clEnqueueReadBufferRect", "device")
        self.assertEqual(rectangle["e.bytes"], width * height * depth)


class Mpi(Generated):
    def test_size_of_each_kind_of_message(self) -> None:
        def call(function: str, **fields: Any) -> None:
            self.thread.call(f"lttng_ust_mpi:{function}", 10, fields, {"mpiResult": s32(0)})

        double, null = u32(0x4C00080B), u32(0x0C000000)
        call("MPI_Reduce", count=s32(2), datatype=u32(0x8C000001))
        call("MPI_Send_c", count=1 << 33, datatype=double)
        call("MPI_Scatter", sendcount=s32(0), sendtype=null, recvcount=s32(3), recvtype=double)
        call("MPI_Send_init", count=s32(5), datatype=double)
        call("MPI_Ssend", count=s32(5), datatype=u32(0xCC000009))
        sizes = {name: each["e.bytes"] for name, each in rows(self.table("e+bytes")).items()}
        expected = {"MPI_Reduce": 24, "MPI_Send_c": 1 << 36, "MPI_Scatter": 24}
        self.assertEqual(sizes, expected | {"MPI_Send_init": 0, "MPI_Ssend": None})


class OpenMp(support.TestCase):
    def test_only_transfers_are_bytes(self) -> None:
        traffic = support.read_json("omp.tally.json")["traffic"]["2"]["data"]
        moved = sum(each["time"] for name, each in traffic.items() if "transfer" in name)
        self.assertEqual(self.functions(trace("omp"), "e+bytes")["total"]["e.bytes"], moved)


class PyTorch(Generated):
    def operator(self, thread: Thread, **fields: str) -> Any:
        return thread.calling("lttng_ust_pytorch:op", fields, fields)

    def test_operators_nest_and_recur(self) -> None:
        with self.operator(self.thread, name="aten::add", overload_name="Tensor"):
            self.thread.wait(10)
            with self.operator(self.thread, name="aten::add", overload_name="Tensor"):
                with self.operator(self.thread, name="aten::empty", overload_name=""):
                    self.thread.call("lttng_ust_hip:hipMalloc", 30)
        report = self.table("e+calls:i.time")
        add = row(report, "aten::add.Tensor")
        self.assertEqual((add["backend"], add["e.calls"], add["i.time"]), ("pytorch", 2, 40))
        self.assertIn(("aten::add.Tensor",) * 2 + ("aten::empty", "hipMalloc"), self.paths())

    def test_early_versions_have_no_overload_name(self) -> None:
        with self.operator(self.thread, name="aten::mm"):
            self.thread.wait(10)
        self.assertEqual(row(self.table("i.wall"), "aten::mm")["i.wall"], 10)


class UnknownProvider(Generated):
    def test_entries_and_exits_are_calls(self) -> None:
        with self.thread.calling("lttng_ust_sycl:submit", {}, {"syclResult": s32(0)}):
            self.thread.call("vendor:work", 40)
            self.thread.emit("vendor:note", text="no call")
        self.thread.call("lttng_ust_sycl:submit", 2, {}, {"syclResult": s32(7)})
        found = {
            name: (each["backend"], each["e.calls"], each["e.errors"], each["i.time"])
            for name, each in rows(self.table("e+calls:e+errors:i.time")).items()
        }
        self.assertEqual(found, {"submit": ("sycl", 2, 1, 42), "work": ("vendor", 1, 0, 40)})


class Cxi(support.TestCase):
    def test_counters_advance_as_their_readings_do(self) -> None:
        readings = [
            event["fields"]["value"]
            for event in self.reports("-events", "cxi", trace("cxi"))
            if event["fields"]["interface_name"] == "cxi0"
            and event["fields"]["counter"] == "pct_req_ordered"
        ]
        report = self.report("-series", "cxi:interface=cxi0:counter=pct_req_ordered", trace("cxi"))
        (series,) = report["series"]
        self.assertEqual(sum(point[2] for point in series["points"]), readings[-1] - readings[0])
