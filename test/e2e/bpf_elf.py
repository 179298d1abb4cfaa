# SPDX-License-Identifier: BSD-3-Clause
"""Writes BPF objects without a compiler, for shapes and sizes that clang is too slow for."""

import struct

HASH, ARRAY = 1, 2
XDP_PASS = 2

PROGBITS, SYMTAB, STRTAB, NOBITS, REL = 1, 2, 3, 8, 9
GLOBAL_OBJECT, GLOBAL_FUNCTION = 0x11, 0x12
CODE_SECTION, MAPS_SECTION, SYMBOL_SECTION = 2, 3, 4


def insn(code, dst=0, src=0, offset=0, imm=0):
    return struct.pack("<BBhi", code, dst | src << 4, offset, imm)


def move(dst, imm):
    return insn(0xb7, dst, imm=imm)


def call(offset):
    return insn(0x85, src=1, imm=offset)


EXIT = insn(0x95)
PASS = move(0, XDP_PASS) + EXIT


def map_definition(kind=HASH, key_size=4, value_size=8, entries=1):
    return struct.pack("<5I", kind, key_size, value_size, entries, 0)


def look_up_each(count):
    """Code that looks up key 0 in the first maps, and the offsets of its references to them."""
    start = insn(0x62, 10, offset=-4)
    step = insn(0x18, 1) + insn(0) + insn(0xbf, 2, 10) + insn(0x07, 2, imm=-4) + insn(0x85, imm=1)
    return start + step * count + PASS, [len(start) + len(step) * i for i in range(count)]


def build(code=PASS, programs=1, maps=(), references=(), bss=0, sections=0):
    """
    The programs p0, p1... each have `code`, and the maps are m0, m1... The instruction at offset
    `references[i]` loads map i. `sections` adds empty ones.
    """
    strings = bytearray(1)

    def name(text):
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text) - 1

    def symbols(prefix, info, section, size, count):
        return b"".join(struct.pack("<IBBHQQ", name(f"{prefix}{i}"), info, 0, section, i * size,
                                    size) for i in range(count))

    table = (bytes(24) + symbols("m", GLOBAL_OBJECT, MAPS_SECTION, 20, len(maps))
             + symbols("p", GLOBAL_FUNCTION, CODE_SECTION, len(code), programs))
    relocations = b"".join(struct.pack("<QII", at, 1, 1 + i) for i, at in enumerate(references))
    # Name, type, flags, contents, link, info, size of an entry.
    parts = [(0, 0, 0, b"", 0, 0, 0),
             (name(".strtab"), STRTAB, 0, strings, 0, 0, 0),
             (name("xdp"), PROGBITS, 6, code * programs, 0, 0, 0),
             (name("maps" if maps else "no_maps"), PROGBITS, 3, b"".join(maps), 0, 0, 0),
             (name(".symtab"), SYMTAB, 0, table, 1, 1, 24),
             (name(".relxdp"), REL, 0, relocations, SYMBOL_SECTION, CODE_SECTION, 16),
             (name(".bss"), NOBITS, 3, b"", 0, 0, 0)]
    parts += [(name(f"s{i}"), PROGBITS, 0, b"", 0, 0, 0) for i in range(sections)]
    body, headers = bytearray(), bytearray()
    for label, kind, flags, contents, link, info, entry in parts:
        headers += struct.pack("<IIQQQQIIQQ", label, kind, flags, 0, 64 + len(body),
                               bss if kind == NOBITS else len(contents), link, info, 8, entry)
        body += contents + bytes(-len(contents) % 8)
    return (b"\x7fELF\2\1\1" + bytes(9)
            + struct.pack("<HHIQQQIHHHHHH", 1, 247, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64,
                          len(parts), 1)
            + body + bytes(64) + headers[64:])
