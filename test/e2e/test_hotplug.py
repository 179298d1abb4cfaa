# SPDX-License-Identifier: BSD-3-Clause
"""testpmd with ports that come and go, and with DPDK's own drivers below them."""

import re

import pytest

from frames import numbered, swap_macs
from harness import MACS, example, wait_for

OWNERS = ["net_xdp0,port"] + [f"net_{mac}0,wire" for mac in MACS]
FRAMES = [numbered(i) for i in range(20)]


def run(testpmd, *commands):
    for command in commands:
        testpmd.command(command)


def address(testpmd, port=0):
    return re.search(r"MAC address: (\S+)", testpmd.command(f"show port info {port}"))[1]


@pytest.mark.parametrize("owner", OWNERS)
def test_runs_on_a_replaced_port(lab, owner):
    testpmd = lab.testpmd(f"{owner}=net_null0,xdp={example('drop_count')}", "net_null0")
    run(testpmd, "port stop 0", "device detach net_null0", "port attach net_null0", "port reset 0",
        "port start 0", "set portlist 0", "start")
    wait_for(lambda: testpmd.xstats()["xdp_drop"] > 0)
    testpmd.quit()


@pytest.mark.parametrize("owner", OWNERS)
def test_comes_back_with_the_port_that_it_owned(lab, owner):
    wire = lab.wire(FRAMES)
    vdev = f"{owner}={wire.name},xdp={lab.nearby(example('bounce'))}"
    name = vdev.split(",")[0]
    testpmd = lab.testpmd(vdev, wire.vdev)
    for _ in range(2):
        run(testpmd, "port stop 0", "port close 0", f"device detach {name}", f"port attach {vdev}",
            "port start 0", "set portlist 0", "start")
        assert testpmd.ports() == [name]
        testpmd.wait_xstats(xdp_tx=len(FRAMES))
        assert wire.wait_sent(len(FRAMES)) == list(map(swap_macs, FRAMES))
        testpmd.command("stop")
    testpmd.quit()


def test_names_the_port_that_cannot_come_back(lab):
    wire = lab.wire(FRAMES)
    testpmd = lab.testpmd(f"net_xdp0,port={wire.name}", wire.vdev)
    run(testpmd, "port stop 0", "port detach 0")
    (lab.folder / "in0.pcap").unlink()
    testpmd.command(f"port attach net_xdp0,port={wire.name}")
    assert testpmd.ports() == []
    assert f"net_xdp0: port={wire.name}: that port was closed with its last owner" in testpmd.log
    testpmd.quit()


@pytest.mark.parametrize("owner", OWNERS)
def test_no_frame_goes_round_the_program_of_a_port_attached_later(lab, owner):
    """testpmd keeps port 0, which gets an owner, among those that it forwards from."""
    testpmd = lab.testpmd("net_null0", "net_null1,no-rx=1", options=["--port-topology=chained"])
    program = lab.nearby(example("drop_count"))
    run(testpmd, "port stop 0", f"port attach {owner}=net_null0,xdp={program}",
        "port start 2")
    assert re.search(r"RX P=0/.* -> TX P=1/", testpmd.command("start"))
    wait_for(lambda: testpmd.xstats(2)["xdp_drop"] > 1000)
    assert testpmd.xstats(1)["tx_good_packets"] == 0
    testpmd.quit()


def bond_of(lab, member):
    """DPDK 23.11 renamed the key."""
    renamed = lab.run("pkg-config", "--atleast-version=23.11", "libdpdk").returncode == 0
    return f"net_bonding0,mode=1,{'member' if renamed else 'slave'}={member}"


def test_has_the_address_of_a_bond_until_one_is_set(lab):
    bond = bond_of(lab, "net_null0")
    testpmd = lab.testpmd("net_xdp0,port=net_bonding0", bond, "net_null0",
                          ports=["net_xdp0", "net_null0"], options=["--disable-device-start"])
    expected = address(testpmd, 2)
    testpmd.command("port start 0")
    assert address(testpmd) == expected != "00:00:00:00:00:00"
    run(testpmd, "mac_addr set 0 02:00:00:00:00:01", "port stop 0", "port config all rxd 256",
        "port start 0")
    assert address(testpmd) == "02:00:00:00:00:01"
    testpmd.quit()


@pytest.mark.parametrize("owner", OWNERS)
def test_refuses_to_be_a_member_of_its_own_bond(lab, owner):
    name = owner.split(",")[0]
    testpmd = lab.testpmd(f"{owner}=net_bonding0", bond_of(lab, name),
                          options=["--disable-device-start"])
    testpmd.command("port start 0")
    assert f"{name}: a port that this one stands on uses it in turn" in testpmd.log
    assert "Fail to start port 0" in testpmd.log
    testpmd.quit()


def test_frames_left_on_a_looped_wire_do_not_keep_its_mempool(lab):
    testpmd = lab.testpmd(f"net_{MACS[0]}0,wire=net_ring0", "net_ring0")
    run(testpmd, "set fwd txonly", "start")
    wait_for(lambda: testpmd.xstats()["tx_good_packets"] > 0)
    testpmd.command("stop")
    assert "xdpmd_wire" in testpmd.command("dump_mempool")
    run(testpmd, "port stop 0", "port close 0")
    assert "xdpmd_wire" not in testpmd.command("dump_mempool")
    testpmd.quit()
