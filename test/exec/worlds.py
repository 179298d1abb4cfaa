# SPDX-License-Identifier: BSD-3-Clause
"""
The two places where a control plane runs: the host kernel, and `xdpmd exec` over stock testpmd.
Each has the ports net_xdp0 and net_xdp1, cabled to the test, in a network namespace of its own.
"""

import json
import os
import pwd
import re
import select
import shlex
import shutil
import socket
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from frames import numbered
from harness import BUILD, PATIENCE, PLUGIN, TOOL, Lab, wait_for

PORTS = ["net_xdp0", "net_xdp1"]
PINS = "/sys/fs/bpf"
CLIENTS = ["calls", "cilium", "skeleton", "unruly"]
NO_RIGHTS = "setpriv --securebits +noroot --inh-caps -all --bounding-set -all"
ABORTED, DROP, PASS, TX, REDIRECT = range(5)


class KernelRefuses(Exception):
    """The host kernel cannot run a scenario."""


class World:
    """
    Frames come out as "passed0" and "passed1", which is to the network stack or the application,
    or as "sent0" and "sent1". `transcript` has what must be the same in both worlds.
    """

    def __init__(self):
        # An ordinary user may be unable to reach the build folder, so all is copied here.
        self.folder = Path(tempfile.mkdtemp(prefix="xdpmd.", dir="/tmp"))
        for path in [TOOL, Path(__file__).with_name("cables.py"),
                     *(BUILD / "test/exec" / name for name in CLIENTS),
                     *BUILD.glob("test/bpf/exec/*.o")]:
            shutil.copy(path, self.folder)
        # EAL refuses a plugin that it finds in the working folder, below /tmp.
        (self.folder / "lib").mkdir()
        shutil.copy(PLUGIN, self.folder / "lib")
        for path in self.folder.rglob("*"):
            path.chmod(0o755)
        self.lab = Lab(self.folder, self.folder)
        self.lab.env.update(PATH=f"{self.folder}:/usr/sbin:/usr/bin:/sbin:/bin", LC_ALL="C",
                            LD_LIBRARY_PATH=str(self.folder / "lib"))
        self.transcript = []
        self.launcher = []
        self._clients = []
        self._ends = {}
        self._outlets = {}

    @contextmanager
    def _cables(self, *pairs):
        """Gives the words that make them. Afterwards `_ends` has a socket on each end."""
        path = self.folder / "cables"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.bind(str(path))
            path.chmod(0o666)
            yield ["/usr/bin/python3", "-IS", "cables.py", path, *pairs, "--"]
            names = ":".join(pairs).split(":")
            for name, fd in zip(names, socket.recv_fds(channel, 1, len(names))[1]):
                self._ends[name] = socket.socket(fileno=fd)

    def close(self):
        self.lab.close()
        for end in self._ends.values():
            end.close()
        shutil.rmtree(self.folder)

    def attempt(self, command, **options):
        """Runs a client to its end, and returns subprocess's result."""
        return self.lab.run(*self.launcher, *shlex.split(command), **options)

    def run(self, command, status=0, **options):
        """Returns the output of a client that ends with `status`; its errors if that is not 0."""
        result = self.attempt(command, **options)
        assert result.returncode == status % 256, f"{command}\n{result.stdout}{result.stderr}"
        return result.stderr if status else result.stdout

    def json(self, command):
        return json.loads(self.run(command))

    def start(self, command):
        self._clients.append(self.lab.start(*self.launcher, *shlex.split(command)))
        return self._clients[-1]

    def note(self, value):
        """Adds to the transcript, and returns the value."""
        self.transcript.append(value)
        return value

    def compare(self, command, status=0, varying=None):
        """run(), whose text goes into the transcript with "N" for each match of `varying`."""
        text = self.run(command, status)
        return self.note(re.sub(varying, "N", text) if varying else text)

    def refusal(self, command, status, kernel, ours):
        """Each world gives netlink's reason in its own words, and the rest must be equal."""
        reason = ours if isinstance(self, Ours) else kernel
        errors = self.run(command, status)
        assert reason in errors
        return self.note(errors.replace(reason, "REASON"))

    def require(self, condition, reason):
        """For what only some kernels can do."""
        assert condition, reason

    def link(self, port=0):
        return self.json(f"ip -json link show {PORTS[port]}")[0]

    def attached(self, port=0):
        """The name of the port's program, or None."""
        return self.link(port).get("xdp", {}).get("prog", {}).get("name")

    def _collect(self, found, timeout):
        names = {end: name for name, end in self._outlets.items()}
        while ready := select.select(list(names), [], [], timeout)[0]:
            for end in ready:
                found.setdefault(names[end], []).append(end.recv(2048))
            timeout = 0

    def cross(self, frames, port=0, **expected):
        """Sends frames to a port. Exactly those of `expected` must come out."""
        found = {}
        with self._receiving(port, len(frames)):
            for frame in frames:
                self._outlets[f"sent{port}"].send(frame)
        deadline = time.monotonic() + PATIENCE
        self._collect(found, 0)
        while (sum(map(len, found.values())) < sum(map(len, expected.values()))
               and time.monotonic() < deadline):
            self._collect(found, 0.1)
        assert self.note(found) == expected

    def tidy(self):
        """Ends the clients, and removes what they left."""
        while self._clients:
            client = self._clients.pop()
            client.process.kill()
            client.process.wait()
        script = [f"find {PINS} -mindepth 1 -maxdepth 1 ! -name '*.debug' -exec rm -r {{}} +"]
        for port in PORTS:
            # A link may outlive its pin for a moment.
            script += [f"until ip link set {port} xdp off; do sleep 0.01; done"]
        self.run(f"sh -ec {shlex.quote('; '.join(script))}")
        self.transcript = []


class Kernel(World):
    """Needs root. Its pins and /run are its own, but ids are the whole machine's."""

    def open(self):
        mounts = f"mount -t sysfs sysfs /sys; mount -t bpf bpf {PINS}; mount -t tmpfs tmpfs /run"
        with self._cables(*(f"{port}:far{i}" for i, port in enumerate(PORTS))) as cables:
            holder = self.lab.start("unshare", "--net", "--mount", *cables,
                                    "sh", "-ec", f"{mounts}; echo ready; exec cat")
            holder.expect("ready")
        self._pid = holder.process.pid
        self.launcher = ["nsenter", "-t", self._pid, "--net", "--mount", f"--wdns={self.folder}"]
        for i, port in enumerate(PORTS):
            self._outlets |= {f"passed{i}": self._ends[port], f"sent{i}": self._ends[f"far{i}"]}

    def require(self, condition, reason):
        if not condition:
            raise KernelRefuses(reason)

    @contextmanager
    def _receiving(self, port, count):
        def received():
            table = Path(f"/proc/{self._pid}/net/dev").read_text()
            return int(re.search(rf"{PORTS[port]}: *\d+ +(\d+)", table)[1])

        before = received()
        yield
        wait_for(lambda: received() >= before + count)


class Ours(World):
    """
    testpmd and the clients are one ordinary user's. testpmd has the capabilities of its own
    namespace, for its packet sockets; the clients have none. It forwards only while a test sends,
    since it takes a whole CPU.
    """

    def open(self, devargs=""):
        """`devargs` are added to those of net_xdp0."""
        user = []
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            user = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}",
                    "--clear-groups"]
        self._user = user
        vdevs = [f"net_xdp0,port=net_af_packet0,xdp_prefetch=on{devargs}",
                 "net_xdp1,port=net_af_packet1"]
        ends = {2: "app0", 3: "app1", 0: "near0", 1: "near1"}
        vdevs += [f"net_af_packet{number},iface={end}" for number, end in ends.items()]
        with self._cables("near0:far0", "near1:far1", "app0:got0", "app1:got1") as cables:
            self.testpmd = self.lab.testpmd(
                *vdevs, options=["--portlist=0,2,1,3"],
                launcher=[*user, "unshare", "--map-current-user", "--keep-caps", "--net", *cables])
        self.outside = [*user, "nsenter", "-t", self.testpmd.process.pid, "--user", "--net",
                        "--preserve-credentials"]
        self.launcher = [*self.outside, "xdpmd", "exec", "--"]
        for i in range(len(PORTS)):
            self._outlets |= {f"passed{i}": self._ends[f"got{i}"],
                              f"sent{i}": self._ends[f"far{i}"]}

    def close(self):
        """The keeper removes its socket from the folder as it ends."""
        self.lab.close()
        wait_for(self.processes, set())
        super().close()

    def tool(self, command, status=0):
        """Runs the tool outside `xdpmd exec`, and returns its JSON, or its errors."""
        result = self.lab.run(*self._user, "xdpmd", *shlex.split(command), "--json")
        assert result.returncode == status, result.stdout + result.stderr
        return result.stderr if status else json.loads(result.stdout)

    def status(self, port=0):
        return self.tool(f"status {PORTS[port]}")["ports"][0]

    def processes(self):
        """The ids of all that run in this world, found by their environment."""
        found = set()
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                if f"RUNTIME_DIRECTORY={self.folder}\0".encode() in path.read_bytes():
                    found.add(int(path.parent.name))
            except OSError:
                pass
        return found

    @contextmanager
    def _forwarding(self):
        self.testpmd.command("start")
        yield
        self.testpmd.command("stop")

    @contextmanager
    def _receiving(self, port, count):
        before = self.testpmd.xstats(port)["rx_good_packets"]
        yield
        with self._forwarding():
            self.testpmd.wait_xstats(port, rx_good_packets=before + count)

    @contextmanager
    def traffic(self, outlet, **udp_fields):
        """Keeps frames going to net_xdp0. Each must come out of `outlet`, in order and whole."""
        inlet, outlet = self._outlets["sent0"], self._outlets[outlet]
        ending, faults = threading.Event(), []

        def stream():
            number, last = 0, False
            while not last and not faults:
                last = ending.wait(0.002)
                frames = [numbered(number := number + 1, **udp_fields) for _ in range(16)]
                for frame in frames:
                    inlet.send(frame)
                for frame in frames:
                    if not select.select([outlet], [], [], PATIENCE)[0]:
                        return faults.append(f"a frame up to number {number} is lost")
                    if outlet.recv(2048) != frame:
                        return faults.append(f"a frame up to number {number} has changed")

        with self._forwarding():
            thread = threading.Thread(target=stream)
            thread.start()
            try:
                yield
            finally:
                ending.set()
                thread.join()
        assert faults == []

    def tidy(self):
        """Also checks that nothing outlives its last user."""
        super().tidy()
        wait_for(lambda: self.run("sh -c 'bpftool prog; bpftool link; bpftool map'"), "")
