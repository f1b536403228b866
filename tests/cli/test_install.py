"""What is shipped. .ci/release makes an installation and a static program, deletes their sources, and
names them in THAPI_PREFIX and THAPI_STATIC. Without those, the tests that need them are skipped."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import support
from support import ROOT, row, trace

NOBODY = 65534
MAIN_JOB = ("-printmode", "json", "-metrics", "e.energy:e.edp", "-functions")


class Sources(support.TestCase):
    def test_every_file_with_messages_is_offered_for_translation(self):
        marked = {
            str(path.relative_to(ROOT))
            for path in (ROOT / "src").rglob("*.[ch]")
            if re.search(r'\b(N?_|PLURAL)\(\s*"', path.read_text(encoding="utf-8"))
        }
        listed = set((ROOT / "po/POTFILES.in").read_text().split())
        self.assertEqual(sorted(marked - listed), [])
        self.assertEqual([name for name in listed if not (ROOT / name).exists()], [])

    def test_a_folder_includes_only_those_above_it(self):
        table = (ROOT / "doc/architecture.md").read_text(encoding="utf-8")
        order = re.findall(r"^\| `(\w+)/` \|", table, re.MULTILINE)[1:]
        folders = [path.name for path in (ROOT / "src").iterdir() if path.is_dir()]
        self.assertCountEqual(order, folders)
        upward = [
            (path.name, included)
            for rank, folder in enumerate(order)
            for path in (ROOT / "src" / folder).rglob("*.[ch]")
            for included in re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8"))
            if included in order[rank + 1 :]
        ]
        self.assertEqual(upward, [])

    def test_manual_pages_are_well_formed(self):
        for name in ("thapi-print.1", "thapi-sample.1"):
            result = self.thapi(
                "-man", "-ww", "-z", ROOT / "doc" / name, program=self.require("groff")
            )
            self.assertEqual(result.err, "")

    def test_manual_page_has_the_everyday_commands(self):
        everyday = self.thapi("-help").out.split("Everyday commands\n")[1].split("\n\n")[0]
        page = (ROOT / "doc/thapi-print.1").read_text()
        described = re.findall(r"\.TP\n\.B\w? \\-(\w+)", page)
        self.assertLessEqual({line.split()[0] for line in everyday.splitlines()}, set(described))

    def completions(self, *words):
        script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _thapi_print "$1"; echo "${COMPREPLY[@]}" """
        source = ROOT / "packaging/bash-completion/thapi-print"
        return self.thapi(
            "-c", script, "-", source, support.PROGRAM, *words, program="bash"
        ).out.split()

    def test_bash_completes_commands_and_their_choices(self):
        self.assertEqual(self.completions("-func"), ["-functions"])
        self.assertEqual(self.completions("--threads"), ["--threads"])
        self.assertEqual(self.completions("-export", ""), ["perfetto", "spans", "folded"])
        self.assertEqual(self.completions("-compare", "d"), ["delta"])
        self.assertEqual(self.completions("-functions", ""), [])


class Shipped(support.TestCase):
    def named(self, variable):
        return Path(os.environ.get(variable) or self.skipTest(".ci/release runs this"))

    def assert_is_main_job(self, report):
        dgemm = row(report, "dgemm")  # 3 s at 300 W
        self.assertNear(dgemm["e.energy"], 900, 0.01)
        self.assertNear(dgemm["e.edp"], 900 * 3, 0.01)

    def test_installed_programs_run_from_any_folder(self):
        programs = self.named("THAPI_PREFIX") / "bin"
        result = self.thapi(*MAIN_JOB, trace("energy-phases"), program=programs / "thapi-print")
        self.assert_is_main_job(*result.reports)
        self.thapi("--", "sh", "-c", "exit 7", program=programs / "thapi-sample", status=7)

    def test_installed_thapirc_is_read(self):
        prefix = self.named("THAPI_PREFIX")
        thapirc = prefix / "etc/thapirc"
        text = thapirc.read_text()
        self.addCleanup(thapirc.write_text, text)
        thapirc.write_text(f"{text}limit 2\n")
        result = self.thapi(*MAIN_JOB, trace("energy-phases"), program=prefix / "bin/thapi-print")
        self.assertEqual(len(result.reports[0]["rows"]), 2)

    def test_manual_scripts_and_completion_are_installed(self):
        share = self.named("THAPI_PREFIX") / "share"
        names = ["man/man1/thapi-print.1", "man/man1/thapi-sample.1"]
        names += ["bash-completion/completions/thapi-print"]
        for pattern in ("README.md", "doc/*.md", "doc/*.png", "examples/*.thapi"):
            names += [f"doc/thapi-print/{path.relative_to(ROOT)}" for path in ROOT.glob(pattern)]
        self.assertEqual([name for name in names if not (share / name).is_file()], [])

    def test_static_program_needs_nothing(self):
        program = self.named("THAPI_STATIC")
        headers = self.thapi("--program-headers", program, program="readelf").out
        self.assertNotRegex(headers, "INTERP|DYNAMIC")
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        folder.chmod(0o755)
        shutil.copy(program, folder / "thapi-print")
        for name in ("energy-phases", "ctf2-phases"):
            self.copy_of(name).rename(folder / name)
        for path in folder.rglob("*"):
            path.chmod(0o755)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}

        def report(*words):
            done = subprocess.run(
                ["./thapi-print", *words],
                cwd=folder,
                env={},
                capture_output=True,
                text=True,
                **user,
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertNotIn("warning", done.stderr.lower())
            return support.Result(0, done.stdout, done.stderr).reports[0]

        self.assert_is_main_job(report(*MAIN_JOB, "energy-phases"))
        self.assert_is_main_job(report(*MAIN_JOB, "ctf2-phases"))
        self.assertEqual(report("-printmode", "json", "-version")["features"], "ctf1.8, ctf2")
