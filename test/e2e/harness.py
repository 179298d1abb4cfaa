# SPDX-License-Identifier: BSD-3-Clause
"""Runs real DPDK programs with the plugin: unprivileged, without hugepages, on any CPUs."""

import errno
import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from frames import read_pcap, write_pcap

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XDPMD_BUILD", ROOT / "build")).resolve()
TOOL = BUILD / "app" / "xdpmd"
PLUGIN = BUILD / "drivers" / "librte_net_xdpmd.so"
MACS = sorted(model.parent.name for model in ROOT.glob("drivers/net/*/model"))

# Seconds. Only a test that is about to fail waits this long.
PATIENCE = int(os.environ.get("XDPMD_PATIENCE", 120))


def example(name):
    return BUILD / "examples" / f"{name}.bpf.o"


def bpf_object(name):
    """The object built from test/bpf/NAME.bpf.c."""
    return BUILD / "test" / "bpf" / f"{name}.bpf.o"


def libxdp_object(name):
    """An object of Debian's package libxdp1, such as xdpfilt_alw_udp."""
    return next(Path("/usr/lib").glob(f"*/bpf/{name}.o"))


def skip_unless(condition, reason):
    """For privileges that a user may lack, but CI must have."""
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def wait_for(read, expected=True):
    """Calls `read` until it returns `expected`."""
    deadline = time.monotonic() + PATIENCE
    while (value := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.01)
    assert value == expected


def eal_options(vdevs=(), lcores=2, prefix="test", plugin=True, memory=("--no-huge", "-m256")):
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    options = [*memory, "--no-pci", "--file-prefix", prefix,
               "--lcores", f"(0-{lcores - 1})@({cpus})"]
    if plugin:
        options += ["-d", PLUGIN.name]
    return options + [f"--vdev={vdev}" for vdev in vdevs]


class Process:
    """A program on a terminal, so that it prints line by line. Standard error goes to a file."""

    def __init__(self, command, folder, env, log):
        self._log = log
        self._unread = ""
        self.output = ""
        self._terminal, child = pty.openpty()
        with open(log, "wb") as stderr:
            self.process = subprocess.Popen([str(word) for word in command], cwd=folder, env=env,
                                            stdin=child, stdout=child, stderr=stderr)
        os.close(child)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def _read(self, deadline):
        """False once the program has ended."""
        ready = select.select([self._terminal], [], [], max(0, deadline - time.monotonic()))[0]
        assert ready, f"no answer after:\n{self.output[-2000:]}\n{self.log}"
        try:
            text = os.read(self._terminal, 65536).decode(errors="replace").replace("\r", "")
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return False
        self._unread += text
        self.output += text
        return True

    def expect(self, text):
        """Waits for `text`, and returns what came between the previous one and it."""
        deadline = time.monotonic() + PATIENCE
        while text not in self._unread:
            assert self._read(deadline), (f"ended with status {self.process.wait()}:\n"
                                          f"{self.output[-2000:]}\n{self.log}")
        before, _, self._unread = self._unread.partition(text)
        return before

    def send(self, line):
        os.write(self._terminal, line.encode() + b"\n")

    def wait(self):
        """Returns the exit status."""
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        return self.process.wait(PATIENCE)

    def interrupt(self):
        """Ends the program as Ctrl-C does, and checks that it went well."""
        self.process.send_signal(signal.SIGINT)
        assert self.wait() == 0, self.log

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)


class Testpmd(Process):
    """An interactive dpdk-testpmd."""

    __test__ = False
    PROMPT = "testpmd> "

    def command(self, line):
        self.send(line)
        answer = self.expect(self.PROMPT).partition("\n")[2]
        assert "Bad arguments" not in answer and "Command not found" not in answer, line
        return answer

    def ports(self):
        """The names of the ports that the application sees, in the order of their ids."""
        summary = self.command("show port summary all")
        return re.findall(r"^\d+ +[0-9A-F:]{17} (\S+)", summary, re.M)

    def xstats(self, port=0):
        lines = re.findall(r"^(\w+) *: *(\d+)$", self.command(f"show port xstats {port}"), re.M)
        return {name: int(value) for name, value in lines}

    def wait_xstats(self, port=0, **expected):
        def read():
            xstats = self.xstats(port)
            return {name: xstats[name] for name in expected}
        wait_for(read, expected)

    def quit(self):
        """Checks that no model saw a driver's mistake, and that testpmd ends well."""
        self.command("stop")
        violations = re.findall(r"model_violations *: *(\d+)", self.command("show port xstats all"))
        assert set(violations) <= {"0"}, self.log
        self.send("quit")
        assert self.wait() == 0, self.log


class PcapWire:
    """A net_pcap port that plays `frames` once and records what it is sent."""

    def __init__(self, folder, index, frames):
        self.name = f"net_pcap{index}"
        self._out = folder / f"out{index}.pcap"
        write_pcap(folder / f"in{index}.pcap", frames)
        self.vdev = f"{self.name},rx_pcap=in{index}.pcap,tx_pcap={self._out.name}"

    def sent(self):
        return read_pcap(self._out) if self._out.exists() else []

    def wait_sent(self, count):
        """Waits for `count` frames, and returns them."""
        wait_for(lambda: len(self.sent()), count)
        return self.sent()


class Lab:
    """One test's working folder, DPDK runtime directory and processes."""

    def __init__(self, folder, runtime):
        self.folder = folder
        self.env = dict(os.environ, XDPMD_BUILD=str(BUILD), RUNTIME_DIRECTORY=str(runtime),
                        XDG_RUNTIME_DIR=str(runtime))
        # EAL refuses a plugin's path below a world-writable folder, but not a bare name.
        self.env["LD_LIBRARY_PATH"] = os.pathsep.join(
            filter(None, [str(PLUGIN.parent), os.environ.get("LD_LIBRARY_PATH")]))
        self._processes = []
        self._wires = 0

    def wire(self, frames=()):
        """The next net_pcap port. List its `vdev` after the ports that the application sees."""
        self._wires += 1
        return PcapWire(self.folder, self._wires - 1, frames)

    def nearby(self, path):
        """A short name for a file. Newer releases of DPDK attach no devargs over 128 bytes."""
        link = self.folder / path.name
        if not link.is_symlink():
            link.symlink_to(path)
        return path.name

    def run(self, *command, **options):
        """Runs a command to its end, and returns subprocess's result with text output."""
        options = {"cwd": self.folder, "env": self.env, "timeout": PATIENCE, "text": True,
                   "capture_output": True, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run([str(word) for word in command], **options)

    def start(self, *command, kind=Process):
        log = self.folder / f"stderr{len(self._processes)}.log"
        self._processes.append(kind(command, self.folder, self.env, log))
        return self._processes[-1]

    def start_testpmd(self, *command, ports):
        """Waits for the prompt. A failed probe does not fail EAL, so `ports` is checked."""
        testpmd = self.start(*command, kind=Testpmd)
        testpmd.expect(Testpmd.PROMPT)
        assert testpmd.ports() == ports, testpmd.log
        return testpmd

    def testpmd(self, *vdevs, ports=None, options=(), launcher=(), **eal):
        """
        Starts testpmd with its ports started, but not yet forwarding: command("start") does that.
        By default, `ports` is every vdev that no other names as its wire or inner port.
        """
        if ports is None:
            owners = " ".join(vdev for vdev in vdevs if not vdev.startswith("net_xsk"))
            hidden = re.findall(r",(?:wire\d?|port)=(\w+)", owners)
            ports = [name for vdev in vdevs if (name := vdev.split(",")[0]) not in hidden]
        return self.start_testpmd(*launcher, "dpdk-testpmd", *eal_options(vdevs, **eal), "--", "-i",
                                  "--no-flush-rx", "--no-mlockall", "--disable-link-check",
                                  "--no-lsc-interrupt", "--total-num-mbufs=8192", *options,
                                  ports=ports)

    def close(self):
        while self._processes:
            self._processes.pop().close()
