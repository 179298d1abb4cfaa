# SPDX-License-Identifier: BSD-3-Clause
"""
Seeded sequences of testpmd's port and device commands, on every port type.

A command may be refused, but testpmd must answer each, and afterwards the same devices must work
as new. XDPMD_SEEDS=FIRST-LAST runs other seeds. A failure prints the commands that led to it.
"""

import json
import os
import random
import re

import pytest

from frames import numbered
from harness import MACS, PLUGIN, ROOT, example, wait_for

STEPS = 150
QUEUES = 3
# Among much else, the default seed starts a net_xdp on an inner port that has been replaced.
FIRST_SEED, _, LAST_SEED = os.environ.get("XDPMD_SEEDS", "6").partition("-")
SEEDS = range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1)
VERDICTS = ["xdp_pass", "xdp_drop", "xdp_tx", "xdp_redirect", "xdp_aborted"]
DUAL_MACS = [mac for mac in MACS if any(re.search(r"\.port_count = [2-9]", source.read_text())
                                        for source in ROOT.glob(f"drivers/net/{mac}/*.c"))]


class Devices:
    """Two ports of one type, what each stands on, and a socket. `args` has them by name."""

    def __init__(self, lab, kind, choose):
        self.args = {}
        self.below = {}
        self._lab = lab
        self._choose = choose
        self._ifindex = 0
        driver = choose.choice(["xdp", *MACS]) if kind == "xsk" else kind
        self._model = choose.choice(["model=inline", "model=thread", "model_dma=noncoherent"])
        self.ports = [f"net_{driver}0", f"net_{driver}1"]
        self.sockets = ["net_xsk0", "net_xsk1"] if kind == "xsk" else ["net_xsk0"]
        for socket in self.sockets:
            self.args[socket] = f"port={self.ports[0]},mode={choose.choice(['copy', 'zerocopy'])}"
        self._add_port(self.ports[0], "socket" if kind == "xsk" else None)
        self._add_port(self.ports[1])
        if driver in DUAL_MACS and choose.random() < 0.7:
            self.args[self.ports[1]] += f",sibling={self.ports[0]}"
        self.visible = self.ports + self.sockets

    def _add_port(self, name, program=None):
        """The example `redirect` joins ifindex 1 and 2, and sends from any other to 1."""
        self._ifindex += 1
        ifindex = self._ifindex
        self.args[name] = ""
        self.below[name] = self._add_cable(name)
        link = "port" if name.startswith("net_xdp") else f"{self._model},wire"
        program = program or self._choose.choice(["redirect", "redirect", "bounce", "drop_count",
                                                  "broadcast", "socket"])
        self.args[name] = (f"{link}={self.below[name]},ifindex={100 + ifindex},"
                           f"xdp={self._lab.nearby(example(program))},"
                           f"xdp_maps={self._maps_file(name, program)}")

    def _maps_file(self, name, program):
        maps = {
            "redirect": {"@globals": {"first_ifindex": 101,
                                      "second_ifindex": self._choose.randint(101, 104)}},
            "broadcast": {"ports": [{"key": key, "value": port}
                                    for key, port in enumerate(self.ports)]},
            "socket": {"sockets": [{"key": 0, "value": self._choose.choice(self.sockets)}]},
        }
        (self._lab.folder / name).write_text(json.dumps(maps.get(program, {})))
        return name

    def _add_cable(self, owner):
        kinds = ["null", "null", "ring", "pcap"] + ["xdp", "mac"] * (owner in self.ports)
        kind = self._choose.choice(kinds + ["loop"] * (not owner.startswith("net_xdp")))
        if kind == "loop":
            return kind
        if kind == "pcap":
            wire = self._lab.wire([numbered(i) for i in range(300)])
            # testpmd crashes at `port config all txd` if any port has fewer queues than it is to
            # use. What is sent is not kept, as net_null would fill the disk.
            self.args[wire.name] = ",".join([wire.vdev.split(",")[1], "tx_pcap=/dev/null"] * QUEUES)
            return wire.name
        name = f"net_{self._choose.choice(MACS) if kind == 'mac' else kind}{10 + len(self.args)}"
        if kind in ("xdp", "mac"):
            self._add_port(name)
        else:
            self.args[name] = ""
        return name

    def vdev(self, name):
        return ",".join(filter(None, [name, self.args[name]]))

    def has_frames(self, name):
        """Whether frames arrive at the bottom of this port without anybody sending them."""
        return self.has_frames(self.below[name]) if name in self.below else "net_null" in name


class Session:
    """A testpmd, and the little that must be known of it to keep within DPDK's own rules."""

    def __init__(self, lab, devices, choose):
        self.devices = devices
        self.choose = choose
        self.polled = []
        names = devices.visible + [name for name in devices.args if name not in devices.visible]
        self.testpmd = lab.testpmd(*map(devices.vdev, names), ports=devices.visible,
                                   memory=("--no-huge", "-m512"),
                                   options=["--rxd=64", "--txd=64", "--port-topology=loop"])

    def command(self, line):
        print(line)
        return self.testpmd.command(line)

    def ids(self):
        summary = self.testpmd.command("show port summary all")
        return {name: number for number, name
                in re.findall(r"^(\d+) +[0-9A-F:]{17} (\S+)", summary, re.M)}

    def stop_forwarding(self):
        if self.polled:
            self.command("stop")
        self.polled = []

    def start_forwarding(self, mode, names):
        ids = self.ids()
        self.command(f"set portlist {','.join(ids[name] for name in names)}")
        self.command(f"set fwd {mode}")
        self.command("start tx_first" if mode == "io" else "start")
        self.polled = names

    def stop_polling(self, name):
        """ethdev's inline functions do not survive a port that stops while an lcore polls it."""
        if name in self.polled:
            self.stop_forwarding()

    def detach(self, name):
        self.stop_polling(name)
        # A driver frees its queues before ethdev tells anybody, so the manual asks for this. Only
        # ours, and one that has nothing to free, are also removed from under a running port.
        if name.startswith(("net_pcap", "net_ring")) or self.choose.random() < 0.5:
            self.stop_users_of(name)
        self.command(f"device detach {name}")

    def stop_users_of(self, name):
        ids = self.ids()
        while name is not None:
            if name in ids:
                self.stop_polling(name)
                self.command(f"port stop {ids[name]}")
            name = next((up for up, down in self.devices.below.items() if down == name), None)

    def attach(self, name):
        # An owner may not take a port that testpmd is polling, which is running.
        self.stop_polling(self.devices.below.get(name))
        self.command(f"port attach {self.devices.vdev(name)}")

    def change_device(self):
        name = self.choose.choice(list(self.devices.args))
        action = self.choose.choice(["detach", "attach", "replace", "replace"])
        if action != "attach":
            self.detach(name)
        if action != "detach":
            self.attach(name)

    def change_port(self, port):
        if port in [number for name, number in self.ids().items() if name in self.polled]:
            self.stop_forwarding()
        steps = self.choose.choice(["start", "start", "stop", "reset", "stop start", "reset start",
                                    "stop reset start", "stop close", "stop detach"])
        for step in steps.split():
            self.command(f"port {step} {port}")

    def configure(self, port):
        self.stop_forwarding()
        pick = self.choose.choice
        setting = pick([f"all rxq {pick([1, 2, QUEUES])}", f"all txq {pick([1, 2, QUEUES])}",
                        f"all rxd {pick([64, 100, 128])}", f"all txd {pick([64, 100, 128])}",
                        f"mtu {port} {pick([576, 1500, 1500, 1800, 9000])}"])
        if self.choose.random() < 0.8:
            self.command("port stop all")
        self.command(f"port config {setting}")
        if self.choose.random() < 0.8:
            self.command("port start all")

    def change_queue(self, port):
        self.stop_forwarding()
        pick = self.choose.choice
        self.command(f"port {port} {pick(['rxq', 'txq'])} {pick([0, 0, 1])} "
                     f"{pick(['start', 'stop'])}")

    def look_or_set(self, port):
        self.command(self.choose.choice([
            f"show port info {port}", f"show port stats {port}", f"show port xstats {port}",
            f"show port {port} macs", f"show rxq info {port} 0", f"show txq info {port} 0",
            f"clear port xstats {port}", f"set promisc {port} off", f"set promisc {port} on",
            f"set link-down port {port}", f"set link-up port {port}",
            f"mac_addr set {port} 02:00:00:00:00:{self.choose.randint(1, 99):02}"]))

    def forward(self):
        """On some of the ports, so that the others can be changed while frames are sent to them."""
        self.stop_forwarding()
        for name in self.devices.args if self.choose.random() < 0.7 else []:
            self.attach(name)
        self.command("port start all")
        names = list(self.ids())
        if names:
            self.start_forwarding(self.choose.choice(["io", "io", "rxonly", "txonly"]),
                                  self.choose.sample(names, self.choose.randint(1, len(names))))
        self.command("show port xstats all")

    def step(self):
        ports = list(self.ids().values())
        actions = [self.change_port] * 4 + [self.configure, self.change_queue] * 2
        action = self.choose.choice(actions + [self.look_or_set] * 3 + [None] * 7)
        if action is not None and ports:
            action(self.choose.choice(ports))
        else:
            self.choose.choice([self.change_device, self.forward])()

    def renew(self):
        """Removes every device, and attaches the same ones, each after what it stands on."""
        self.stop_forwarding()
        self.command("port stop all")
        for name in self.devices.args:
            self.command(f"device detach {name}")
        assert self.ids() == {}
        hidden = [name for name in self.devices.args if name not in self.devices.visible]
        for name in hidden[::-1] + self.devices.visible:
            self.attach(name)
        for setting in ["rxq 1", "txq 1", "rxd 64", "txd 64"]:
            self.command(f"port config all {setting}")
        assert "Fail" not in self.command("port start all")
        assert sorted(self.ids()) == sorted(self.devices.visible), self.testpmd.log[-2000:]


def preload_sanitizer(lab):
    """testpmd is built without the sanitizer, whose runtime must be the first library."""
    runtime = re.search(r"=> (\S*libasan\S*)", lab.run("ldd", PLUGIN).stdout)
    if runtime is None:
        return
    # With two frames to a stack, a leak is excused only if DPDK itself called the allocator.
    (lab.folder / "leaks.supp").write_text("leak:dpdk-testpmd\nleak:librte_eal\nleak:libpcap\n")
    lab.env.update(LD_PRELOAD=runtime[1],
                   LSAN_OPTIONS="suppressions=leaks.supp:malloc_context_size=2")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["xdp", "xsk", *MACS])
def test_random_commands(lab, kind, seed):
    choose = random.Random(f"{kind} {seed}")
    devices = Devices(lab, kind, choose)
    print(*map(devices.vdev, devices.args), sep="\n")
    preload_sanitizer(lab)
    session = Session(lab, devices, choose)
    for _ in range(STEPS):
        session.step()

    session.renew()
    session.start_forwarding("rxonly", devices.visible)
    ids = session.ids()
    for name in devices.ports:
        if devices.has_frames(name) and devices.below[name] not in devices.below:
            wait_for(lambda: session.testpmd.xstats(ids[name])["rx_good_packets"] > 0)
    session.stop_forwarding()
    for name in devices.ports:
        xstats = session.testpmd.xstats(ids[name])
        assert xstats["rx_good_packets"] == sum(xstats[verdict] for verdict in VERDICTS)
    session.testpmd.quit()
    assert "the model refuses" not in session.testpmd.log
