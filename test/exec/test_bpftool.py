# SPDX-License-Identifier: BSD-3-Clause
"""Debian's bpftool, on the host kernel and under `xdpmd exec`."""

import json
from errno import E2BIG, EBUSY, EEXIST, ENOENT, EPERM

import rules
from frames import numbered
from rules import PROGRAM, RULES, TARGETS, to_port, words
from worlds import DROP, PINS, TX, Ours

READ_ONLY_FOR_PROGRAMS = 128
# Ids are the machine's, and sizes and times are each implementation's own.
VARYING = {"id", "btf_id", "map_ids", "loaded_at", "bytes_xlated", "bytes_jited", "bytes_memlock"}


def described(world, what, differing=None):
    """All that bpftool knows of an object. What varies must only be there."""
    found = world.json(f"bpftool -j {what}")
    world.note({key: bool(value) if key in VARYING else value for key, value in found.items()
                if key not in ("pids", "run_time_ns", "run_cnt", "tag", differing)})
    return found


def test_loads_pins_and_shows(both):
    def scenario(world):
        rules.load(world)
        program = described(world, f"prog show {PROGRAM}")
        table = described(world, f"map show {RULES}")
        targets = described(world, f"map show {TARGETS}", "flags")
        # Linux adds a flag to those that a DEVMAP was made with.
        assert targets["flags"] == (0 if isinstance(world, Ours) else READ_ONLY_FOR_PROGRAMS)
        assert (program["type"], program["name"], program["jited"]) == ("xdp", "filter", True)
        assert program["map_ids"] == [table["id"], targets["id"]]
        assert [table[key] for key in ("type", "name", "bytes_key", "bytes_value", "max_entries")
                ] == ["hash", "rules", 4, 8, 65536]
        assert table["btf_id"] == program["btf_id"]
        assert "STRUCT 'rule' size=8 vlen=2" in world.compare(f"bpftool btf dump map {RULES} kv")
        world.compare(f"bpftool btf dump id {program['btf_id']} format c")

        for handle in f"id {program['id']}", f"tag {program['tag']}":
            assert str(program["id"]) in world.run(f"bpftool prog show {handle}")
        listed = {entry["id"]: entry for entry in world.json("bpftool -j -f map list")}
        assert listed[table["id"]]["pinned"] == [f"{PINS}/maps/rules"]
        assert set(world.run(f"findmnt -no FSTYPE {PINS}").split()) == {"bpf"}
        assert "File exists" in world.compare(f"bpftool prog pin {PROGRAM} {PINS}/filter", -EEXIST)
    both(scenario)


def test_every_verdict_moves_frames(both):
    def scenario(world):
        rules.attach(world)
        for port, verdict in rules.VERDICTS.items():
            rules.set_rule(world, port, verdict)
        target = words(world.link(1)["ifindex"])
        world.run(f"bpftool map update {TARGETS} key {words(0)} value {target}")
        world.cross([frame for port in range(1, 7) for frame in to_port(port)],
                    passed0=to_port(3) + to_port(6), sent0=to_port(4), sent1=to_port(5))
        assert world.note(rules.hits(world)) == dict.fromkeys(rules.VERDICTS, 3)

        world.run(f"bpftool map delete {RULES} key {words(2)}")
        world.cross(to_port(2), passed0=to_port(2))
        world.cross(to_port(4), port=1, passed1=to_port(4))
    both(scenario)


def test_attaches_overwrites_and_detaches(both):
    def scenario(world):
        rules.attach(world)
        rules.set_rule(world, 2, DROP)
        [shown] = world.json("bpftool -j net show dev net_xdp0")[0]["xdp"]
        assert shown == {"devname": "net_xdp0", "ifindex": world.link()["ifindex"],
                         "mode": "driver",
                         "id": world.json(f"bpftool -j prog show {PROGRAM}")["id"]}
        # The port holds the program, and that its maps.
        world.run(f"rm -r {PINS}/filter {PINS}/maps")
        world.cross(to_port(2))

        rules.load(world)
        again = f"bpftool net attach xdp {PROGRAM} dev net_xdp0"
        assert "Device or resource busy" in world.refusal(
            again, -EBUSY, "XDP program already attached", "net_xdp0 already runs filter")
        world.cross(to_port(2))
        world.run(f"{again} overwrite")
        rules.set_rule(world, 2, TX)
        world.cross(to_port(2), sent0=to_port(2))
        world.run("bpftool net detach xdp dev net_xdp0")
        assert world.json("bpftool -j net show dev net_xdp0")[0]["xdp"] == []
        world.cross(to_port(2), passed0=to_port(2))
    both(scenario)


def test_makes_and_edits_a_map(both):
    def scenario(world):
        table = f"pinned {PINS}/table"
        world.run(f"bpftool map create {PINS}/table type hash key 4 value 4 entries 1 name table")
        update = f"bpftool map update {table} key {words(1)} value {words(7)}"
        assert "No such file" in world.compare(f"{update} exist", -ENOENT)
        world.run(f"{update} noexist")
        assert "File exists" in world.compare(f"{update} noexist", -EEXIST)
        assert "Argument list too long" in world.compare(update.replace("01", "02"), -E2BIG)
        assert (world.compare(f"bpftool map lookup {table} key {words(1)}")
                == "key: 01 00 00 00  value: 07 00 00 00\n")
        assert "01 00 00 00" in world.compare(f"bpftool map getnext {table}")
        world.run(f"bpftool map freeze {table}")
        assert described(world, f"map show {table}")["frozen"] == 1
        assert "Operation not permitted" in world.compare(update, -EPERM)
        assert "Found 1 element" in world.compare(f"bpftool map dump {table}")
    both(scenario)


def test_runs_a_program_on_a_frame(both):
    def scenario(world):
        frame = numbered(1, port=4)
        (world.folder / "frame").write_bytes(frame)
        (world.folder / "frame").chmod(0o644)
        rules.load(world)
        rules.set_rule(world, 4, TX)
        result = world.run(f"bpftool -j prog run {PROGRAM} data_in frame data_out result repeat 5")
        assert json.loads(result)["retval"] == TX
        assert (world.folder / "result").read_bytes() == frame
        assert world.note(rules.hits(world)) == {4: 5}
    both(scenario)
