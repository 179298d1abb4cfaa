# SPDX-License-Identifier: BSD-3-Clause
"""dpdk-proc-info as a secondary process, which DPDK allows only with hugepages."""

import os
import re
from pathlib import Path

import pytest

from frames import numbered, swap_macs
from harness import MACS, PLUGIN, example, skip_unless, wait_for

HUGEPAGES = Path("/sys/kernel/mm/hugepages/hugepages-2048kB")
PAGES = 64


@pytest.fixture
def huge_dir(lab):
    """Reserves a few pages for the test, and mounts them where only it looks."""
    count = HUGEPAGES / "nr_hugepages"
    skip_unless(os.geteuid() == 0 and os.access(count, os.W_OK), "reserving hugepages needs root")
    folder = lab.folder / "huge"
    folder.mkdir()
    before = int(count.read_text())
    try:
        count.write_text(str(before + PAGES))
        skip_unless(int(count.read_text()) == before + PAGES, "there is no memory for hugepages")
        skip_unless(lab.run("mount", "-t", "hugetlbfs", "-o", "pagesize=2M", "none",
                            folder).returncode == 0, "hugetlbfs cannot be mounted")
        yield folder
    finally:
        lab.close()
        lab.run("umount", folder)
        count.write_text(str(before))


def test_proc_info_reads_every_port(lab, huge_dir):
    frames = [numbered(i) for i in range(100)]
    wires = [lab.wire(frames) for _ in range(len(MACS) + 1)]
    ports = [f"net_{mac}0,wire=" for mac in MACS] + ["net_xdp0,port="]
    vdevs = [f"{port}{wire.name},xdp={example('bounce')}" for port, wire in zip(ports, wires)]
    memory = ["--huge-dir", huge_dir, "--iova-mode=va"]
    testpmd = lab.testpmd(*vdevs, *(wire.vdev for wire in wires), memory=memory)
    testpmd.command("start")
    for wire in wires:
        assert wire.wait_sent(100) == list(map(swap_macs, frames))

    def proc_info(*options):
        result = lab.run("dpdk-proc-info", "--no-pci", "--file-prefix=test", "-d", PLUGIN.name,
                         *memory, "--", "-p", hex(2 ** len(ports) - 1), *options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    for port in range(len(ports)):
        testpmd.wait_xstats(port, xdp_tx=100, tx_good_packets=100)
    # This comes first: a secondary that ends takes the link of a net_pcap down.
    assert re.findall(r"Link (up|down)", proc_info("--show-port")) == ["up"] * len(ports)
    xstats = proc_info("--xstats")
    for name in "xdp_tx", "rx_good_packets", "tx_good_packets":
        assert re.findall(rf"^{name}: (\d+)", xstats, re.M) == ["100"] * len(ports)
    # What a secondary cannot do must not crash it, or the primary.
    for option in "--stats", "--show-port-private", "--firmware-version", "--dump-regs=regs":
        proc_info(option)
    testpmd.wait_xstats(xdp_tx=100)
    testpmd.quit()


def test_a_secondary_that_polls_is_told_why_nothing_comes(lab, huge_dir):
    memory = ["--huge-dir", huge_dir, "--iova-mode=va"]
    primary = lab.testpmd("net_xdp0,port=net_null0", "net_null0", memory=memory)
    secondary = lab.testpmd(memory=[*memory, "--proc-type=secondary"], ports=["net_xdp0"])
    secondary.command("start")
    wait_for(lambda: "can neither receive nor send" in secondary.log)
    assert re.search(r"RX-packets: 0 ", secondary.command("stop"))
    assert secondary.log.count("can neither receive nor send") == 1
    primary.wait_xstats(rx_good_packets=0)


def test_what_a_failed_probe_hides_is_hidden_from_proc_info(lab, huge_dir):
    memory = ["--huge-dir", huge_dir, "--iova-mode=va"]
    testpmd = lab.testpmd("net_null0", "net_null1", "net_xdp0,port=net_null1,xdp=missing.o",
                          memory=memory, ports=["net_null0"])

    def ports_seen():
        result = lab.run("dpdk-proc-info", "--no-pci", "--file-prefix=test", "-d", PLUGIN.name,
                         *memory, "--", "--stats", check=True)
        return re.findall(r"statistics for port (\d+)", result.stdout)

    assert ports_seen() == ["0"]
    testpmd.command("device detach net_xdp0")
    assert ports_seen() == ["0", "1"]
    testpmd.quit()
