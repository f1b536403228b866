"""How thapi-sample treats its command, bears failures, and shares a host under a launcher."""

import fcntl
import os
import resource
import shlex
import signal
import sys
import termios
import time
from pathlib import Path

import support
from ctfwriter import MS, S
from samplecase import CARDS_J, SAMPLE, SampleCase, play, summary

# Exits with 41 after one SIGINT, and with 42 after two.
COUNT_INTERRUPTS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
open("ready", "w").close()
signal.sigwait([signal.SIGINT])
sys.exit(42 if signal.sigtimedwait([signal.SIGINT], 0.3) else 41)
"""


class Command(SampleCase):
    def test_status_and_streams_pass_through(self) -> None:
        result = self.sample("sh", "-c", "cat; echo -p; exit 7", input="in\n", status=7)
        self.assertEqual(result.out, "in\n-p\n")
        self.sample("sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)
        self.assertIn("cannot run ./absent", self.sample("./absent", status=127).err)
        self.sample(self.home, status=126)

    def test_the_command_inherits_what_it_would_without_us(self) -> None:
        def disturb() -> None:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            os.close(0)

        env = self.env | {"ZE_AFFINITY_MASK": "1.0", "ZE_FLAT_DEVICE_HIERARCHY": "FLAT"}
        for words in (["env"], ["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
            alone = self.thapi(*words[1:], program=words[0], env=env, preexec_fn=disturb)
            self.assertEqual(self.sample(*words, env=env, preexec_fn=disturb).out, alone.out)

    def test_signals_are_passed_on(self) -> None:
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1):
            script = f"trap 'exit 42' {int(number)}; : > {number}; while sleep 0.02; do :; done"
            process = self.start("sh", "-c", script)
            self.wait_for((self.folder / str(number)).exists)
            process.send_signal(number)
            self.assertIn("sampled for", self.finish(process, 42))

    def test_ctrl_c_reaches_the_command_once(self) -> None:
        terminal, device = os.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, device)
        process = self.start(
            *(sys.executable, "-c", COUNT_INTERRUPTS),
            preexec_fn=lambda: fcntl.ioctl(device, termios.TIOCSCTTY, 0),
        )
        self.wait_for((self.folder / "ready").exists)
        os.write(terminal, b"\x03")
        self.assertIn("sampled for", self.finish(process, 41))

    def test_a_signal_to_the_whole_job_leaves_a_complete_trace(self) -> None:
        process = self.start_held("job", "-o", "S", TEST_ZE_IDLE="100")
        os.killpg(process.pid, signal.SIGTERM)
        self.assertIn("All GPUs", self.finish(process, 128 + signal.SIGTERM))
        self.assertEqual(len(self.events("end")), 1)

    def test_bad_usage_runs_nothing(self) -> None:
        (self.folder / "file").touch()
        for arguments, status, message in [
            (["-p", "0"], 2, "from 1ms to 60s"),
            (["-p", "10J"], 2, "in the period"),
            (["--nosuch"], 2, "unknown option --nosuch"),
            (["--list"], 2, "runs no command"),
            (["-e", "enrgy"], 2, "did you mean 'energy'"),
            (["-e", "energy:device=2"], 2, "the valid values are 0,1"),
            (["-e", "cpuenergy"], 2, "no cpuenergy counter"),
            (["-o", "file/S"], 1, "cannot write file/S"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.sample(*arguments, "touch", "ran", status=status).err)
                self.assertFalse((self.folder / "ran").exists())
        self.assertIn("no command", self.sample("-p", "5ms", status=2).err)

    def test_a_second_run_does_not_mix_with_the_first(self) -> None:
        self.sample("-o", "S", "true")
        self.assertIn("already holds samples", self.sample("-o", "S", "true", status=1).err)
        self.assertEqual(len(self.streams()), 1)

    def test_with_no_counter_it_says_why_before_the_command(self) -> None:
        (self.home / "libze_loader.so.1").touch()
        for env, reason in [
            ({"ZE_ENABLE_ALT_DRIVERS": str(self.home / "absent.so")}, "no driver"),
            ({"LD_LIBRARY_PATH": str(self.home)}, "cannot open the Level Zero loader"),
            ({"TEST_ZE_QUIRK": "denied"}, "no permission"),
        ]:
            with self.subTest(reason):
                result = self.sample("sh", "-c", "echo ran >&2; exit 5", env=env, status=5)
                self.assertRegex(result.err, f"{reason}.*\n.*no RAPL zone.*\n(.*\n)?ran\n")

    def test_neither_program_needs_the_loader_to_start(self) -> None:
        for program in (support.PROGRAM, SAMPLE):
            self.assertNotIn("libze", self.thapi(program, program=self.require("ldd")).out)


class Endurance(SampleCase):
    def test_a_killed_sampler_loses_at_most_a_second(self) -> None:
        process = self.start_held("job", "-o", "S", TEST_ZE_IDLE="100")
        (stream,) = self.streams()
        for _ in range(2):
            self.wait_for(lambda size=stream.stat().st_size: stream.stat().st_size > size)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        report = self.energy("S")
        self.assertTrue(report["incomplete"])
        self.assertGreater(report["total"]["e.energy"], 0)
        # Each write came before a second's worth of rounds, of six counters each, had piled up.
        self.assertLess(len(self.events("gpu_energy")), 3 * 100 * 6)
        os.truncate(stream, stream.stat().st_size - 4096)  # As when the kill cuts a write.
        self.assertTrue(self.events("gpu_energy"))

    def test_a_full_disk_does_not_stop_the_command(self) -> None:
        for size, message in [(1000, "runs without a trace"), (30000, "the trace ends here")]:
            with self.subTest(size):
                (self.folder / "start").unlink(missing_ok=True)
                result = self.sample(
                    *("-o", "S", *play()),
                    preexec_fn=lambda n=size: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n)),
                )
                self.assertEqual(result.err.count(message), 1)
                self.assertNear(summary(result.err)["All GPUs"][0], sum(CARDS_J), 1e-4)
        self.assertTrue(self.events("gpu_energy"))
        self.assertTrue(self.report("-functions", "S")["incomplete"])

    def test_a_lost_card_leaves_the_others(self) -> None:
        result = self.sample("-o", "S", *play(), env={"TEST_ZE_QUIRK": "lose"})
        self.assertEqual(result.err.count("GPU 0 was lost"), 1)
        self.assertNear(summary(result.err)["GPU 1"][0], CARDS_J[1], 1e-4)
        self.assertTrue(self.energy("S")["incomplete"])

    def test_a_driver_that_crashes_or_hangs_does_not_stop_the_command(self) -> None:
        for quirk, message in [("crash", "sampling ended early"), ("hang", "does not answer")]:
            (self.folder / "start").unlink(missing_ok=True)
            script = shlex.join(play(0)) + "; exit 9"
            result = self.sample("sh", "-c", script, env={"TEST_ZE_QUIRK": quirk}, status=9)
            self.assertIn(message, result.err)

    def test_a_delay_does_not_shift_later_samples(self) -> None:
        period_ns = 200 * MS
        process = self.start_held("job", "-o", "S", "-p", "200ms", "-e", "energy:device=0:tile=0")
        ((start_ns, sampler),) = self.events("begin")
        os.kill(sampler, signal.SIGSTOP)
        time.sleep((1.5 * period_ns + (start_ns - time.monotonic_ns()) % period_ns) / S)
        os.kill(sampler, signal.SIGCONT)
        resumed_ns = time.monotonic_ns()
        time.sleep(5 * period_ns / S)
        self.finish(process)
        times = [time_ns - start_ns for time_ns, _ in self.events("gpu_energy")][:-1]
        later = [time_ns % period_ns for time_ns in times if time_ns > resumed_ns - start_ns]
        self.assertLess(min(later), period_ns / 2)
        self.assertLessEqual(len(times), times[-1] // period_ns + 1, "it made up for lost samples")

    def test_memory_is_constant(self) -> None:
        (self.folder / "start").write_text("1\n")  # Else the driver allocates, looking for it.
        process = self.start_held("job", "-o", "S", "-p", "1ms", TEST_ZE_CARDS="8", TEST_ZE_IDLE="9")
        (stream,) = self.streams()
        with open(stream, "rb") as file:
            sampler = int.from_bytes(file.read(62)[-4:], sys.byteorder)  # Of the first event.

        def resident_after(size: int) -> int:
            self.wait_for(lambda: stream.stat().st_size > size)
            return int(Path(f"/proc/{sampler}/statm").read_text().split()[1]) * resource.getpagesize()

        early = resident_after(2 << 20)
        self.assertLess(resident_after(12 << 20) - early, 2 << 20)
        self.finish(process)


class Launcher(SampleCase):
    def test_one_process_samples_until_the_last_ends(self) -> None:
        first = self.start_held("first", "-o", "S")
        last = self.start_held("last", "-o", str(self.folder / "S/"))
        first.stdin.close()
        self.assertEqual(self.sample("-o", "S", *play()).err, "")
        self.assertEqual(self.finish(last), "")
        self.assertNear(summary(self.finish(first))["All GPUs"][0], sum(CARDS_J), 1e-4)
        self.assertEqual(len(self.streams()), 1)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_a_failed_rank_exits_at_once_and_sampling_goes_on(self) -> None:
        first = self.start_held("first", "-o", "S", status=3)
        last = self.start_held("last", "-o", "S")
        first.stdin.close()
        self.assertEqual(first.wait(support.TIMEOUT_S), 3)
        self.sample("-o", "S", *play())
        self.finish(last)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)

    def test_other_jobs_sample_for_themselves(self) -> None:
        other = self.start_held("other", PALS_RANKID="0", PALS_APID="a")
        self.assertEqual(self.sample("true", env={"PALS_RANKID": "1", "PALS_APID": "a"}).err, "")
        self.assertIn("sampled for", self.sample("true", env={"PALS_RANKID": "0", "PALS_APID": "b"}).err)
        self.assertIn("sampled for", self.sample("-o", "S", "true").err)
        self.assertIn("sampled for", self.finish(other))

    def test_a_killed_job_leaves_no_stale_lock(self) -> None:
        killed = self.start_held("killed", "-o", "S")
        os.killpg(killed.pid, signal.SIGKILL)
        self.finish(killed, -signal.SIGKILL)
        result = self.sample("-o", "S", *play(), env={"PMI_RANK": "0"})
        self.assertIn("these are added", result.err)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)

    def test_ranks_that_cannot_meet_still_count_once(self) -> None:
        env = {"PMI_RANK": "0", "TMPDIR": str(self.home / "absent")}
        first = self.start_held("first", "-o", "S", **env)
        self.assertIn("samples by itself", self.sample("-o", "S", *play(), env=env).err)
        self.finish(first)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)

    def test_mpiexec(self) -> None:
        meet = ": > rank.$$; until [ $(ls rank.* | wc -l) = 12 ]; do sleep 0.05; done; "
        script = meet + "if mkdir player 2> /dev/null; then " + shlex.join(play()) + "; fi"
        words = ["-n", 12, *self.sampler, "-o", "S", "--", "sh", "-c", script]
        result = self.thapi(*words, program=self.require("mpiexec.mpich"), env=self.env)
        self.assertEqual(result.err.count("sampled for"), 1)
        self.assertEqual(len(self.streams()), 1)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)
