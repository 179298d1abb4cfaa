# SPDX-License-Identifier: BSD-3-Clause
"""An operator's day with a state folder, under testpmd."""

import json
import os
import re
import shutil
import struct

from frames import ethernet, udp
from harness import ROOT, TOOL, libxdp_object
from test_tool_live import MONITOR, PORT, ask, refusal, tool

BPF = libxdp_object("xdpfilt_alw_ip").parent
BLOCKED, ALLOWED, DNS = udp(), udp(destination="10.0.0.3"), udp(port=53, destination="10.0.0.3")
# An lcore that a process with the usual ones has no per-CPU values for.
FAR_LCORE = os.cpu_count() + 2


def start(lab, devargs, frames=(), lcore=1, swapped=False):
    """Returns testpmd, and the wire of the port that the first one forwards to."""
    first, second = lab.wire(frames), lab.wire()
    ports = [f"{PORT},port={first.name},{devargs}", f"net_xdp1,port={second.name}"]
    testpmd = lab.testpmd(*(ports[::-1] if swapped else ports), first.vdev, second.vdev,
                          lcores=lcore + 1)
    testpmd.command(f"set corelist {lcore}")
    return testpmd, second


def kill(testpmd):
    testpmd.process.kill()
    testpmd.process.wait()


def run_section(lab, heading):
    page = (ROOT / "doc" / "operating.md").read_text()
    section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", section, re.S))
    env = dict(lab.env, BPF=str(BPF), PATH=f"{TOOL.parent}:{os.environ['PATH']}")
    assert "xdpmd" in script
    return lab.run("sh", "-ec", script, env=env, check=True)


def test_the_operators_page_runs_as_printed(lab):
    devargs = f"xdp={lab.nearby(BPF / 'xdpfilt_alw_ip.o')},xdp_required=1,xdp_state=state"
    testpmd, _ = start(lab, devargs)
    run_section(lab, "Run")
    output = run_section(lab, "Upgrade and roll back").stdout
    new = re.search(r"  new +(.*)\n", output)[1]
    assert set(new.split(", ")) == {"filter_ports", "filter_ethernet"}
    assert re.search("used by no program: filter_ethernet, filter_ports\n", output)
    assert "filter_ports" not in tool(lab, "pin", "list")
    kill(testpmd)

    testpmd, wire = start(lab, devargs, [BLOCKED, DNS, BLOCKED, ALLOWED], FAR_LCORE)
    assert "so xdp= and xdp_maps= are not read" in testpmd.log
    run_section(lab, "Restore")
    testpmd.command("start")
    assert wire.wait_sent(2) == [DNS, ALLOWED]
    testpmd.wait_xstats(xdp_drop=2)
    testpmd.quit()

    # What the program has counted is back too, also in a copy of the folder.
    shutil.copytree(lab.folder / "state", lab.folder / "copy")
    testpmd, _ = start(lab, devargs.replace("=state", "=copy"), lcore=FAR_LCORE)
    dropped = json.loads(tool(lab, "map", "lookup", PORT, "xdp_stats_map", "1", "--sum"))
    assert dropped["value"]["packets"] == 2


def test_a_load_is_there_after_a_kill_though_its_file_is_gone(lab):
    shutil.copy(BPF / "xdpfilt_alw_udp.o", lab.folder / "new.o")
    testpmd, _ = start(lab, f"xdp={lab.nearby(MONITOR)},xdp_state=state")
    tool(lab, "map", "update", PORT, "flows", "1", "2")
    assert "would lose 1 entry of map flows" in refusal(lab, "load", PORT, "new.o", "--keep-maps")
    loaded = lab.run(TOOL, "load", PORT, "new.o", "--json", check=True)
    assert "warning: net_xdp0: lost 1 entry of map flows" in loaded.stderr
    changes = {each["name"]: each for each in json.loads(loaded.stdout)["map_changes"]}
    assert changes["flows"] == {"name": "flows", "outcome": "dropped", "max_entries": 1024,
                                "lost": 1}
    assert changes["filter_ports"]["outcome"] == "new"
    tool(lab, "map", "update", PORT, "filter_ports", "htons(53)", "10")
    kill(testpmd)

    (lab.folder / "new.o").unlink()
    testpmd, wire = start(lab, "xdp=missing.o,xdp_state=state", [DNS, ALLOWED])
    testpmd.command("start")
    assert wire.wait_sent(1) == [ALLOWED]
    assert ask(lab, "status", PORT)["ports"][0]["program"]["object"] == "new.o"


def test_the_devargs_entries_are_saved_and_follow_a_port_that_has_moved(lab):
    frame = udp(b"r" * 18)
    (lab.folder / "maps.json").write_text('{"egress": [{"key": 0, "value": "net_xdp1"}]}')
    devargs = f"xdp={lab.nearby(MONITOR)},xdp_maps=maps.json,xdp_state=state"
    kill(start(lab, devargs)[0])
    (lab.folder / "maps.json").unlink()
    for swapped in (True, False, True):
        testpmd, wire = start(lab, devargs, [frame], swapped=swapped)
        testpmd.command("start")
        assert wire.wait_sent(1) == [frame]
        testpmd.wait_xstats(port=int(swapped), xdp_redirect=1)
        testpmd.quit()


def test_a_damaged_folder_lets_nothing_through(lab):
    devargs = f"xdp={lab.nearby(MONITOR)},xdp_state=state"
    start(lab, devargs)[0].quit()
    file = lab.folder / "state" / "state"
    damaged = file.read_bytes()[:-8]
    file.write_bytes(damaged)
    first, second = lab.wire([ALLOWED]), lab.wire()
    testpmd = lab.testpmd(f"{PORT},port={first.name},{devargs}", first.vdev, second.vdev,
                          ports=[second.name])
    failed, = ask(lab, "status")["failed"]
    assert failed["cause"] == ("xdp_state=state: the state is damaged: "
                               "the file is cut short, by 8 bytes")
    assert failed["ports"][0]["state"] == "hidden"
    testpmd.quit()
    assert file.read_bytes() == damaged


def test_a_folder_of_format_version_1_opens_whole(lab):
    """It has version 2 of upgrade.bpf.c, a program of version 1 in a slot, and a journal."""
    saved = ROOT / "test" / "fuzz" / "cases" / "state" / "version_1"
    (lab.folder / "state").mkdir()
    shutil.copy(saved, lab.folder / "state" / "state")

    def scripted(number, action=0, key=0, stamp=0):
        return ethernet(0x88B5, struct.pack("<IBBH10xB", number, action, 0, key, stamp))

    testpmd, wire = start(lab, "xdp_state=state",
                          [scripted(7), scripted(8), scripted(9), scripted(1, 4, 2)])
    maps = ask(lab, "map", "dump", PORT, "--sparse")
    for entry in maps["counts"]:
        entry["values"] = {each["value"] for each in entry["values"]}
    maps["prefixes"].sort(key=lambda entry: entry["value"])
    maps["blocked"].sort(key=lambda entry: entry["key"])
    assert maps["blocked"] == [{"key": 7, "value": 70}, {"key": 9, "value": 90}]
    assert maps["flows"] == {"max_entries": 5, "entries": [{"key": 1, "value": 10}]}
    assert maps["counts"] == [{"key": 3, "values": {30}, "other_cpus": 30}]
    assert [entry["value"] for entry in maps["prefixes"]] == [8, 16]
    assert maps["backlog"] == [{"value": 6}]
    assert maps["tenants"] == [{"key": 0, "value": "tenant"},
                               {"key": 1, "value": [{"key": 5, "value": 50}]}]
    assert maps["ports"] == [{"key": 1, "value": {"port": "net_xdp1", "program": "on_egress"}}]
    assert maps["upgrade2.bss"] == [{"key": 0, "value": {"mode": 12}}]
    assert json.loads(tool(lab, "map", "lookup", PORT, "seen", "9")) == {"value": 9}
    assert [(pin["name"], pin["in_use"]) for pin in ask(lab, "pin", "list")["pins"]] == [
        ("blocked", True), ("pinned_extra", False)]
    testpmd.command("start")
    assert wire.wait_sent(2) == [scripted(8, stamp=2), scripted(1, 4, 2, stamp=109)]
    assert "10.9.0.0/16 gateway 10.9.0.254 port " in tool(lab, "route", "list")
    assert tool(lab, "neighbour", "list").endswith(" mac 02:00:00:00:00:09\n")
    testpmd.quit()


def test_a_perf_event_array_has_a_slot_for_each_cpu_of_the_new_process(lab):
    devargs = f"xdp={lab.nearby(MONITOR)},xdp_state=state"
    start(lab, devargs)[0].quit()
    testpmd, _ = start(lab, devargs, lcore=FAR_LCORE)
    sizes = {each["name"]: each["max_entries"] for each in ask(lab, "map", "list")["maps"]}
    assert sizes["samples"] == FAR_LCORE + 2
    testpmd.quit()
    assert "map seen: what was counted on CPUs" in start(lab, devargs)[0].log
