# SPDX-License-Identifier: BSD-3-Clause
"""A client that uses netlink and the interface ioctls directly: netlink.py CASE [OPERAND...]"""

import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
import sys
import threading
import time

PORT = "net_xdp0"
ERROR, DONE, GETLINK, SETLINK, FAMILIES = 2, 3, 18, 19, 16
REQUEST, ACK, DUMP, CAPPED = 1, 4, 0x300, 0x100
IFNAME, XDP, XDP_FD, XDP_PROG_ID = 3, 43, 1, 4
SOL_NETLINK, CAP_ACK, GENERIC = 270, 10, 16
SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFMTU, SIOCGIFHWADDR = 0x8912, 0x8913, 0x8921, 0x8927
SIOCSIFFLAGS, SIOCSIFADDR, SIOCSIFMTU = 0x8914, 0x8916, 0x8922
HEADER = struct.Struct("IHHII")


def netlink(protocol=socket.NETLINK_ROUTE):
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)


def attribute(kind, value):
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def attributes(data):
    found = {}
    while data:
        size, kind = struct.unpack_from("HH", data)
        found[kind], data = data[4:size], data[size + -size % 4:]
    return found


def message(kind, body, flags=0, number=1):
    return HEADER.pack(HEADER.size + len(body), kind, REQUEST | flags, number, 0) + body


def link(kind, extra=b"", **options):
    return message(kind, bytes(16) + attribute(IFNAME, PORT.encode()) + extra, **options)


def attach(fd, **options):
    return link(SETLINK, attribute(XDP, attribute(XDP_FD, struct.pack("i", fd))), **options)


def program_of(reply):
    return struct.unpack("I", attributes(attributes(reply[32:])[XDP])[XDP_PROG_ID])[0]


def error_of(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return error.errno
    return 0


def ways(program):
    """Every way to send and to read finds the program."""
    one = netlink()
    copy, room = one.dup(), [bytearray(10), bytearray(8000)]
    request = link(GETLINK)
    halves = [request[:7], request[7:]]
    for send, read in [
            (lambda: one.send(request), lambda: one.recv(8000)),
            (lambda: one.sendto(request, (0, 0)), lambda: one.recvfrom(8000)[0]),
            (lambda: one.sendmsg(halves), lambda: one.recvmsg(8000)[0]),
            (lambda: os.write(one.fileno(), request), lambda: os.read(copy.fileno(), 8000)),
            (lambda: os.writev(copy.fileno(), halves),
             lambda: (size := os.readv(one.fileno(), room)) and b"".join(room)[:size])]:
        assert send() == len(request)
        size = one.recv_into(bytearray(1), 1, socket.MSG_PEEK | socket.MSG_TRUNC)
        start, _, flags, sender = one.recvmsg(4, 0, socket.MSG_PEEK)
        assert (start, flags, sender) == (struct.pack("I", size), socket.MSG_TRUNC, (0, 0))
        reply = read()
        assert (len(reply), program_of(reply)) == (size, int(program))
    assert error_of(one.recv, 1, socket.MSG_DONTWAIT) == errno.EAGAIN

    # Go reads a dump a page at a time.
    small, reply = netlink(), b""
    small.send(message(GETLINK, bytes(16), DUMP))
    while reply[-20:][4:6] != struct.pack("H", DONE):
        reply, _, flags, _ = small.recvmsg(4096)
        assert flags == 0


def acknowledgements():
    """They keep their order, and have the form that the socket asks for."""
    one = netlink()
    requests = [attach(999, number=1), attach(-1, number=2), attach(-1, number=3, flags=ACK),
                attach(one.fileno(), number=4, flags=ACK)]
    one.send(b"".join(requests))
    for number, error in [(1, errno.EBADF), (3, 0), (4, errno.EINVAL)]:
        reply = one.recv(8000)
        assert HEADER.unpack_from(reply) == (len(reply), ERROR, 0 if error else CAPPED, number,
                                             os.getpid())
        assert reply[16:] == struct.pack("i", -error) + requests[number - 1][:None if error else 16]
    one.setsockopt(SOL_NETLINK, CAP_ACK, 1)
    one.send(requests[0])
    assert one.recv(8000)[20:] == requests[0][:16]


def waiting(program):
    """A read that blocks holds up no other call, and ends for a reply, a signal or its timeout."""
    one, replies = netlink(), []
    reader = threading.Thread(target=lambda: replies.append(one.recv(8000)))
    reader.start()
    time.sleep(0.05)
    assert socket.if_indextoname(socket.if_nametoindex(PORT)) == PORT
    one.send(link(GETLINK))
    reader.join()
    assert program_of(replies[0]) == int(program)

    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.5)
    libc = ctypes.CDLL(None, use_errno=True)
    assert libc.read(one.fileno(), ctypes.create_string_buffer(1), 1) == -1
    assert ctypes.get_errno() == errno.EINTR
    signal.setitimer(signal.ITIMER_REAL, 0)

    if (child := os.fork()) == 0:
        one.recv(1)
    time.sleep(0.05)
    os.kill(child, signal.SIGTERM)
    assert os.waitpid(child, 0)[1] == signal.SIGTERM
    one.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 50000))
    assert error_of(one.recv, 1) == errno.EAGAIN


def ioctl(request, value=b"", name=PORT):
    with socket.socket() as stream:
        return fcntl.ioctl(stream, request, struct.pack("16s24s", name.encode(), value))[16:]


def ioctls():
    with open(f"/sys/class/net/{PORT}/address") as address:
        assert ioctl(SIOCGIFHWADDR)[2:8].hex(":") == address.read().strip()
    assert ioctl(SIOCGIFMTU)[:4] == struct.pack("i", 1500)
    ioctl(SIOCSIFMTU, struct.pack("i", 1500))
    ioctl(SIOCSIFFLAGS, ioctl(SIOCGIFFLAGS))
    assert error_of(ioctl, SIOCGIFMTU, b"", "absent") == errno.ENODEV

    address = struct.pack("H2x4B", socket.AF_INET, 10, 9, 8, 7)
    ioctl(SIOCSIFADDR, address)
    room = ctypes.create_string_buffer(400)
    with socket.socket() as stream:
        fcntl.ioctl(stream, SIOCGIFCONF, struct.pack("iP", len(room), ctypes.addressof(room)))
    assert struct.pack("16s", PORT.encode()) + address in room.raw
    ioctl(SIOCSIFADDR, address[:4])


def set_mtu(name):
    print(errno.errorcode[error_of(ioctl, SIOCSIFMTU, struct.pack("i", 1400), name)])


def packet_socket():
    print(errno.errorcode[error_of(socket.socket, socket.AF_PACKET, socket.SOCK_RAW)])


def features():
    """Prints xdp-features and xdp-rx-metadata-features, unless the kernel lacks the family."""
    generic = netlink(GENERIC)
    generic.send(message(FAMILIES, b"\3\1\0\0" + attribute(2, b"netdev\0")))
    if HEADER.unpack_from(reply := generic.recv(8000))[1] != ERROR:
        [family] = struct.unpack("H", attributes(reply[20:])[1])
        ifindex = struct.pack("I", socket.if_nametoindex(PORT))
        generic.send(message(family, b"\1\1\0\0" + attribute(1, ifindex)))
        found = attributes(generic.recv(8000)[20:])
        print(*(struct.unpack("Q", found.get(kind, bytes(8)))[0] for kind in (3, 5)))


globals()[sys.argv[1]](*sys.argv[2:])
