# SPDX-License-Identifier: BSD-3-Clause
"""The limits of doc/limits.md: quick refusals past them, and linear cost below them."""

import json
import os
import resource
import subprocess
from collections import namedtuple

import pytest

from bpf_elf import ARRAY, EXIT, PASS, build, call, insn, look_up_each, map_definition, move
from frames import write_pcap
from harness import TOOL

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
CPU_SECONDS_CAP = 60

# AddressSanitizer reserves terabytes of address space.
SANITIZED = b"__asan_init" in TOOL.read_bytes()

Result = namedtuple("Result", "status output seconds pages")


def impose_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def capped(*arguments):
    with subprocess.Popen([TOOL, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, preexec_fn=impose_caps) as tool:
        output = tool.stdout.read()
        _, status, usage = os.wait4(tool.pid, 0)
        tool.returncode = os.waitstatus_to_exitcode(status)
    return Result(tool.returncode, output, usage.ru_utime + usage.ru_stime, usage.ru_minflt)


def check(folder, image, maps_text=None):
    (folder / "object.o").write_bytes(image)
    if maps_text is None:
        return capped("check", folder / "object.o")
    (folder / "maps.json").write_text(maps_text)
    return capped("check", folder / "object.o", "--maps", folder / "maps.json")


def assert_refused(result, words):
    assert result.status == 1
    assert words in result.output


def call_tree(depth, calls):
    """`depth` frames. Each function but the last calls the next one `calls` times."""
    function = b"".join(call(calls - i) for i in range(calls)) + EXIT
    return build(function * (depth - 1) + PASS)


def using_maps(count):
    code, references = look_up_each(count)
    return build(code, maps=[map_definition()] * count, references=references)


def with_map(**shape):
    return build(maps=[map_definition(**shape)])


# What makes an object of a given size, the limit, and words of the refusal.
OBJECT_LIMITS = {
    "sections": (lambda n: build(sections=n - 7), 4096, "limit of 4096"),
    "programs": (lambda n: build(programs=n), 1024, "limit of 1024 XDP programs"),
    "maps": (lambda n: build(maps=[map_definition()] * n), 1024, "limit of 1024 maps"),
    "maps of a program": (using_maps, 256, "more than 256 maps"),
    "call depth": (lambda n: call_tree(n, 1), 8, "more than 8 deep"),
    "stack": (lambda n: build(insn(0x72, 10, offset=-n) + PASS), 512, "outside its stack"),
    "key": (lambda n: with_map(key_size=n), 2048, "limit of 2048"),
    "value": (lambda n: with_map(kind=ARRAY, value_size=n), 64 * MIB, "limit of 67108864"),
}


@pytest.mark.parametrize("name", OBJECT_LIMITS)
def test_an_object_may_reach_a_limit_but_not_pass_it(tmp_path, name):
    make, limit, words = OBJECT_LIMITS[name]
    assert check(tmp_path, make(limit)).status == 0
    assert_refused(check(tmp_path, make(limit + 1)), words)


@pytest.mark.parametrize("make, words", [
    (lambda: build(move(0, 0) * (1 << 21) + EXIT), "limit of 2097152"),
    (lambda: build(move(0, 0) * 1_000_000 + EXIT), "more than 1000000 instructions"),
    (lambda: call_tree(8, 100), "once its calls are inlined"),
    (lambda: build(bss=256 * MIB + 1), "limit of 256 MiB"),
    (lambda: with_map(kind=ARRAY, entries=(1 << 29) + 1), "limit for a map is 4096 MiB"),
    (lambda: with_map(value_size=MIB, entries=0xffffffff), "limit for a map"),
], ids=["object code", "program code", "inlining", "variables", "array memory", "hash memory"])
def test_a_huge_object_is_refused(tmp_path, make, words):
    assert_refused(check(tmp_path, make()), words)


def test_huge_files_are_refused_unread(tmp_path):
    path = tmp_path / "huge"
    (tmp_path / "object.o").write_bytes(build())
    path.write_bytes(build())
    os.truncate(path, 64 * MIB + 1)
    assert_refused(capped("check", path), "limit of 64 MiB")
    os.truncate(path, 1024 * MIB + 1)
    assert_refused(capped("check", tmp_path / "object.o", "--maps", path), "limit of 1024 MiB")


@pytest.mark.parametrize("value, words", [
    (lambda: "[" * 1_000_000, "limit of 256"),
    (lambda: '{"a":' * 1_000_000, "limit of 256"),
    (lambda: "[" + "0," * (1 << 21) + "0]", "limit of 2097152 items"),
], ids=["lists", "objects", "items"])
def test_a_monstrous_value_in_a_maps_file_is_refused(tmp_path, value, words):
    text = '{"m0": [{"key": 0, "value": ' + value() + "}]}"
    assert_refused(check(tmp_path, with_map(), text), words)


def test_an_endless_loop_is_aborted(tmp_path):
    read_ifindex, loop_unless_zero = insn(0x61, 0, 1, 12), insn(0x55, 0, offset=-1)
    (tmp_path / "object.o").write_bytes(build(read_ifindex + loop_unless_zero + EXIT))
    write_pcap(tmp_path / "in.pcap", [bytes(60)])
    result = capped("run", tmp_path / "object.o", "--pcap", tmp_path / "in.pcap", "--json")
    assert '"verdict": "XDP_ABORTED"' in result.output


def with_instructions(count):
    """Each eight test the length of the frame, and branch on one of its bytes."""
    start = insn(0x61, 2, 1, 0) + insn(0x61, 3, 1, 4) + move(0, 0)
    steps = (insn(0xbf, 4, 2) + insn(0x07, 4, imm=i % 1400 + 1) + insn(0x2d, 4, 3, 5)
             + insn(0x71, 5, 2, i % 1400) + insn(0x15, 5, offset=2, imm=i % 256)
             + insn(0x0f, 0, 5) + insn(0x7b, 10, 0, -8 - i % 32 * 8) + insn(0xa7, 0, imm=i)
             for i in range(count // 8))
    return [build(start + b"".join(steps) + EXIT)]


def with_entries(count):
    entries = [{"key": i * 2654435761 % 2**32, "value": i} for i in range(count)]
    return with_map(entries=count), json.dumps({"m0": entries})


@pytest.mark.parametrize("make, usual", [
    (with_instructions, 5000),
    (with_entries, 10_000),
    (lambda n: [build(programs=n, maps=[map_definition(entries=1000)] * n)], 100),
], ids=["instructions", "entries", "programs and maps"])
def test_ten_times_the_size_costs_about_ten_times_as_much(tmp_path, make, usual):
    small, large = (check(tmp_path, *make(size)) for size in (usual, 10 * usual))
    assert (small.status, large.status) == (0, 0)
    # A quadratic cost would be a hundredfold. CPU time is counted in ticks.
    assert large.seconds < 40 * (small.seconds + 0.01)
    assert large.pages < 20 * small.pages
