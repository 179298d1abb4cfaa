# SPDX-License-Identifier: BSD-3-Clause
"""Changes that the tool makes while an application starts or ends."""

import json

import pytest

from frames import udp
from harness import TOOL
from test_tool_live import MONITOR, PORT, ask, on_terminal, refusal, start, tool


def write(lab, name, contents):
    (lab.folder / name).write_text(json.dumps(contents))
    return name


def egress(port):
    return {"egress": [{"key": 0, "value": port}]}


def unstarted(lab, target):
    """A port whose devargs send its one frame to `target`."""
    first, second = lab.wire([udp(b"r" * 18)]), lab.wire()
    maps = write(lab, "devargs.json", egress(target))
    testpmd = lab.testpmd(f"{PORT},port={first.name},xdp={MONITOR},xdp_maps={maps}",
                          f"net_xdp1,port={second.name}", first.vdev, second.vdev,
                          options=["--disable-device-start"])
    return testpmd, first, second


@pytest.mark.parametrize("command, kept", [
    (["load", PORT, MONITOR], True),
    (["load", PORT, MONITOR, "--maps", "other.json"], True),
    (["load", PORT, MONITOR, "--maps", "back.json"], False),
    (["map", "load", PORT, "back.json"], False),
    (["map", "update", PORT, "egress", "0", PORT], False)])
def test_changes_before_the_first_start_come_after_the_devargs(lab, command, kept):
    testpmd, first, second = unstarted(lab, "net_xdp1")
    write(lab, "other.json", {"flows": [{"key": 1, "value": 2}]})
    write(lab, "back.json", egress(PORT))
    tool(lab, *command)
    testpmd.command("port start all")
    testpmd.command("start")
    assert (second if kept else first).wait_sent(1) == [udp(b"r" * 18)]
    testpmd.wait_xstats(xdp_redirect=1, xdp_redirect_errors=0)
    testpmd.quit()


def test_entries_for_a_port_that_comes_later_outlast_a_load(lab):
    testpmd, _, _ = unstarted(lab, "net_xdp2")
    tool(lab, "load", PORT, MONITOR)
    testpmd.command("port attach net_xdp2,port=net_null0")
    testpmd.command("port start 0")
    assert ask(lab, "map", "dump", PORT, "egress") == egress("net_xdp2")


def test_entries_for_a_missing_port_are_given_up_aloud(lab):
    testpmd, _, _ = unstarted(lab, "net_xdp9")
    tool(lab, "load", PORT, MONITOR, "--fresh-maps")
    assert "are given up" in testpmd.log and "net_xdp9" in testpmd.log
    testpmd.command("port start 0")
    assert ask(lab, "status", PORT)["ports"][0]["started"]


def test_routes_count_as_entries_and_a_refused_file_leaves_none(lab):
    testpmd, _ = start(lab, b"l")
    routes = [{"prefix": "10.0.0.0/8", "port": "net_xdp1"}, {"prefix": "192.168.1.5/24", "port": 1}]
    write(lab, "first.json", {
        "@routes": [{"prefix": "11.0.0.0/8", "port": PORT}], "@globals": {"passed": 1},
        "@neighbours": [{"address": "10.0.0.2", "port": "net_xdp1", "mac": "02:00:00:00:00:01"}]})
    assert tool(lab, "map", "load", PORT, "first.json") == "entries stored: 3\n"
    assert "bits set past" in refusal(lab, "map", "load", PORT,
                                      write(lab, "bad.json", {"@routes": routes}))
    testpmd.command("start")
    testpmd.wait_xstats(xdp_drop=1, xdp_redirect=0)
    testpmd.quit()


def test_quitting_ends_a_load_that_is_under_way(lab):
    testpmd, _ = start(lab)
    write(lab, "routes.json", {"@routes": [
        {"prefix": f"10.{i >> 16}.{i >> 8 & 255}.{i & 255}/32", "port": PORT}
        for i in range(250000)]})
    client = on_terminal(lab, f'"$0" map load {PORT} routes.json')
    listener = lab.start(TOOL, "trace")
    client.expect("reading")
    testpmd.send("quit")
    assert testpmd.wait() == 0, testpmd.log
    listener.wait()
    # The load has far to go, but it may also have won the race.
    assert (client.wait() == 0) == ("entries stored: 250000" in client.output), client.output
