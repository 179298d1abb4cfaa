# SPDX-License-Identifier: BSD-3-Clause
"""xdp-filter's per-CPU rules on other lcores, and rules as a file under traffic."""

import json
import os
import re
import shutil

import pytest

from frames import udp, write_pcap
from harness import ROOT, TOOL, bpf_object, libxdp_object, wait_for

PORT = "net_xdp0"
# What the first release, on a host with 2 CPUs, and bpftool 7.1 have printed.
DUMPS = ROOT / "test" / "e2e" / "dumps"
# An lcore that neither those nor a process with the usual lcores has a value for.
FAR_LCORE = os.cpu_count() + 2
# xdp-filter's flag for a destination, and one hit, which it counts in the same word.
DESTINATION, HIT = 2, 64
BLOCKED, ALLOWED = udp(destination="10.0.0.2"), udp(destination="10.0.0.3")


def tool(lab, *words):
    return lab.run(TOOL, *words, check=True)


def dump(lab, *words):
    return json.loads(tool(lab, "map", "dump", PORT, *words).stdout)


def start(lab, lcore=1, maps=None):
    """xdp-filter, which will get 3 frames to block and 2 to pass on that lcore."""
    wire = lab.wire([BLOCKED] * 3 + [ALLOWED] * 2)
    devargs = f"{PORT},port={wire.name},xdp={lab.nearby(libxdp_object('xdpfilt_alw_ip'))}"
    testpmd = lab.testpmd(devargs + (f",xdp_maps={maps}" if maps else ""), wire.vdev,
                          lcores=lcore + 1)
    testpmd.command(f"set corelist {lcore}")
    return testpmd


def assert_rule_holds(lab, testpmd, earlier_hits):
    testpmd.command("start")
    testpmd.wait_xstats(xdp_drop=3, xdp_pass=2)
    rule, = dump(lab, "filter_ipv4")["filter_ipv4"]
    assert {each["value"] % HIT for each in rule["values"]} == {DESTINATION}
    assert sum(each["value"] // HIT for each in rule["values"]) == earlier_hits + 3
    assert rule["other_cpus"] == DESTINATION


def dropped(lab):
    entry = json.loads(tool(lab, "map", "lookup", PORT, "xdp_stats_map", "1", "--sum").stdout)
    return entry["value"]["packets"]


def test_a_dump_holds_on_more_and_on_fewer_lcores(lab):
    testpmd = start(lab)
    tool(lab, "map", "update", PORT, "filter_ipv4", "10.0.0.2", DESTINATION)
    assert_rule_holds(lab, testpmd, 0)
    (lab.folder / "few.json").write_text(json.dumps(dump(lab)))
    testpmd.quit()

    testpmd = start(lab, FAR_LCORE, "few.json")
    assert_rule_holds(lab, testpmd, 3)
    assert dropped(lab) == 6
    (lab.folder / "many.json").write_text(json.dumps(dump(lab, "--sparse")))
    testpmd.quit()
    assert "few.json" not in testpmd.log

    testpmd = start(lab)
    assert "are left out" in tool(lab, "map", "load", PORT, "many.json").stderr
    assert_rule_holds(lab, testpmd, 3)
    assert dropped(lab) == 6
    testpmd.quit()


def test_a_dump_of_the_first_release_warns_until_it_is_told(lab):
    shutil.copy(DUMPS / "release1_xdp_filter.json", lab.folder / "old.json")
    testpmd = start(lab, FAR_LCORE, "old.json")
    warning = rf'old.json: map filter_ipv4 has no values for lcores [\d, ]*{FAR_LCORE}, .*"common"'
    assert re.search(warning, testpmd.log)
    for words in (("map", "load", PORT), ("load", PORT, "xdpfilt_alw_ip.o", "--maps")):
        result = tool(lab, *words, "old.json", "--json")
        line, = json.loads(result.stdout)["warnings"]
        assert re.search(warning, line) and result.stderr == f"xdpmd: warning: {line}\n"

    old = (lab.folder / "old.json").read_text()
    (lab.folder / "told.json").write_text(old.replace("{", '{"@other_cpus": "common",', 1))
    assert tool(lab, "map", "load", PORT, "told.json").stderr == ""
    assert_rule_holds(lab, testpmd, 3)
    assert dropped(lab) == 6
    testpmd.quit()


def test_a_dump_of_the_first_release_opens_whole(lab):
    wire = lab.wire()
    testpmd = lab.testpmd(f"{PORT},port={wire.name}", wire.vdev)
    path = DUMPS / "release1_forms.json"
    tool(lab, "load", PORT, bpf_object("objects/forms"), "--prog", "first_stage", "--maps", path)
    now = dump(lab)
    for entry in now["counters"]:
        del entry["other_cpus"], entry["values"][3:]
    assert now == json.loads(path.read_text())
    testpmd.quit()


def test_the_recipe_from_linux_ends_with_rules_that_hold(lab):
    manual = (ROOT / "doc" / "maps-file.md").read_text()
    recipe = re.search(r"## From Linux.*?```sh\n(.*?)```", manual, re.S)[1]
    lab.run("sh", "-c", f'bpftool() {{ cat "$0"; }}\n{recipe}', DUMPS / "bpftool_filter_ipv4.json",
            check=True)
    testpmd = start(lab, FAR_LCORE, "rules.json")
    assert_rule_holds(lab, testpmd, 7 + 5)
    testpmd.quit()
    assert "rules.json" not in testpmd.log


@pytest.mark.parametrize("variant, name, keys", [
    ("ip", "filter_ipv4", ["10.0.0.2", "10.0.0.3"]),
    ("udp", "filter_ports", ["htons(2)", "htons(3)"]),
])
def test_replacing_under_traffic(lab, variant, name, keys):
    write_pcap(lab.folder / "in.pcap", [udp(destination="10.0.0.2", port=2)])
    testpmd = lab.testpmd(
        f"{PORT},port=net_pcap0,xdp={lab.nearby(libxdp_object(f'xdpfilt_alw_{variant}'))}",
        "net_pcap0,rx_pcap=in.pcap,infinite_rx=1")

    def replace(*wanted):
        entries = [{"key": key, "value": 10} for key in wanted]
        (lab.folder / "rules.json").write_text(json.dumps({name: entries}))
        tool(lab, "map", "load", PORT, "rules.json", "--replace")
        assert len(dump(lab, name, "--sparse")[name]) == len(wanted)

    replace(keys[0])
    testpmd.command("start")
    wait_for(lambda: dropped(lab) > 0)
    for _ in range(10):
        replace(*keys)
        replace(keys[0])
    assert testpmd.xstats()["xdp_pass"] == 0

    # The program counts in the very word that is being cleared.
    for _ in range(10):
        replace(keys[0])
        replace()
    wait_for(lambda: testpmd.xstats()["xdp_pass"] > 0)
    testpmd.quit()
