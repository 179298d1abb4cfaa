# SPDX-License-Identifier: BSD-3-Clause
"""Why a frame got its verdict: capture, run --explain, the times of top, and typed events."""

import json
import re
import signal
import struct

import pytest

from frames import ethernet, ip, numbered, tcp, udp, write_pcap
from harness import ROOT, TOOL, bpf_object, example, libxdp_object, wait_for
from test_tool_live import PORT, ask, connect, refusal, tool

REASONS = bpf_object("objects/reasons")
SOURCE = (ROOT / "test/bpf/objects/reasons.bpf.c").read_text().splitlines()
RULES = json.dumps({"rules": [{"key": 21, "value": 2}, {"key": 22, "value": 42}]})
VERDICTS = ["XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX", "XDP_REDIRECT"]

# A frame, its verdict, and the program and line that must get the blame.
CASES = [
    (udp()[:30], "XDP_PASS", "reasons", "short"),
    (tcp(), "XDP_PASS", "reasons", "not_udp"),
    (udp(b"d", 1), "XDP_DROP", "reasons", "function"),
    (udp(b"t", 1), "XDP_TX", "reasons", "function"),
    (udp(b"d\0", 2), "XDP_DROP", "callee", "callee"),
    (udp(b"d\1", 2), "XDP_DROP", "reasons", "empty"),
    (udp(b"p", 3), "XDP_PASS", "callee", "callee"),
    (udp(b"a", 4), "XDP_ABORTED", "reasons", "beyond"),
    (udp(b"", 5), "XDP_DROP", "reasons", "loop"),
    (udp(b"", 6), "XDP_REDIRECT", "reasons", "redirect"),
    (udp(b"b", 7), "XDP_TX", "reasons", "adjust"),
    (udp(b"z", 7), "XDP_DROP", "reasons", "adjust"),
    (udp(b"", 20), "XDP_DROP", "reasons", "no_rule"),
    (udp(b"", 21), "XDP_PASS", "reasons", "rule"),
    (udp(b"", 22), "XDP_ABORTED", "reasons", "rule"),
]
FRAMES = [frame for frame, *_ in CASES]


def line(word):
    (number,) = [n for n, text in enumerate(SOURCE, 1) if f"/* {word} */" in text]
    return number


EXPECTED = [(verdict, program, line(word)) for _, verdict, program, word in CASES]


def blamed(records):
    return [(record["verdict"], record["program"], record["line"]) for record in records]


def json_lines(text):
    return [json.loads(each) for each in text.splitlines()]


def explain(lab, frames, *options, program=(REASONS, "--prog", "reasons", "--maps", "rules.json")):
    (lab.folder / "rules.json").write_text(RULES)
    return tool(lab, "run", *program, "--pcap", write_pcap(lab.folder / "in.pcap", frames),
                "--explain", *options)


def listen(lab, command, *words):
    """Starts a stream, and waits until it runs."""
    process = lab.start(TOOL, command, *words)
    wait_for(lambda: "listening" in process.log or process.process.poll() is not None)
    assert "listening" in process.log
    return process


def records_of(process):
    assert process.wait() == 0, process.log
    return json_lines(process.output)


def times(lab):
    """Each program of the only port, and whether top has a time for it."""
    (port,) = ask(lab, "top", "--count", "1", "--interval", "50")["ports"]
    return [(each["name"], (each["ns_per_frame"] or 0) > 0) for each in port["programs"]]


def tshark(lab, name, *fields):
    done = lab.run("tshark", "-n", "-r", name, "-T", "fields", *(f"-e{each}" for each in fields))
    assert done.returncode == 0, done.stderr
    return [tuple(row.split("\t")) for row in done.stdout.splitlines()]


def blocks(path):
    """The type and the body of each block of a pcapng file."""
    data, offset = path.read_bytes(), 0
    while offset < len(data):
        kind, size = struct.unpack_from("=II", data, offset)
        yield kind, data[offset + 8:offset + size - 4]
        offset += size


@pytest.mark.parametrize("engine", [(), ("--interpret",)])
def test_explain_blames_the_line_that_decided(lab, engine):
    *records, _ = json_lines(explain(lab, FRAMES, "--json", *engine))
    assert blamed(records) == EXPECTED
    assert "reaches outside the frame" in records[7]["cause"] and records[14]["result"] == 42

    *plain, _ = json_lines(tool(lab, "run", REASONS, "--prog", "reasons", "--maps", "rules.json",
                                "--pcap", "in.pcap", "--json"))
    assert all(short.items() <= long.items() for short, long in zip(plain, records, strict=True))

    def calls(record):
        return [(step["line"], step["helper"], step.get("map"), step.get("result"),
                 step.get("meaning")) for step in record["steps"] if "helper" in step][:2]
    assert calls(records[12]) == [(line("lookup"), "bpf_map_lookup_elem", "rules", None, "NULL"),
                                  (line("update"), "bpf_map_update_elem", "counts", -17, "EEXIST")]
    assert calls(records[5])[0] == (line("empty"), "bpf_tail_call", "stages", None, "failed")
    assert line("rule") not in [step["line"] for step in records[12]["steps"]]
    assert records[4]["steps"][-1]["program"] == "callee"


def test_explain_as_text_keeps_both_ends_of_a_long_way(lab):
    first, second = explain(lab, [udp(b"z", 7), udp(b"", 5)], "--repeat", "2").split("frame 2: ")
    assert first.startswith(f"frame 1: XDP_DROP: reasons, reasons.bpf.c:{line('adjust')}: if (")
    assert first.count("\n      bpf_xdp_adjust_head(): -22, EINVAL\n") == 1
    before, left_out, after = re.split(r"  \(steps left out: (\d+)\)\n", second)
    assert int(left_out) > 1000 and len(second.splitlines()) < 530
    assert "/* short */" in before and "/* update */" in after


def test_explain_names_instructions_where_there_are_no_lines(lab):
    program = (bpf_object("objects/iproute2"),)
    record, _ = json_lines(explain(lab, [udp()], "--json", program=program))
    assert "line" not in record and len(record["steps"]) > 2
    assert (f"{record['verdict']}: {record['program']}, instruction {record['instruction']}\n"
            "  instruction 0\n") in explain(lab, [udp()], program=program)


def test_explain_sees_past_the_statistics_of_xdp_filter(lab):
    (lab.folder / "dns.json").write_text('{"filter_ports": [{"key": "htons(53)", "value": 10}]}')
    frames = [udp(port=53), udp(port=54), ethernet(0x806, b"")]
    program = (libxdp_object("xdpfilt_alw_udp"), "--maps", "dns.json")
    *records, _ = json_lines(explain(lab, frames, "--json", program=program))
    assert [record["verdict"] for record in records] == ["XDP_DROP", "XDP_PASS", "XDP_PASS"]
    assert len({record["line"] for record in records}) == 3
    assert all(record["file"].endswith("xdpfilt_prog.h") for record in records)


def test_captures_give_frames_verdicts_and_lines(lab):
    (lab.folder / "rules.json").write_text(RULES)
    wire = lab.wire(FRAMES + [udp(b"", 8)])
    testpmd = lab.testpmd(f"{PORT},port={wire.name},xdp={lab.nearby(REASONS)},xdp_prog=reasons,"
                          "xdp_maps=rules.json", wire.vdev, options=["--port-topology=loop"])
    count = len(FRAMES)
    everything = listen(lab, "capture", PORT, "--json", "--count", count, "--out", "all.pcapng")
    dropped = listen(lab, "capture", "0", "--verdict", "drop,XDP_ABORTED", "--filter",
                     "udp dst portrange 20-30")
    after = listen(lab, "capture", PORT, "--after", "--filter", "less 59", "--json")
    piped = lab.start("sh", "-c", f"$0 capture {PORT} --count 2 --out - | tcpdump -n -r -", TOOL)
    wait_for(lambda: "listening" in piped.log)
    assert "already has 4 captures" in refusal(lab, "capture", PORT)
    typed = listen(lab, "events", PORT, "sightings", "--type", "struct sighting", "--count", "2",
                   "--json")
    testpmd.command("start")
    testpmd.wait_xstats(xdp_pass=4, xdp_drop=7, xdp_tx=2, xdp_redirect=1, xdp_aborted=2,
                        xdp_aborted_by_check=1, xdp_aborted_bad_verdict=1)
    assert sorted(wire.wait_sent(6)) == sorted([*FRAMES[:2], FRAMES[3], FRAMES[6],
                                                FRAMES[10][14:], FRAMES[13]])
    wait_for(lambda: "reasons aborted on 1 frame" in testpmd.log)

    records = records_of(everything)
    assert blamed(records) == EXPECTED
    assert [bytes.fromhex(record["data"]) for record in records] == FRAMES
    rows = tshark(lab, "all.pcapng", "frame.verdict.ebpf_xdp", "frame.len", "frame.time_epoch",
                  "frame.interface_name", "frame.comment")
    for row, record in zip(rows, records, strict=True):
        assert row[:4] == (str(VERDICTS.index(record["verdict"])), str(record["length"]),
                           "{}.{:09}".format(*divmod(record["time_ns"], 10 ** 9)), PORT)
        assert re.match(rf"{record['program']}.*, reasons.bpf.c:{record['line']}: ", row[4])
    *again, _ = json_lines(tool(lab, "run", REASONS, "--prog", "reasons", "--maps", "rules.json",
                                "--pcap", "all.pcapng", "--json"))
    assert [record["verdict"] for record in again] == [verdict for verdict, *_ in EXPECTED]

    dropped.interrupt()
    assert [each.split(" ", 1)[1].split(": ")[:4] for each in dropped.output.splitlines()] == [
        ["queue 0", "UDP 10.0.0.1.4000 > 10.0.0.2.20, 60 bytes", "XDP_DROP",
         f"reasons, reasons.bpf.c:{line('no_rule')}"],
        ["queue 0", "UDP 10.0.0.1.4000 > 10.0.0.2.22, 60 bytes", "XDP_ABORTED",
         f"reasons returned 42, reasons.bpf.c:{line('rule')}"]]
    assert "frames captured: 2, lost records: 0" in dropped.log
    after.interrupt()
    assert [record["data"] for record in records_of(after)] == [FRAMES[0].hex(),
                                                                FRAMES[10][14:].hex()]
    assert piped.wait() == 0 and "10.0.0.1.4000 > 10.0.0.2.80: Flags [S]" in piped.output

    assert [record["value"] for record in records_of(typed)] == [
        {"protocol": 17, "port": 8, "cookie": 2 ** 64 - 1, "word": "udp"}, None]
    assert "no type \"sightin\"" in refusal(lab, "events", PORT, "sightings", "--type", "sightin")
    testpmd.quit()


def test_capture_without_a_program_and_of_frames_that_cannot_run(lab):
    frames = [ip(1, b"", source="::1", destination="::2"), ethernet(0x8100, b"\0\7\x08\x06"),
              udp(bytes(range(256)) * 20, 20), udp(b"", 20)]
    wires = [lab.wire(frames) for _ in range(4)]
    kinds = ["net_xdp0,port={}", "net_xdp1,port={},xdp_required=1", "net_netsec0,wire={}",
             f"net_xdp2,port={{}},xdp={lab.nearby(REASONS)},xdp_prog=reasons"]
    testpmd = lab.testpmd(*(kind.format(wire.name) for kind, wire in zip(kinds, wires)),
                          *(wire.vdev for wire in wires), options=["--forward-mode=rxonly"])
    passing = listen(lab, "capture", "net_xdp0", "--count", "4")
    chained = listen(lab, "capture", "net_xdp0", "--filter", "ether[5000] != 0", "--count", "1",
                     "--json")
    others = [listen(lab, "capture", port, "--count", count, "--json")
              for port, count in (("net_xdp1", 4), ("net_netsec0", 3), ("net_xdp2", 4))]
    testpmd.command("start")
    assert passing.wait() == 0
    assert [each.split(": ", 1)[1] for each in passing.output.splitlines()[:2]] == [
        "ICMP ::1 > ::2, 60 bytes: XDP_PASS: no program",
        "VLAN 7 ARP 02:00:00:00:00:aa > 02:00:00:00:00:bb, 60 bytes: XDP_PASS: no program"]
    assert records_of(chained)[0]["data"] == frames[2].hex()

    required, on_mac, unfit = map(records_of, others)
    assert {(record["verdict"], record["program"]) for record in required} == {("XDP_DROP", None)}
    assert [(record["verdict"], record["data"]) for record in on_mac] == [
        ("XDP_PASS", frame.hex()) for frame in frames if len(frame) < 1515]
    assert [record["data"] for record in unfit] == [frame.hex() for frame in frames]
    assert unfit[2]["verdict"] == "XDP_ABORTED" and "too long" in unfit[2]["cause"]
    testpmd.wait_xstats(1, xdp_no_program=4)
    testpmd.quit()


def test_a_stopped_reader_loses_counted_records_and_no_frame(lab):
    frames = [numbered(number, 1500) for number in range(8000)]
    wire = lab.wire(frames)
    testpmd = lab.testpmd(f"{PORT},port={wire.name},xdp={lab.nearby(example('bounce'))}", wire.vdev,
                          options=["--port-topology=loop"])
    stopped = listen(lab, "capture", PORT, "--out", "slow.pcapng")
    killed = listen(lab, "capture", PORT)
    for reader in stopped, killed:
        reader.process.send_signal(signal.SIGSTOP)
    testpmd.command("start")
    testpmd.wait_xstats(xdp_tx=len(frames))
    assert [frame[12:] for frame in wire.wait_sent(len(frames))] == [each[12:] for each in frames]
    killed.process.kill()
    stopped.process.send_signal(signal.SIGCONT)
    stopped.interrupt()

    kept, lost = map(int, re.search(r"captured: (\d+), lost records: (\d+)", stopped.log).groups())
    assert kept + lost == len(frames) and lost > 0
    _, _, *packets, (kind, statistics) = blocks(lab.folder / "slow.pcapng")
    copies = [body[20:1520] for _, body in packets]
    assert len(packets) == kept and copies[:1000] == frames[:1000]
    assert (kind, *struct.unpack_from("=HHQ", statistics, 12)) == (5, 5, 8, lost)
    testpmd.quit()


def test_capture_and_times_follow_swaps_on_two_lcores(lab):
    testpmd = lab.testpmd(f"{PORT},port=net_null0", "net_null0,copy=0", lcores=3, options=[
        "--forward-mode=rxonly", "--rxq=2", "--txq=2", "--nb-cores=2"])
    testpmd.command("start")
    reader = lab.start("sh", "-c", f"exec $0 capture {PORT} --json --verdict tx >records", TOOL)
    wait_for(lambda: "listening" in reader.log)
    with open(lab.folder / "records") as records:
        tool(lab, "load", PORT, example("bounce"))
        seen = set()
        wait_for(lambda: seen.update(re.findall(r'"queue": (\d), "cpu": (\d), .*"line"',
                                                records.read(1 << 20))) or len(seen), 2)
        tool(lab, "load", PORT, REASONS, "--prog", "reasons")
        reader.interrupt()
    with open(lab.folder / "records") as records:
        assert all('"line"' in text or '"lost"' in text for text in records)
    assert len({cpu for _, cpu in seen}) == 2

    wait_for(lambda: times(lab), [("reasons", True)])
    assert re.search(r"time per frame +NS\n  reasons +[-\d]", tool(lab, "top", "--count", "1",
                                                                   "--interval", "10"))
    last = listen(lab, "capture", PORT, "--verdict", "redirect", "--out", "last.pcapng")
    testpmd.quit()
    assert last.wait() == 1 and re.search("has been closed|has closed its last", last.log)
    assert [kind for kind, _ in blocks(lab.folder / "last.pcapng")][1:] == [1, 5]


def test_members_of_a_chain_and_late_callees_are_named(lab):
    write_pcap(lab.folder / "in.pcap", [udp(b"p\1", 2)])
    testpmd = lab.testpmd(f"{PORT},port=net_pcap0", "net_pcap0,rx_pcap=in.pcap,infinite_rx=1",
                          options=["--forward-mode=rxonly"])
    tool(lab, "load", PORT, bpf_object("objects/monitor"), "--add", "--priority", "1")
    tool(lab, "load", PORT, REASONS, "--prog", "reasons", "--add", "--priority", "2")
    testpmd.command("start")
    assert blamed([ask(lab, "capture", PORT, "--count", "1")]) == [
        ("XDP_DROP", "reasons", line("empty"))]
    wait_for(lambda: times(lab), [("monitor", True), ("reasons", True)])

    late = lab.start("sh", "-c", f"$0 capture {PORT} --verdict pass --json | grep -m1 line", TOOL)
    wait_for(lambda: "listening" in late.log)
    tool(lab, "load", PORT, REASONS, "--prog", "callee", "--into", "stages", "--key", "1")
    assert blamed(records_of(late)) == [("XDP_PASS", "callee", line("callee"))]
    testpmd.quit()


def test_bad_captures_are_refused(lab):
    testpmd = lab.testpmd(f"{PORT},port=net_null0", "net_null0", f"net_xsk0,port={PORT}")
    for words, message in [
            (["net_xdp9", "--out", "none.pcapng"], "there is no xdpmd port"),
            (["net_xsk0"], "is a socket"),
            ([PORT, "--verdict", "drop,"], "--verdict takes"),
            ([PORT, "--filter", "udp and and"], "syntax error"),
            ([PORT, "--filter", "ip6 protochain 6"], "has a loop"),
            ([PORT, "--out", "-", "--json"], "a file of its own"),
            ([PORT, "--out", "no/folder"], "No such file"),
            ([PORT, "--out", "/dev/full"], "No space left")]:
        assert message in refusal(lab, "capture", *words)
    assert not (lab.folder / "none.pcapng").exists()
    # An unknown opcode, a jump past the end, no return, and too many.
    for code in [0xff << 48, 6 << 48], [5 << 48 | 1, 6 << 48], [0], [6 << 48] * 2049:
        with connect(lab) as connection:
            connection.recv(1)
            connection.send(json.dumps({"version": 1, "command": "capture", "operands": [PORT],
                                        "filter": code}).encode())
            assert connection.recv(1000).startswith(b"fthe filter ")
    testpmd.quit()
