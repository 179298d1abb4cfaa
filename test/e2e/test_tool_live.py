# SPDX-License-Identifier: BSD-3-Clause
"""The tool, the control channel and telemetry, on a running testpmd."""

import json
import os
import re
import shutil
import signal
import socket
import stat
import sys
import time
from pathlib import Path

import pytest

from frames import read_pcap, udp
from harness import PATIENCE, ROOT, TOOL, bpf_object, example, skip_unless, wait_for

MONITOR = bpf_object("objects/monitor")
FORMS = bpf_object("objects/forms")
PORT = "net_xdp0"


def start(lab, orders=b"", **eal):
    """Two ports, of which the first runs MONITOR and receives a frame for each order."""
    frames = [udp(bytes([order]) * 18) for order in orders]
    first, second = lab.wire(frames), lab.wire()
    return lab.testpmd(f"{PORT},port={first.name},xdp={MONITOR}", f"net_xdp1,port={second.name}",
                       first.vdev, second.vdev, **eal), frames


def tool(lab, *words):
    result = lab.run(TOOL, *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def ask(lab, *words):
    return json.loads(tool(lab, *words, "--json"))


def refusal(lab, *words):
    result = lab.run(TOOL, *words)
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    return result.stderr


def socket_path(lab, name="xdpmd_control"):
    return Path(lab.env["RUNTIME_DIRECTORY"]) / "dpdk" / "test" / name


def connect(lab, name="xdpmd_control"):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.settimeout(PATIENCE)
    connection.connect(str(socket_path(lab, name)))
    return connection


def request(command, *operands):
    return json.dumps({"version": 1, "command": command, "operands": operands}).encode()


def on_terminal(lab, script):
    """Runs a shell command, in which $0 is the tool, with standard error on the terminal."""
    return lab.start("sh", "-c", f"exec 2>&1; {script}", TOOL)


def test_status_and_telemetry_count_every_verdict(lab):
    testpmd, _ = start(lab, b"ppddddtrrrno")
    tool(lab, "map", "update", PORT, "egress", "0", "net_xdp1")
    testpmd.command("start")
    testpmd.wait_xstats(xdp_aborted=1, xdp_redirect_errors=1)

    first, second = ask(lab, "status")["ports"]
    expected = {"ipackets": 12, "xdp_pass": 2, "xdp_drop": 4, "xdp_tx": 1, "xdp_redirect": 4,
                "xdp_aborted": 1, "xdp_lost_no_target": 1}
    assert expected.items() <= first["counters"].items()
    assert (first["program"]["name"], first["program"]["object"]) == ("monitor", str(MONITOR))
    assert (second["name"], second["ifindex"], second["program"]) == ("net_xdp1", 2, None)
    text = tool(lab, "status", "0")
    assert "pass 2, drop 4, tx 1, redirect 4, aborted 1" in text
    assert "to net_xdp1: 3, lost 0" in text and "no such target 1, failed check 1" in text
    narrow = on_terminal(lab, "stty cols 40; $0 status 0; $0 top --count 1 --interval 10")
    assert narrow.wait() == 0 and "q quits" not in narrow.output
    assert "pass 2, drop 4, tx 1,\n            redirect 4, aborted 1\n" in narrow.output
    assert re.search(rf"{PORT} redirects +RATE +LOST\n  net_xdp1 +0 +0\n", narrow.output)
    assert re.search(rf"{PORT} errors +RATE +TOTAL\n  no such target +0 +1\n", narrow.output)
    assert all(len(line) <= 40 or str(MONITOR) in line for line in narrow.output.splitlines())

    with connect(lab, "dpdk_telemetry.v2") as telemetry:
        def query(command):
            telemetry.send(command.encode())
            return json.loads(telemetry.recv(65536))[command.split(",")[0]]
        telemetry.recv(65536)
        assert query("/xdpmd/list") == [PORT, "net_xdp1"]
        assert expected.items() <= query(f"/xdpmd/stats,{PORT}").items()
        assert query("/xdpmd/info,0")["program"]["name"] == "monitor"
        assert query("/xdpmd/targets,0")["port_1"]["frames"] == 3
        assert query("/xdpmd/stats,9") is None and query("/xdpmd/info") is None
    testpmd.quit()
    assert not socket_path(lab).exists()


def test_load_keeps_maps_and_a_failed_load_changes_nothing(lab):
    testpmd, _ = start(lab, b"ppf")
    (lab.folder / "good.json").write_text('{"flows": [{"key": 60, "value": 1}]}')
    (lab.folder / "bad.json").write_text(
        '{"flows": [{"key": 60, "value": 2}],\n"egress": [{"key": 0, "value": "net_xdp2"}]}')
    assert f"{PORT} now runs monitor" in tool(lab, "load", PORT, MONITOR, "--maps", "good.json")
    testpmd.command("start")
    testpmd.wait_xstats(xdp_pass=2, xdp_drop=1)

    def state():
        return ask(lab, "status", PORT)["ports"][0]["program"], tool(lab, "map", "dump", PORT)
    before = state()
    assert 'bad.json:2: map egress: there is no xdpmd port "net_xdp2"' in refusal(
        lab, "load", PORT, MONITOR, "--maps", "bad.json")
    assert "bad.json:2" in refusal(lab, "map", "load", PORT, "bad.json")
    assert "good.json: is text" in refusal(lab, "load", PORT, "good.json")
    assert "absent.o: No such file" in refusal(lab, "load", PORT, "absent.o")
    assert "not for a port" in refusal(lab, "load", PORT, FORMS, "--prog", "on_cpu")
    assert "(with --prog)" in refusal(lab, "load", PORT, FORMS)
    assert f'did you mean "{PORT}"' in refusal(lab, "load", "net_xpd0", MONITOR)
    assert state() == before

    assert ask(lab, "load", PORT, MONITOR)["ports"][0]["program"]["id"] != before[0]["id"]
    assert tool(lab, "map", "dump", PORT) == before[1] and '{"passed": 2}' in before[1]
    tool(lab, "load", PORT, MONITOR, "--fresh-maps")
    assert ask(lab, "map", "dump", PORT, "flows") == {"flows": []}
    assert ask(lab, "unload", PORT)["ports"][0]["program"] is None
    assert "has no XDP program" in refusal(lab, "map", "dump", PORT)
    testpmd.quit()


def test_map_commands_go_through_btf(lab):
    testpmd, _ = start(lab)
    tool(lab, "load", "net_xdp1", FORMS, "--prog", "first_stage")
    assert {"port": "net_xdp1", "name": "prefixes4", "type": "lpm_trie"}.items() <= next(
        each for each in ask(lab, "map", "list")["maps"] if each["name"] == "prefixes4").items()
    assert re.search(rf"{PORT} +flows +hash +4 +8 +1024\n", tool(lab, "map", "list", PORT))

    def on(command, *words):
        return ask(lab, "map", command, "net_xdp1", *words)
    on("update", "rules", "7", '{"address": "10.0.0.1", "action": "DENY", "offset": -1}')
    rule = on("lookup", "rules", "7")["value"]
    assert (rule["address"], rule["action"], rule["offset"]) == ("10.0.0.1", "DENY", -1)
    on("update", "numbers", "1", str(2**64 - 1))
    assert on("lookup", "numbers", "1") == {"key": 1, "value": 2**64 - 1}
    on("update", "prefixes6", "2001:DB8::/32", "3")
    assert on("lookup", "prefixes6", "2001:db8::1")["value"] == 3
    on("update", "counters", "1", "5")
    assert {each["value"] for each in on("lookup", "counters", "1")["values"]} == {5}
    on("update", "ports", "0", f'{{"port": "{PORT}", "program": "on_egress"}}')
    assert on("dump", "ports") == {
        "ports": [{"key": 0, "value": {"port": PORT, "program": "on_egress"}}]}
    on("update", "backlog", "9")
    assert on("lookup", "backlog") == {"value": 9}
    on("delete", "rules", "7")
    assert "no such entry" in refusal(lab, "map", "lookup", "net_xdp1", "rules", "7")
    assert 'did you mean "rules"' in refusal(lab, "map", "delete", "net_xdp1", "rule", "7")
    assert "needs a key and a value" in refusal(lab, "map", "update", "net_xdp1", "rules", "7")

    (lab.folder / "globals.json").write_text('{"@globals": {"stage": 1}}')
    (lab.folder / "constant.json").write_text('{"@globals": {"fallback": 1}}')
    on("load", "globals.json")
    assert on("lookup", ".data", "0")["value"] == {"stage": 1}
    assert "is constant" in refusal(lab, "map", "load", "net_xdp1", "constant.json")
    testpmd.quit()


def test_a_word_reaches_its_map_unchanged(lab):
    source = """struct { int (*type)[1], (*max_entries)[4]; char (*key)[8]; long (*value)[999]; }
                names __attribute__((section(".maps")));
                __attribute__((section("xdp"))) int pass(void) { return 2; }"""
    lab.run(shutil.which("clang-19") or "clang", *"-target bpf -O2 -g -c -x c - -o names.o".split(),
            input=source, check=True)
    testpmd, _ = start(lab)
    tool(lab, "load", PORT, "names.o")
    value = b"".join(number.to_bytes(8, "little") for number in range(999))
    tool(lab, "map", "update", PORT, "names", 'a\t"\u00e9', value.hex())
    assert ask(lab, "map", "dump", PORT)["names"] == [
        {"key": list(memoryview(b'a\t"\xc3\xa9\0\0\0').cast("b")), "value": list(range(999))}]
    assert "is not UTF-8" in refusal(lab, "map", "update", PORT, "names", os.fsdecode(b"\xff"), "0")
    testpmd.quit()


def test_a_million_entries_dump_and_load_back(lab):
    count = 10**6
    entries = [f'    {{"key": {key}, "value": {key << 24}}}' for key in range(count)]
    (lab.folder / "in.json").write_text(
        f'{{"flows": {{"max_entries": {count}, "entries": [{",".join(entries)}]}}}}')
    testpmd, _ = start(lab)

    load = on_terminal(lab, f"$0 load 0 {MONITOR} --maps in.json && $0 map dump 0 flows > a.json")
    assert load.wait() == 0, load.output
    assert all(re.search(stage, load.output)
               for stage in (r"reading: \d+%", r"storing: \d+%", r"dumping: \d+ entries"))
    tool(lab, "load", "net_xdp1", MONITOR, "--maps", "a.json")
    assert sorted(tool(lab, "map", "dump", "net_xdp1", "flows").replace("},\n", "}\n")
                  .splitlines()[2:-2]) == sorted(entries)

    # A reader that stalls in the middle of a dump holds up nobody.
    with connect(lab) as stalled:
        stalled.send(request("map dump", PORT, "flows"))
        while stalled.recv(65536)[:1] != b"o":
            pass
        tool(lab, "map", "delete", PORT, "flows", "5")
        tool(lab, "unload", PORT)
        testpmd.quit()


def test_events_and_trace_follow_a_program(lab):
    testpmd, frames = start(lab, b"epee")
    readers = [lab.start(TOOL, *words.split()) for words in (
        f"events {PORT} lengths --json --count 3", f"events {PORT} samples --out e.pcap --skip 4",
        "trace")]
    for reader in readers:
        wait_for(lambda: "listening" in reader.log)
    lengths, samples, trace = readers
    testpmd.command("start")

    assert lengths.wait() == 0
    assert [json.loads(line)["data"] for line in lengths.output.splitlines()] == ["3c000000"] * 3
    wait_for(lambda: len(read_pcap(lab.folder / "e.pcap")), 3)
    samples.interrupt()
    assert read_pcap(lab.folder / "e.pcap") == [frames[0]] * 3
    for _ in range(3):
        assert re.fullmatch(r"\d\d:\d\d:\d\d\.\d{6} cpu 1", trace.expect(': length 60 "\n'))
    assert "events" in refusal(lab, "events", PORT, "flows", "--out", "none.pcap")
    assert not (lab.folder / "none.pcap").exists()
    testpmd.quit()
    assert trace.wait() == 1 and "the application has ended" in trace.log


def test_events_and_trace_share_a_clock(lab):
    began = time.time_ns()
    testpmd, _ = start(lab, b"eeee")
    testpmd.command("start")
    testpmd.wait_xstats(xdp_drop=4)
    message = ask(lab, "trace", "--count", "1")
    event = ask(lab, "events", PORT, "lengths", "--count", "1", "--out", "e.pcap")
    assert began < message["time_ns"] < event["time_ns"] < time.time_ns()
    assert read_pcap(lab.folder / "e.pcap") == [bytes.fromhex(event["data"])]

    short = lab.run(TOOL, "events", PORT, "lengths", *"--count 1 --out e.pcap --skip 4".split())
    assert "no frame after --skip 4" in short.stderr and read_pcap(lab.folder / "e.pcap") == []
    assert "No space left" in lab.run("sh", "-c", '"$0" trace >/dev/full', TOOL).stderr
    testpmd.quit()


@pytest.mark.parametrize("columns, heading, absent", [
    (140, "bit/s", None), (76, "PROGRAM", "bit/s"), (40, "RECV", "ABORTED"), (24, "RECV", None)])
def test_top_fits_the_terminal(lab, columns, heading, absent):
    testpmd = lab.testpmd(f"{PORT},port=net_null0,xdp={example('bounce')}", "net_null0")
    testpmd.command("start")
    top = on_terminal(lab, f"stty cols {columns} rows 20; exec $0 top --interval 20")
    top.expect("\033[H")
    picture = top.expect("\033[H")
    while not re.search(r"\d[kM]", picture):
        picture = top.expect("\033[H")
    lines = re.sub("\033\\[[0-9?]*[a-zA-Z]", "", picture).splitlines()
    assert heading in picture and (absent is None or absent not in picture)
    assert PORT in picture and max(map(len, lines)) <= columns
    top.send("q")
    assert top.wait() == 0 and "\033[?1049l" in top.output

    def rates():
        rates = ask(lab, "top", "--count", "1", "--interval", "20")["ports"][0]["rates"]
        return rates["xdp_tx"] > 0 and rates["xdp_drop"] == 0
    wait_for(rates)
    testpmd.quit()


def test_faulty_clients_leave_the_application_alone(lab):
    testpmd, _ = start(lab, b"p" * 100)
    descriptors = Path(f"/proc/{testpmd.process.pid}/fd")
    open_before = len(os.listdir(descriptors))
    for message, files, answer in [
            (b"\xff\0", 0, b"not JSON"), (b"[" * 60000, 0, b"not JSON"),
            (bytes(70000), 0, b"over the limit"), (request("status"), 5, b"over the limit"),
            (b'{"version": 2}', 0, b"version"), (b'{"version": 1}', 1, b"malformed"),
            (request("reboot"), 0, b"no command"), (request("unload"), 0, b"operands"),
            (request("unload", 0), 0, b"not a string"),
            (request("load", PORT, "x.o"), 0, b"lacks its files"),
            (request("load", PORT, "x.o"), 1, b"not a regular file")]:
        with connect(lab) as client, open(os.devnull) as null:
            assert client.recv(65536) == b"w"
            socket.send_fds(client, [message], [null.fileno()] * files)
            reply = client.recv(65536)
            assert reply[:1] == b"f" and answer in reply, reply
    with connect(lab) as impatient:
        impatient.send(request("map dump", PORT))
    wait_for(lambda: len(os.listdir(descriptors)), open_before)

    silent = [connect(lab) for _ in range(33)]
    assert b"too many clients" in silent[-1].recv(65536)
    testpmd.command("start")
    testpmd.wait_xstats(xdp_pass=100)
    for client in silent:
        client.close()
    wait_for(lambda: lab.run(TOOL, "status").returncode, 0)
    testpmd.quit()


def test_other_users_are_refused(lab):
    testpmd, _ = start(lab)
    path = socket_path(lab)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    skip_unless(os.geteuid() == 0, "becoming another user needs root")
    # The check of credentials must hold even where the files let everybody in.
    for opened in (path, *path.parents[:3]):
        opened.chmod(0o777)
    script = ("import os, socket, sys; os.setuid(65534);"
              "s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET);"
              "s.connect(sys.argv[1]); print(s.recv(999).decode())")
    assert lab.run(sys.executable, "-c", script, path).stdout.startswith("fonly the application's")
    testpmd.quit()


def test_file_prefix_chooses_among_applications(lab):
    assert "no application" in refusal(lab, "status")
    first = lab.testpmd("net_netsec0,wire=loop")
    second = lab.testpmd("net_netsec1,wire=loop", prefix="other")
    assert "several applications" in refusal(lab, "status")
    assert "running: " in refusal(lab, "status", "--file-prefix", "third")
    assert ask(lab, "status", "--file-prefix", "other")["pid"] == second.process.pid

    # A killed application leaves its socket behind.
    first.process.send_signal(signal.SIGKILL)
    first.wait()
    assert ask(lab, "status")["pid"] == second.process.pid
    again = lab.testpmd("net_netsec0,wire=loop")
    assert ask(lab, "status", "--file-prefix", "test")["pid"] == again.process.pid
    again.quit()
    second.quit()


def test_bash_completes_commands_ports_and_maps(lab):
    def complete(line):
        script = (f". {ROOT}/app/xdpmd.bash; COMP_WORDS=(\"$0\" \"$@\"); COMP_CWORD=$#;"
                  '_xdpmd "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        return lab.run("bash", "-c", script, TOOL, *line.split(" ")).stdout.split()
    testpmd, _ = start(lab)
    (lab.folder / "mine.o").write_bytes(FORMS.read_bytes())
    assert complete("t") == ["top", "trace"]
    assert complete("map d") == ["dump", "delete"]
    assert complete("unload ") == [PORT, "net_xdp1"]
    assert complete(f"map dump --file-prefix test {PORT} s") == ["seen", "samples"]
    assert complete(f"load {PORT} mi") == ["mine.o"]
    assert complete(f"load {PORT} mine.o --prog f") == ["first_stage"]
    assert complete(f"map dump --file-prefix = test {PORT} s") == ["seen", "samples"]
    assert complete(f"load {PORT} mine.o --prog = f") == ["first_stage"]
    assert complete("run mine.o --d") == ["--dump-maps"]
    testpmd.quit()
