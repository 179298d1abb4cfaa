# SPDX-License-Identifier: BSD-3-Clause
"""
Runs in a new network namespace: cables.py SOCKET NEAR:FAR... -- COMMAND...

Makes the veth pairs, sends a packet socket on each end through the Unix socket, and becomes
COMMAND. Only a process of that namespace can make those sockets.
"""

import array
import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

ETH_P_ALL, SIOCETHTOOL, ETHTOOL_SGRO = 3, 0x8946, 0x2C
SOL_PACKET, PACKET_IGNORE_OUTGOING = 263, 23


def tap(name):
    made = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    made.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
    made.bind((name, ETH_P_ALL))
    return made


def take_xdp_frames(end, name):
    """A veth takes what its peer's XDP program sends only while it has GRO on."""
    request = array.array("I", [ETHTOOL_SGRO, 1])
    fcntl.ioctl(end, SIOCETHTOOL, struct.pack("16sP16x", name.encode(), request.buffer_info()[0]))


def main(path, *words):
    pairs = [pair.split(":") for pair in words[:words.index("--")]]
    # Linux then sends no frames of its own.
    Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    script = "".join(f"link add {near} address 02:00:00:00:01:{i:02x} up "
                     f"type veth peer name {far}\nlink set {far} up\n"
                     for i, (near, far) in enumerate(pairs))
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
    ends = [tap(name) for pair in pairs for name in pair]
    for end, (_, far) in zip(ends[1::2], pairs):
        take_xdp_frames(end, far)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.connect(path)
        socket.send_fds(channel, [b"."], [end.fileno() for end in ends])
    command = words[len(pairs) + 1:]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
