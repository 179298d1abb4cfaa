# SPDX-License-Identifier: BSD-3-Clause
"""xdpmd check and run, the command line, and the help that goes with it."""

import gzip
import json
import os
import re
import resource
import signal
import struct
import subprocess

import pytest

from frames import read_pcap, udp, write_pcap
from harness import PATIENCE, ROOT, TOOL, bpf_object, libxdp_object

MONITOR = bpf_object("objects/monitor")
SECTIONS = bpf_object("objects/sections")
FORMS = bpf_object("objects/forms")


def ordered(order):
    """A frame of 60 bytes that tells MONITOR what to do."""
    return udp(order * 18)


def lines_of(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def run(lab, frames, *options, program=MONITOR):
    write_pcap(lab.folder / "in.pcap", frames)
    return lab.run(TOOL, "run", program, "--pcap", "in.pcap", *options)


def assert_fails(result, message, status=1):
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr.splitlines()[0]
    assert status == 2 or len(result.stderr.splitlines()) == 1


def test_check_says_what_a_program_uses(lab):
    [report] = lines_of(lab.run(TOOL, "check", MONITOR, "--json"))
    [program] = report["programs"]
    assert (program["name"], program["section"], program["jit"]) == ("monitor", "xdp", True)
    assert {"bpf_redirect_map", "bpf_xdp_adjust_tail"} <= set(program["helpers"])
    assert {"flows", "monitor.bss"} <= set(program["maps"])
    assert 0 < program["checked_accesses"] < program["accesses"]
    flows = next(each for each in report["maps"] if each["name"] == "flows")
    assert (flows["type"], flows["key_size"], flows["value_size"]) == ("hash", 4, 8)

    text = lab.run(TOOL, "check", MONITOR, "--interpret").stdout
    assert "program monitor, in section xdp: accepted" in text and "interpreted" in text
    assert f"of which {program['checked_accesses']} checked at run time" in text


def test_check_covers_every_program(lab):
    result = lab.run(TOOL, "check", SECTIONS, "--json")
    programs = json.loads(result.stdout)["programs"]
    assert result.returncode == 1 and len(programs) == 8
    assert [each["name"] for each in programs if "error" in each] == ["uses_sockmap"]
    assert re.search(r"sections.bpf.c:\d+: .*sockmap", result.stderr)
    assert lab.run(TOOL, "check", SECTIONS, "--prog=plain").returncode == 0


def test_check_names_what_is_left_out(lab):
    report = json.loads(lab.run(TOOL, "check", SECTIONS, "--json").stdout)
    assert {(each["kind"], each["name"]) for each in report["left_out"]} == {
        ("function", "beside_global"), ("function", "classifier"), ("function", "typed_as_tc"),
        ("map", "peers")}
    message = "beside_global is left out: it is static"
    assert message in lab.run(TOOL, "check", SECTIONS).stdout
    assert_fails(lab.run(TOOL, "check", SECTIONS, "--prog=beside_global"), message)


def test_says_what_a_wrong_file_is(lab):
    image = MONITOR.read_bytes()
    big_endian = image[:5] + b"\2" + image[6:18] + image[18:20][::-1] + image[20:]
    for name, contents in [("empty.o", b""), ("cut.o", image[:-1]), ("big.o", big_endian)]:
        (lab.folder / name).write_bytes(contents)
    os.mkfifo(lab.folder / "fifo")
    for path, message in [
            ("empty.o", "empty"), ("cut.o", "truncated"), ("big.o", "big-endian"),
            ("fifo", "FIFO"), (".", "directory"), ("absent\n.o", "absent\\x0a.o: No such file"),
            (ROOT / "test/bpf/objects/monitor.bpf.c", "C source"), (TOOL, "host processor"),
            (libxdp_object("xdpdump_bpf"), "has no XDP program")]:
        assert_fails(lab.run(TOOL, "check", path), message)


@pytest.mark.parametrize("engine", [[], ["--interpret"]])
def test_run_prints_frames_maps_and_a_summary(lab, engine):
    frames = [ordered(order) for order in (b"p", b"d", b"t", b"r", b"f", b"?")]
    (lab.folder / "maps.json").write_text(json.dumps({
        "flows": [{"key": len(frames[4]), "value": 2**64 - 1}],
        "egress": [{"key": 0, "value": "net_netsec1"}]}))
    lines = lines_of(run(lab, frames, "--maps", "maps.json", "--out", "out.pcap", "--dump-maps",
                         "--json", *engine))
    assert lines[:6] == [
        {"frame": 1, "verdict": "XDP_PASS", "data": frames[0].hex()},
        {"frame": 2, "verdict": "XDP_DROP", "data": frames[1].hex()},
        {"frame": 3, "verdict": "XDP_TX", "data": frames[2][:-1].hex()},
        {"frame": 4, "verdict": "XDP_REDIRECT", "data": frames[3].hex()},
        {"frame": 5, "verdict": "XDP_DROP", "data": frames[4].hex()},
        {"frame": 6, "verdict": "XDP_ABORTED", "result": 42, "data": frames[5].hex()}]
    assert {"map": "flows", "key": "3c000000", "value": "ff" * 8} in lines
    assert {"map": "seen", "key": "00000000", "value": "0600000000000000"} in lines
    assert {"map": "monitor.bss", "key": "00000000", "value": "01000000"} in lines
    assert lines[-1]["frames"] == 6 and lines[-1]["ns_per_frame"] > 0
    assert read_pcap(lab.folder / "out.pcap") == [frames[0], frames[2][:-1], frames[3]]


def test_maps_file_gives_routes_and_neighbours(lab):
    (lab.folder / "maps.json").write_text(json.dumps({
        "@routes": [{"prefix": "10.2.0.0/16", "gateway": "10.0.0.254", "port": "net_netsec1"},
                    {"prefix": "10.2.3.0/24", "type": "blackhole"}],
        "@neighbours": [{"address": "10.0.0.254", "port": 2, "mac": "02:00:00:00:00:FE"}]}))
    frames = [udp(b"l" * 18, destination=to) for to in ("10.2.0.1", "10.2.3.1", "10.3.0.1")]
    lines = lines_of(run(lab, frames, "--maps", "maps.json", "--json"))
    assert [line["verdict"] for line in lines[:3]] == ["XDP_REDIRECT", "XDP_DROP", "XDP_DROP"]
    assert lines[0]["data"] == "0200000000fe" + "00" * 6 + frames[0][12:].hex()

    for addresses in ["02:00:00:00:00:0A", "02:00:00:00:00:01,net_netsec1=02:00:00:00:00:0a",
                      "net_netsec1=02:00:00:00:00:0a,lo=02:00:00:00:00:01"]:
        lines = lines_of(run(lab, frames, "--maps", "maps.json", "--json", "--address", addresses))
        assert lines[0]["data"] == "0200000000fe02000000000a" + frames[0][12:].hex()
    for addresses, message in [("net_netsec0=02:00:00:00:00:01", 'did you mean "net_netsec1"'),
                               ("10.0.0.1", '"10.0.0.1" is not a MAC address')]:
        assert_fails(run(lab, frames, "--maps", "maps.json", "--address", addresses), message)


@pytest.mark.parametrize("order, options, length", [
    (b"g", [], 2000), (b"g", ["--buffer-size=2000"], 2000), (b"g", ["--buffer-size=1999"], 60),
    (b"h", ["--buffer-size=64"], 260), (b"h", ["--buffer-size=64", "--headroom=128"], 60)])
def test_run_takes_the_buffers_of_a_port(lab, order, options, length):
    frame = lines_of(run(lab, [ordered(order)], "--json", *options))[0]
    assert frame["verdict"] == ("XDP_TX" if length > 60 else "XDP_DROP")
    assert len(frame["data"]) == 2 * length


def test_run_refuses_buffers_and_frames_that_no_port_could_have(lab):
    assert_fails(run(lab, [ordered(b"p")], "--buffer-size=65280"), "over an mbuf's 65535 bytes")
    assert "a buffer holds 64" in run(lab, [udp(bytes(23))], "--buffer-size=64").stderr


def test_repeat_does_not_restore_the_frame(lab):
    frame = ordered(b"t")
    lines = lines_of(run(lab, [frame], "--repeat", "3", "--dump-maps", "--json"))
    assert lines[0] == {"frame": 1, "verdict": "XDP_TX", "data": frame[:-3].hex()}
    assert {"map": "seen", "key": "00000000", "value": "0300000000000000"} in lines


def test_plain_dump_is_a_maps_file(lab):
    first = run(lab, [ordered(b"p")] * 2, "--dump-maps")
    assert re.search(r"XDP_PASS +2\n", first.stderr)
    (lab.folder / "maps.json").write_bytes(first.stdout.replace("\n", "\r\n").encode("utf-16"))
    maps = json.loads(run(lab, [ordered(b"p")], "--dump-maps", "--maps", "maps.json").stdout)
    assert maps["seen"] == [{"key": 0, "value": 3}]
    assert maps["monitor.bss"] == [{"key": 0, "value": {"passed": 3}}]


def test_run_reports_failed_checks_and_traces(lab):
    result = run(lab, [ordered(b"e")] + [ordered(b"o")] * 25)
    assert result.returncode == 0 and re.search(r"XDP_ABORTED +25\n", result.stdout)
    assert 'frame 1: trace: length 60 "\n' in result.stderr
    assert len(re.findall(r"frame \d+: .*monitor.bpf.c:\d+: ", result.stderr)) == 10
    assert "15 more frames" in result.stderr


def test_run_goes_on_after_a_frame_that_cannot_run(lab):
    result = run(lab, [b"runt", bytes(4000), ordered(b"p")], "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 1 and lines[2]["verdict"] == "XDP_PASS"
    assert "Ethernet header" in lines[0]["error"] and "xdp.frags" in lines[1]["error"]


def pcapng(order, frame, time=0, digits=6):
    def block(kind, body):
        size = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + size + body + size
    packet = struct.pack(order + "5I", 0, 0, time, len(frame), len(frame)) + frame
    return (block(0x0a0d0d0a, struct.pack(order + "IHHq", 0x1a2b3c4d, 1, 0, -1)) +
            block(1, struct.pack(order + "HHIHHB7x", 1, 0, 0, 9, 1, digits)) +
            block(6, packet + bytes(-len(packet) % 4)))


@pytest.mark.parametrize("order", "<>")
def test_reads_every_kind_of_capture(lab, order):
    frame = ordered(b"p")
    write_pcap(lab.folder / "us.pcap", [frame], order)
    write_pcap(lab.folder / "ns.pcap", [frame], order, nanoseconds=True)
    (lab.folder / "ng.pcapng").write_bytes(pcapng(order, frame))
    for name in ("us.pcap", "ns.pcap", "ng.pcapng", "-"):
        with open(lab.folder / "us.pcap", "rb") as stdin:
            result = lab.run(TOOL, "run", MONITOR, "--pcap", name, "--json", stdin=stdin)
        assert lines_of(result)[0] == {"frame": 1, "verdict": "XDP_PASS", "data": frame.hex()}
    write_pcap(lab.folder / "none.pcap", [], order)
    (lab.folder / "none.pcapng").write_bytes(pcapng(order, frame)[:28])
    for name in ("none.pcap", "none.pcapng"):
        result = lab.run(TOOL, "run", MONITOR, "--pcap", name, "--json", "--out", "out.pcap")
        assert lines_of(result) == [{"frames": 0, "ns_per_frame": 0}]
        assert (lab.folder / "out.pcap").stat().st_size == 24


def test_out_keeps_times_and_wire_lengths(lab):
    def through(capture):
        """The magic number, and the first frame's header."""
        lab.run(TOOL, "run", MONITOR, "--pcap", "-", "--out", "out.pcap", input=capture,
                text=False, check=True)
        return struct.unpack_from("=I20x4I", (lab.folder / "out.pcap").read_bytes())
    frame = ordered(b"t")
    header = write_pcap(lab.folder / "in.pcap", [], nanoseconds=True).read_bytes()
    assert through(pcapng("<", frame, 1_000_002)) == (0xa1b2c3d4, 1, 2, 59, 59)
    assert through(pcapng("<", frame, 1_000_000_002, digits=9)) == (0xa1b23c4d, 1, 2, 59, 59)
    assert through(header + struct.pack("<4I", 1, 2, 60, 99) + frame) == (0xa1b23c4d, 1, 2, 59, 98)


def test_out_is_whole_when_the_reader_of_the_results_leaves(lab):
    frames = [ordered(b"p")] * 5000
    write_pcap(lab.folder / "in.pcap", frames)
    result = lab.run("sh", "-c", '"$0" run "$1" --pcap in.pcap --out out.pcap --json | head -n 1',
                     TOOL, MONITOR)
    assert result.stderr == "xdpmd: the output cannot be written: Broken pipe\n"
    assert read_pcap(lab.folder / "out.pcap") == frames


def test_ctrl_c_ends_a_live_capture(lab):
    capture = write_pcap(lab.folder / "in.pcap", [ordered(b"p")] * 2).read_bytes()
    with subprocess.Popen(["timeout", "--foreground", str(PATIENCE), TOOL, "run", MONITOR, "--pcap",
                           "-", "--json", "--out", "out.pcap"], cwd=lab.folder, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tool:
        tool.stdin.write(capture[:-1])
        assert json.loads(tool.stdout.readline())["verdict"] == "XDP_PASS"
        tool.send_signal(signal.SIGINT)
        assert json.loads(tool.stdout.readline())["frames"] == 1
        assert tool.wait() == 0
    assert read_pcap(lab.folder / "out.pcap") == [ordered(b"p")]


@pytest.mark.parametrize("words", ["--help", "--version", "check OBJ", "run OBJ --pcap in.pcap",
                                   "run OBJ --pcap in.pcap --json",
                                   "run OBJ --pcap in.pcap --dump-maps"])
def test_a_full_disk_is_named_once(lab, words):
    write_pcap(lab.folder / "in.pcap", [udp()] * 500)
    (lab.folder / "OBJ").symlink_to(libxdp_object("xdpfilt_alw_udp"))
    result = lab.run("sh", "-c", f'"$0" {words} >/dev/full', TOOL)
    assert (result.returncode, result.stderr) == (
        1, "xdpmd: the output cannot be written: No space left on device\n")


def test_an_error_in_a_maps_file_gives_the_line_where_its_value_starts(lab):
    (lab.folder / "maps.json").write_text(
        '{"rules": [{"key": [1,\n0, 0, 0], "value": {\n"acton": 1\n}}]}')
    assert_fails(lab.run(TOOL, "check", FORMS, "--maps", "maps.json"),
                 'maps.json:2: map rules: entry 1: value: there is no member "acton"')


def test_says_what_is_wrong_with_a_capture(lab):
    write_pcap(lab.folder / "raw.pcap", [udp()], link_type=101)
    write_pcap(lab.folder / "good.pcap", [udp()] * 2)
    good = (lab.folder / "good.pcap").read_bytes()
    for name, size in [("cut.pcap", -1), ("stub.pcap", 10), ("empty.pcap", 0)]:
        (lab.folder / name).write_bytes(good[:size])
    (lab.folder / "good.gz").write_bytes(gzip.compress(good))
    for options, message in [
            (["good.gz"], "is compressed: pipe it through zcat"),
            (["good.pcap", "--out", "/dev/stdout"], "standard output has the results"),
            (["raw.pcap"], "link type is Raw IP, but XDP needs Ethernet"),
            (["cut.pcap"], "truncated at frame 2"), (["stub.pcap"], "truncated"),
            (["empty.pcap"], "empty"), ([MONITOR], "not a pcap or pcapng capture"),
            (["good.pcap", "--out", "./good.pcap"], "would overwrite the input"),
            (["good.pcap", "--out", "/dev/full"], "No space left")]:
        assert_fails(lab.run(TOOL, "run", MONITOR, "--pcap", *options), message)
    with open(lab.folder / "good.pcap", "rb") as stdin:
        assert_fails(lab.run(TOOL, "run", MONITOR, "--pcap", "-", "--out", "good.pcap",
                             stdin=stdin), "would overwrite the input")
    assert (lab.folder / "good.pcap").read_bytes() == good


def test_refuses_oversized_input_at_once(lab):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    with open(lab.folder / "huge", "wb") as file:
        file.truncate(2**30 + 1)
    assert_fails(lab.run(TOOL, "check", "huge", preexec_fn=limit), "limit of 64 MiB")
    assert_fails(lab.run(TOOL, "check", FORMS, "--maps", "huge", preexec_fn=limit),
                 "limit of 1024 MiB")


@pytest.mark.parametrize("words, message", [
    ("chek x.o", 'did you mean "check"?'), ("check", "needs OBJ"), ("check a b", "too many"),
    ("run x.o", "needs --pcap"), ("run x.o --pcap", "needs a value"),
    ("check x.o --out y", "does not take --out"), ("check x.o --porg y", 'did you mean "prog"?'),
    ("run x.o --pcap y --repeat 0", "number from 1"), ("map", "usage"), ("", "usage"),
    ("route add ::/0 0 --weight 0", "from 1 to 65535"),
    ("route add ::/0 0 --mtu 65536", "from 1 to 65535"),
    ("events 0 samples --skip 4", "--skip needs --out")])
def test_wrong_usage_exits_with_2(lab, words, message):
    assert_fails(lab.run(TOOL, *words.split()), message, status=2)


def test_options_of_exec_stand_before_the_command(lab):
    assert lab.run(TOOL, "exec", "--help").stdout.startswith(
        "usage: xdpmd exec [OPTION...] -- COMMAND...\n")


def test_manuals_name_every_command_and_option(lab):
    commands = re.findall(r"^  ((?:map |pin |route |neighbour )?\w+)",
                          lab.run(TOOL, "--help").stdout, re.M)
    manuals = [(ROOT / "app/xdpmd.1").read_text().replace("\\-", "-"),
               (ROOT / "doc/tool.md").read_text()]
    assert len(commands) == 25
    assert max(map(len, lab.run(TOOL, "--help").stdout.splitlines())) <= 80
    assert json.loads(lab.run(TOOL, "--version", "--json").stdout).keys() == {"version"}
    for command in commands:
        text = lab.run(TOOL, *command.split(), "--help").stdout
        options = re.findall(r"^  (--[\w-]+)", text, re.M)
        assert f"examples:\n  xdpmd {command}" in text and "--json" in options
        assert max(map(len, text.splitlines())) <= 80
        assert all(word in manual for manual in manuals for word in [command, *options])
