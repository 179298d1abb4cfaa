# SPDX-License-Identifier: BSD-3-Clause
"""The tool's commands on routes and neighbours, and following those of a namespace."""

import ipaddress
import json
import os
import signal
import struct

import pytest

from frames import mac, udp
from harness import TOOL, wait_for
from test_namespaces import namespace  # noqa: F401
from test_tool_live import MONITOR, PORT, ask, connect, refusal, request, start, tool

OUT = "net_xdp1"
MANY = int(os.environ.get("XDPMD_ROUTES", 20000))


def test_routes_are_added_listed_deleted_and_loaded_back(lab):
    start(lab)
    assert tool(lab, "route", "list") + tool(lab, "neighbour", "list") == (
        "no routes\nno neighbours\n")
    for words in [f"10.2.0.0/16 {OUT} --gateway 10.0.0.9 --metric 100 --mtu 1400",
                  "10.2.0.0/16 0 --gateway 10.0.0.1 --metric 10 --weight 3",
                  "10.2.0.0/16 1 --gateway FE80::1 --metric 10 --weight 1 --source 10.0.0.7",
                  "2001:db8::/32 --type blackhole", "10.1.0.1 ifindex=77"]:
        assert ask(lab, "route", "add", *words.split()) == {"entries": 1}
    tool(lab, "neighbour", "add", "10.0.0.1", PORT, "02:00:00:00:00:FE")
    listing = f"""\
10.1.0.1/32 port ifindex=77
10.2.0.0/16 gateway 10.0.0.1 port {PORT} metric 10 weight 3
10.2.0.0/16 gateway fe80::1 port {OUT} source 10.0.0.7 metric 10 weight 1
10.2.0.0/16 gateway 10.0.0.9 port {OUT} metric 100 mtu 1400
2001:db8::/32 blackhole
10.0.0.1 port {PORT} mac 02:00:00:00:00:fe
"""
    assert tool(lab, "route", "list") + tool(lab, "neighbour", "list") == listing
    saved = ask(lab, "route", "list") | ask(lab, "neighbour", "list")
    assert saved["@routes"][4] == {"prefix": "2001:db8::/32", "type": "blackhole", "metric": 0,
                                   "followed": False}

    for words, count in [("10.2.0.0/16 --gateway fe80::1", 1), ("10.2.0.0/16 --metric 100", 1),
                         (f"10.2.0.0/16 {PORT}", 1), ("2001:db8::/32", 1)]:
        assert ask(lab, "route", "delete", *words.split()) == {"entries": count}
    tool(lab, "neighbour", "delete", "10.0.0.1", "0")
    assert tool(lab, "route", "list") == "10.1.0.1/32 port ifindex=77\n"
    (lab.folder / "saved.json").write_text(json.dumps(saved))
    assert ask(lab, "map", "load", PORT, "saved.json") == {"entries": 6}
    assert tool(lab, "route", "list") + tool(lab, "neighbour", "list") == listing

    for words, cause in [("route add 10.0.0.0/8", "needs a PORT"),
                         ("route add 10.0.0.1/8 0", "bits set past its length"),
                         ("route add 10.0.0.0/8 net_xdp9", 'no xdpmd port "net_xdp9"'),
                         ("route add 10.0.0.0/8 --type blackhol", 'did you mean "blackhole"'),
                         ("route add ::/0 0 --gateway 10.0.0.1", "neither IPv6 nor"),
                         ("route delete 10.9.0.0/16", "no such route"),
                         ("route delete 10.2.0.0/16 --metric 11", "no such route"),
                         ("neighbour add 10.0.0.1 0 10.0.0.2", "not a MAC address"),
                         ("neighbour delete 10.0.0.2 0", "no such neighbour"),
                         ("route follow lo", "not PORT=INTERFACE"),
                         ("route follow 0=absent0", 'no interface "absent0"')]:
        assert cause in refusal(lab, *words.split())
    assert tool(lab, "route", "list") + tool(lab, "neighbour", "list") == listing


def test_a_feed_that_sends_nonsense_ends_with_its_routes(lab):
    start(lab)
    blackhole = struct.pack("=2H2I16sI", 0, 1, 2, 1, b"\x0a", 8).ljust(84, b"\0")
    for message, cause in [(b"abc", b"no list of records"), (b"\x09" * 84, b"unknown kind"),
                           (b"\0\0\2\0" + blackhole[4:], b"cut short"),
                           (bytes(84), b"neither IPv4 nor IPv6")]:
        with connect(lab) as feed:
            assert feed.recv(99) == b"w"
            for good in request("route feed"), blackhole:
                feed.send(good)
                assert feed.recv(99) == b"o\n"
            assert tool(lab, "route", "list") == "10.0.0.0/8 blackhole followed\n"
            feed.send(message)
            assert cause in feed.recv(999)
        assert tool(lab, "route", "list") == "no routes\n"


class Router:
    """An application outside a namespace, whose ports follow `lan` and `wan` within it."""

    def __init__(self, lab, space):
        self.lab, self.space = lab, space
        self.frames = [udp(b"l" * 18, destination=to) for to in ("10.1.0.1", "10.2.0.1")]
        first, self.wire = lab.wire(self.frames), lab.wire()
        self.testpmd = lab.testpmd(f"{PORT},port={first.name},xdp={MONITOR},xdp_state=state",
                                   f"{OUT},port={self.wire.name}", first.vdev, self.wire.vdev)
        space.run("sh", "-c", "echo 1 | tee /proc/sys/net/ipv[46]/conf/all/forwarding")
        self.batch("link add name lan up type veth peer name other",
                   "link add name wan up type veth peer name far",
                   "link set far up", "link set other up",
                   "address add 192.168.2.1/24 dev wan", "address add 192.168.3.1/24 dev other")

    def batch(self, *lines):
        self.space.run("ip", "-batch", "-", input="\n".join(lines) + "\n")

    def follow(self):
        follower = self.lab.start(*self.space.enter, TOOL, "route", "follow", f"{PORT}=lan",
                                  f"{OUT}=wan")
        follower.expect("following")
        return follower

    def count(self, text):
        return tool(self.lab, "route", "list", "--json").count(text)


@pytest.fixture
def router(lab, namespace):  # noqa: F811
    return Router(lab, namespace)


def test_frames_go_by_the_routes_of_linux_while_they_are_followed(lab, router):
    router.batch("route add default via 192.168.2.2", "route add 10.2.0.0/16 via 192.168.3.2")
    tool(lab, "route", "add", "11.0.0.0/8", "--type", "prohibit")
    state = (lab.folder / "state" / "state").read_bytes()
    follower = router.follow()
    router.batch("neighbour add 192.168.2.2 dev wan lladdr 02:00:00:00:00:22")
    wait_for(lambda: tool(lab, "neighbour", "list"),
             f"192.168.2.2 port {OUT} mac 02:00:00:00:00:22 followed\n")
    router.testpmd.command("start")
    router.testpmd.wait_xstats(xdp_redirect=1, xdp_drop=1)
    sent, = router.wire.wait_sent(1)
    router.testpmd.command("stop")
    assert (sent[:6], sent[12:]) == (mac("02:00:00:00:00:22"), router.frames[0][12:])
    assert (lab.folder / "state" / "state").read_bytes() == state
    assert "followed from Linux" in refusal(lab, "route", "delete", "0.0.0.0/0")

    router.batch("link del wan", "link add name wan up type veth peer name far",
                 "route add 12.0.0.0/8 dev wan")
    wait_for(lambda: f"12.0.0.0/8 port {OUT} followed" in tool(lab, "route", "list"))
    follower.interrupt()
    assert tool(lab, "route", "list") == "11.0.0.0/8 prohibit\n"
    assert tool(lab, "neighbour", "list") == "no neighbours\n"

    router.follow().process.kill()
    wait_for(lambda: tool(lab, "route", "list"), "11.0.0.0/8 prohibit\n")
    follower = router.follow()
    router.testpmd.quit()
    assert follower.wait() == 1 and "the application has ended" in follower.log


def test_many_routes_survive_lost_messages_and_a_flapping_link(lab, router):
    follower = router.follow()
    follower.process.send_signal(signal.SIGSTOP)
    router.batch("address add 192.168.1.1/24 dev lan",
                 *(f"route add {ipaddress.ip_address((16 << 24) + (i << 8))}/24 via 192.168.1.2"
                   for i in range(MANY)))
    drops = [int(row.split()[8]) for row in
             router.space.run("cat", "/proc/self/net/netlink").splitlines()[1:]]
    follower.process.send_signal(signal.SIGCONT)
    wait_for(lambda: router.count('"192.168.1.2"'), MANY)

    flap = ["link set wan down", "link set wan up", "route add 12.0.0.0/8 via 192.168.2.2"]
    router.batch(*flap * 20, *flap[:2], "route add 13.0.0.0/8 via 192.168.2.3")
    wait_for(lambda: (router.count('"192.168.2.2"'), router.count('"192.168.2.3"')), (0, 1))
    assert router.count('"192.168.1.2"') == MANY
    router.batch("link set lan down")
    wait_for(lambda: router.count('"192.168.1.2"'), 0)
    follower.interrupt()
    if not any(drops):
        pytest.skip("net.core.rmem_max is so high that no message was lost")
