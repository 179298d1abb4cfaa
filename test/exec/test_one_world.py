# SPDX-License-Identifier: BSD-3-Clause
"""Clients, devargs and the tool see the same programs, maps and pins."""

import json

import rules
from rules import to_port, words
from worlds import DROP, PINS, TX


def entries(dump):
    return {entry["key"]: entry["value"] for entry in dump["rules"]}


def test_clients_see_what_came_from_devargs(private):
    private.open(",xdp=pinning_filter.bpf.o")
    status = private.status()
    [program] = private.json("bpftool -j prog list")
    assert (program["id"], program["name"]) == (status["program"]["id"], "filter")
    assert private.link()["xdp"]["prog"]["id"] == program["id"]
    maps = {entry["name"]: entry["id"] for entry in private.json("bpftool -j map list")}
    assert maps == {entry["name"]: entry["id"] for entry in status["maps"]}
    assert sorted(program["map_ids"]) == sorted(maps.values())

    pinned = f"pinned {PINS}/rules"
    rules.set_rule(private, 2, DROP, pinned)
    private.tool("""map update net_xdp0 rules 4 '{"verdict": 3}'""")
    private.cross(to_port(2) + to_port(4, 2), sent0=to_port(4, 2))
    assert rules.hits(private, f"id {maps['rules']}") == {2: 3, 4: 2}

    # libbpf finds the pin, so the second port has the same rules.
    private.run(f"bpftool prog load pinning_filter.bpf.o {PINS}/second")
    private.run(f"bpftool net attach xdp pinned {PINS}/second dev net_xdp1")
    private.cross(to_port(2) + to_port(4), port=1, sent1=to_port(4))
    private.run("ip link set net_xdp0 xdp off")
    assert private.status()["program"] is None
    private.cross(to_port(2), passed0=to_port(2))


def test_the_tool_sees_what_came_from_a_client(ours):
    rules.attach(ours)
    rules.set_rule(ours, 2, DROP)
    before = ours.status()["prefetch"]["keys"]
    ours.cross(to_port(2, 40))

    status = ours.status()
    program = status["program"]
    assert (program["name"], program["jit"], program["maps"]) == ("filter", True,
                                                                  ["rules", "targets"])
    assert program["id"] == ours.json(f"bpftool -j prog show {rules.PROGRAM}")["id"]
    assert [(lookup["map"], lookup["prefetched"]) for lookup in program["lookups"]] == [
        ("rules", True)]
    assert program["lookups"][0]["place"].startswith("filter.bpf.c:")
    assert status["prefetch"]["keys"] == before + 40
    assert entries(ours.tool("map dump net_xdp0 rules")) == {2: {"verdict": DROP, "hits": 40}}

    ours.tool("""map update net_xdp0 rules 2 '{"verdict": 3}'""")
    assert (ours.run(f"bpftool map lookup {rules.RULES} key {words(2)} -j")
            .endswith('"value":{"verdict":3,"hits":0}}}\n'))
    ours.tool("unload net_xdp0")
    assert ours.attached() is None


def test_a_dump_of_a_clients_variables_loads_back(ours):
    ours.run("ip link set net_xdp0 xdp obj monitor.bpf.o sec xdp")
    dump, path = ours.tool("map dump net_xdp0"), ours.folder / "variables.json"
    dump["monitor.data"][0]["value"]["verdict"] = TX
    path.write_text(json.dumps(dump))
    ours.tool(f"map load net_xdp0 {path}")
    ours.cross(to_port(1), sent0=to_port(1))

    dump["monitor.rodata"][0]["value"]["watched_port"] = 2
    path.write_text(json.dumps(dump))
    assert "monitor.rodata: is constant" in ours.tool(f"map load net_xdp0 {path}", 1)


def test_a_clients_program_reads_the_type_of_a_map(ours):
    """An array's number is that of XDP_PASS."""
    ours.run("ip link set net_xdp0 xdp obj map_type.bpf.o sec xdp")
    ours.cross(to_port(1), passed0=to_port(1))


def test_the_tool_loads_onto_a_clients_pin(private):
    private.open()
    private.run(f"bpftool prog load pinning_filter.bpf.o {PINS}/filter")
    rules.set_rule(private, 4, TX, f"pinned {PINS}/rules")
    assert [pin["name"] for pin in private.tool("pin list")["pins"]] == ["rules"]
    private.tool("load net_xdp0 pinning_filter.bpf.o")
    private.cross(to_port(4), sent0=to_port(4))
    assert rules.hits(private, f"pinned {PINS}/rules") == {4: 3}
    assert private.attached() == "filter"


def test_the_tool_leaves_a_link_alone(ours):
    ours.start("skeleton net_xdp0 7").expect("ready")
    for command in "unload net_xdp0", "load net_xdp0 filter.bpf.o":
        assert "link" in ours.tool(command, 1)
    ours.cross(to_port(7))
