# SPDX-License-Identifier: BSD-3-Clause
"""Ethernet frames and capture files."""

import ipaddress
import struct
from pathlib import Path

ICMP, TCP, UDP = 1, 6, 17
SENDER = "02:00:00:00:00:aa"
RECEIVER = "02:00:00:00:00:bb"


def mac(text):
    return bytes.fromhex(text.replace(":", ""))


def checksum(data):
    data += bytes(len(data) % 2)
    total = sum(struct.unpack(f"!{len(data) // 2}H", data))
    return struct.pack("!H", -total % 0xFFFF)


def ethernet(ether_type, payload, source=SENDER, destination=RECEIVER):
    """Padded to 60 bytes, as on a wire."""
    frame = mac(destination) + mac(source) + struct.pack("!H", ether_type) + payload
    return frame.ljust(60, b"\0")


def ip(protocol, payload, source="10.0.0.1", destination="10.0.0.2", ttl=64):
    """An IPv4 or IPv6 frame, as the addresses are."""
    addresses = ipaddress.ip_address(source).packed + ipaddress.ip_address(destination).packed
    if len(addresses) == 32:
        header = struct.pack("!IHBB", 6 << 28, len(payload), protocol, ttl) + addresses
        return ethernet(0x86DD, header + payload)
    header = struct.pack("!BBHIBB", 0x45, 0, 20 + len(payload), 0, ttl, protocol)
    return ethernet(0x0800, header + checksum(header + addresses) + addresses + payload)


def udp(payload=b"", port=9, **ip_fields):
    return ip(UDP, struct.pack("!4H", 4000, port, 8 + len(payload), 0) + payload, **ip_fields)


def tcp(payload=b"", port=80, **ip_fields):
    header = struct.pack("!HHIIBBHHH", 4000, port, 1, 0, 5 << 4, 0x02, 8192, 0, 0)
    return ip(TCP, header + payload, **ip_fields)


def numbered(number, length=None, **udp_fields):
    """A UDP frame unlike that of any other number. Over IPv4, lengths run from 60 to 1514."""
    if length is None:
        length = 60 + number * 97 % 1455
    return udp((struct.pack("!IB", number, 0xA5) * 2000)[:length - 42], **udp_fields)


def swap_macs(frame):
    return frame[6:12] + frame[:6] + frame[12:]


def write_pcap(path, frames, order="<", nanoseconds=False, link_type=1):
    """Returns the path."""
    magic = 0xA1B23C4D if nanoseconds else 0xA1B2C3D4
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 65535, link_type)]
    for index, frame in enumerate(frames):
        parts += [struct.pack(order + "4I", 1, index, len(frame), len(frame)), frame]
    Path(path).write_bytes(b"".join(parts))
    return path


def read_pcap(path):
    """The whole frames of a capture, which may still be growing."""
    data = Path(path).read_bytes()
    order = ">" if data[:2] == b"\xa1\xb2" else "<"
    frames, offset = [], 24
    while offset + 16 <= len(data):
        length, = struct.unpack_from(order + "I", data, offset + 8)
        offset += 16 + length
        if offset <= len(data):
            frames.append(data[offset - length:offset])
    return frames
