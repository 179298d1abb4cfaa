# SPDX-License-Identifier: BSD-3-Clause
"""The devarg xdp_prefetch on running ports, and what the tool says of prefetching."""

import json
import re

import pytest

from harness import TOOL, bpf_object

SHAPES = bpf_object("prefetch")
FRAMES = 40


def frame(key):
    """A struct header of prefetch.h."""
    return b"\xff" * 6 + bytes(9) + b"\x5a" + key.to_bytes(4, "little") + bytes(44)


def test_check_says_which_look_ups_are_prefetched(lab):
    words = (TOOL, "check", SHAPES, "--prog=small_first")
    [program] = json.loads(lab.run(*words, "--json").stdout)["programs"]
    small, large = program["lookups"]
    reason = "the map is small enough to stay in the cache"
    assert re.fullmatch(r"prefetch\.bpf\.c:\d+", large.pop("place"))
    assert large == {"helper": "bpf_map_lookup_elem", "map": "table", "prefetched": True}
    assert (small["map"], small["prefetched"], small["reason"]) == ("small", False, reason)
    assert re.search(rf"look-ups +{small['place']}, bpf_map_lookup_elem in small: not prefetched\n"
                     rf" +{reason}\n.*, bpf_map_lookup_elem in table: prefetched\n",
                     lab.run(*words).stdout)


@pytest.mark.parametrize("port", ["net_xdp0,port=", "net_netsec0,wire="])
@pytest.mark.parametrize("mode, keys, queues, words", [("on", FRAMES, [0], "queue 0"),
                                                       ("off", 0, [], "no queue")])
def test_status_says_what_a_port_prefetches(lab, port, mode, keys, queues, words):
    wire = lab.wire([frame(key) for key in range(FRAMES)])
    testpmd = lab.testpmd(
        f"{port}{wire.name},xdp={SHAPES},xdp_prog=only_updates,xdp_prefetch={mode}", wire.vdev)
    testpmd.command("start")
    testpmd.wait_xstats(xdp_pass=FRAMES)
    [status] = json.loads(lab.run(TOOL, "status", "--json").stdout)["ports"]
    assert status["prefetch"] == {"mode": mode, "keys": keys, "queues": queues}
    assert (f"prefetch  in table, mode {mode}, keys {keys}, now on {words}\n"
            in lab.run(TOOL, "status").stdout)
