"""The inputs from which each fuzzer starts. Most are cut down from the packed recordings."""

import gzip
import json
import random
import re
import struct
import subprocess
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

import support
from ctfmetadata import ARRAY, STRING, STRUCT
from ctfwriter import MS, Trace
from zewriter import Node, Program

SEPARATOR = b"\n<next file>\n"  # As in fuzz-files.c, like the number of its questions.
QUESTIONS = 16
EXTREMES = [0, 1, 1 << 62, (1 << 63) - 1, 1 << 63, (1 << 64) - 1, 0x7FF0 << 48]
STREAM_BYTES = 12000
RECORDINGS = """ze-basic ze-killed ze-habits ze-minimal-mode energy-phases ctf2-basic cuda
    cuda-library hip opencl omp mpi itt cxi cyg-profile ze-basic-interval ze-basic-aggreg
    energy-phases-interval""".split()

EXPRESSIONS = [
    'name =~ "^ze.*Copy" || function !~ "(a|b)+"',
    'duration > 1.5ms && bytes <= 4MiB && !failed && kind == "device"',
    'FNAME("app:.*") SOME IN STACK && under("solve")',
    '("app:solve", "dgemm") ORDERED IN STACK',
    "(device, tile) IN (0, 1) ? start / 1000 % 7 : -end",
    "(THRID << 3 | PID >> 1 ^ ~0x10 & 077) * 9223372036854775807 - 1e300",
    'host == "node0" && result != "ZE_RESULT_SUCCESS" && rank >= 0 && second < 2',
    "e.energy / i.time + calls * (devtime > 0 ? power : 2W) - 3J",
]

SCRIPTS = [
    "\ufeff# note\r\nmetrics e.%time:\\\r\ni.energy\r\nsort 'e.time'\r\nlimit 3\r\nfunctions\r\n",
    'rename "(d)gemm" "\\1 x"\nname long\nfsingle dgemm\ncsingle app:solve dgemm',
    "timerange app:solve[0:1]\nseconds\ntimerange 10ms 0.2s\nseries power:device=0 10ms",
    "save a\nadd_exp a\nadd_exp trace\ncompare ratio\nheat 1 50\nfunctions\ndrop_exp 2\ndiff",
    'diff "tile == 0" "tile == 1"\nbudget e.time "d.*" max +5% over 1ms\nbudget e.energy max 9J',
    "printmode html\noutfile a\noverview\nappendfile a\nprintmode ,\ntally\noutfile -\nscript a",
    "hierarchy host,tile,function\ntable phase,size\ncalltree by thread\npercent_limit 2.5",
    "indxobj_define A duration % 3\nindxobj_define B A + 1\nB\nmetric_define m time * 2\nmetrics m",
    "host_select 1\nthread_select 1-2,3\ndevice_select all\nprocess_select 1:1\nbackends ze,itt\nfunctions",
    "jobs 2\ncache 1KiB\nenergy_model share\nexport spans a\nexport perfetto a\nflamegraph a.svg",
    "node0 100 3\nrankmap in\nranks",
    "0000000000001139 T main\nsymbols in\npathmap a b\naddpath a\nonerror stop\nscript in\nquit",
]


def sound_trace(path: Path, **options: object) -> Trace:
    """A few dozen events of phases, MPI, kernels, copies and samples."""
    trace = Trace(path, packetized=False, packet_bytes=2048, cpus=1, **options)
    node = Node(trace.host(), cards=1, tiles=2)
    app = Program(node)
    app.thread.mpi_rank(0)
    lists = [app.command_list(tile=0), app.command_list(tile=1, immediate=False)]
    with app.thread.phase("app:solve"):
        app.launch(lists[0], "dgemm", 120 * MS, watts=150)
        app.launch(lists[0], "stencil", 60 * MS, watts=90)
        app.launch(lists[1], "dgemm", 70 * MS, watts=150)
        app.execute(lists[1])
        app.thread.mpi("MPI_Send", 5 * MS, count=8)
        app.synchronize(lists[0])
    app.finish()
    node.sample(mhz=lambda card, tile, time: 1600)
    return trace


def wild_trace(path: Path, number: int) -> Path:
    """The same with extreme values in some fields, which random bytes seldom leave in order."""
    trace, chance = sound_trace(path), random.Random(number)
    share = chance.choice((0.02, 0.05, 0.15))
    fixed = {
        event.id: [struct.calcsize(kind) for kind in takewhile(is_number, event.fields.values())]
        for event in trace.host().description.classes.values()
    }
    for stream in trace.host().streams.values():
        for place, (time_ns, class_id, data) in enumerate(stream.records):
            at, changed = 8, bytearray(data)  # Past the process and thread.
            for size in fixed[class_id]:
                if chance.random() < share:
                    changed[at : at + size] = chance.choice(EXTREMES).to_bytes(8, "little")[-size:]
                at += size
            stream.records[place] = time_ns, class_id, bytes(changed)
    return trace.write()


def is_number(kind: str) -> bool:
    return kind not in (ARRAY, STRING, STRUCT)


def output_of(*words: object) -> bytes:
    command = [str(word) for word in (support.PROGRAM, "-norc", *words)]
    env = support.environment(support.scratch())
    return subprocess.run(command, capture_output=True, check=True, env=env).stdout


def plain_metadata(content: bytes) -> bytes:
    text = b""
    while content.startswith(b"\x57\x1d\xd1\x75"):
        used, size = struct.unpack_from("<II", content, 24)
        text += content[44 if content[35] == 2 else 37 : used // 8]
        content = content[size // 8 :]
    return text + content


@cache
def short_metadata(folder: Path) -> bytes:
    """Without the classes that do not occur."""
    text = plain_metadata((folder / "metadata").read_bytes())
    events = output_of("-printmode", "json", "-events", folder)
    used = set(re.findall(rb'"name": ("[^"]*")', events))
    kept = []
    for part in re.split(rb"(?=\x1e|\nevent \{)", text):
        is_event = part.startswith(b"\nevent {") or b'"event-record-class"' in part
        if not is_event or used & set(re.findall(rb'"[^"]*"', part)):
            kept.append(part)
    return re.sub(rb"[ \t]+", b" ", b"".join(kept))


def folders(work: Path) -> list[Path]:
    roots = [work / "trace", work / "compact", *map(support.trace, RECORDINGS)]
    return [min(root.rglob("metadata")).parent for root in roots]


def metadata(work: Path) -> Iterator[bytes]:
    for folder in folders(work):
        yield short_metadata(folder)[:8000]
    for name in ("itt", "ctf2-basic"):
        yield min(support.trace(name).rglob("metadata")).read_bytes()[:8192]


def joined(question: int, metadata: bytes, folder: Path) -> bytes:
    files = sorted(p for p in folder.iterdir() if p.is_file() and p.name != "metadata")
    index = folder / "index" / f"{files[0].name}.idx"
    parts = [metadata, index.read_bytes() if index.exists() else b""]
    parts += [file.read_bytes()[:STREAM_BYTES] for file in files]
    return bytes([question % QUESTIONS]) + SEPARATOR.join(parts)


def streams(work: Path) -> Iterator[bytes]:
    for number, folder in enumerate(folders(work)):
        for question in range(QUESTIONS) if number == 0 else (number, number + 7):
            yield joined(question, short_metadata(folder), folder)
    for number in range(4 * QUESTIONS):
        (metadata,) = wild_trace(work / f"wild{number}", number).rglob("metadata")
        yield joined(number, metadata.read_bytes(), metadata.parent)


def snapshots(work: Path) -> Iterator[bytes]:
    names = ("ze-killed", "job-2hosts", "cuda", "cxi", "ze-basic-aggreg", "energy-phases")
    for number, path in enumerate([work / "trace", *map(support.trace, names)]):
        output_of("-save", work / "saved", path)
        content = gzip.decompress((work / "saved").read_bytes())
        for question in range(QUESTIONS) if number == 0 else (0, number):
            yield bytes([question]) + content


def specs(work: Path) -> Iterator[bytes]:
    for case in support.read_tsv(support.PACKED / "spec-cases.tsv"):
        yield case["commands"].split()[-1].encode()
    yield b"e.energy:device=0:tile=1:i.time:backend=mpi,ze:host=node0"
    yield b"power:device=0:tile=0"
    yield b"a.idletime:e.utilization:e.queuetime:i.wallenergy:i.p95:e.energyerr:e.frequency:e.edp"


def expressions(work: Path) -> Iterator[bytes]:
    return map(str.encode, EXPRESSIONS)


def scripts(work: Path) -> Iterator[bytes]:
    yield from map(str.encode, SCRIPTS)
    report = json.loads(output_of("-printmode", "json", "-help"))
    for table in (value for value in report.values() if isinstance(value, list)):
        yield from (row["name"].encode() for row in table if isinstance(row, dict))


# Each target's seeds, and its longest input.
TARGETS = {
    "streams": (streams, 100000),
    "metadata": (metadata, 8192),
    "snapshots": (snapshots, 32768),
    "scripts": (scripts, 512),
    "expressions": (expressions, 512),
    "specs": (specs, 256),
}
