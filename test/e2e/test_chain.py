# SPDX-License-Identifier: BSD-3-Clause
"""Chains and guests through the tool, under testpmd."""

import json
import re

from frames import udp
from harness import ROOT, TOOL, bpf_object, libxdp_object
from test_state import kill, start
from test_tool_changes import write
from test_tool_live import PORT, ask, refusal, tool

CHAIN, ROOT_PROGRAM = bpf_object("port/chain1"), bpf_object("port/root1")
GUEST, GUEST_2 = bpf_object("port/guest1"), bpf_object("port/guest2")
FILTER = libxdp_object("xdpfilt_alw_udp")
TRAIL = slice(52, 60)


def frame(trail=b"", port=9):
    """The programs sign the end of the payload, and so spoil nothing but its checksum."""
    return udp(bytes(18), port=port)[:TRAIL.start] + trail.ljust(8, b"\0")


def value(lab, *words):
    return json.loads(tool(lab, "map", "lookup", PORT, *words))["value"]


def complete(lab, *words):
    script = (f'. {ROOT}/app/xdpmd.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_xdpmd "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    return set(lab.run("bash", "-c", script, "bash", TOOL, *words).stdout.split())


def test_a_chain_with_xdp_filter_is_built_shown_and_restored(lab):
    devargs = f"xdp={lab.nearby(FILTER)},xdp_state=state"
    testpmd, _ = start(lab, devargs)
    assert "chain" not in ask(lab, "status", PORT)["ports"][0]
    tool(lab, "map", "update", PORT, "filter_ports", "htons(53)", "10")
    tool(lab, "load", PORT, CHAIN, "--prog", "apple", "--add")
    tool(lab, "load", PORT, CHAIN, "--prog", "watcher", "--add")
    text = tool(lab, "load", PORT, CHAIN, "--prog", "berry", "--add", "--priority", "0")
    assert "now runs a chain of 4" in text
    assert re.findall(r"^ +(\d+) (\w+) \(id", text, re.M) == [
        ("0", "berry"), ("10", "xdpfilt_alw_udp"), ("20", "watcher"), ("50", "apple")]
    port = ask(lab, "unload", PORT, "--prog", "watcher")["ports"][0]
    assert [(item["name"], item["priority"], item["goes_on"]) for item in port["chain"]] == [
        ("berry", 0, ["XDP_PASS"]), ("xdpfilt_alw_udp", 10, ["XDP_PASS"]),
        ("apple", 50, ["XDP_PASS"])]
    assert port["program"]["name"] == "berry"
    assert "berry+2" in tool(lab, "top", "--count", "1", "--interval", "10")
    assert ask(lab, "top", "--count", "1", "--interval", "10")["ports"][0]["chain"] == [
        "berry", "xdpfilt_alw_udp", "apple"]
    assert "--replace" in refusal(lab, "load", PORT, CHAIN, "--prog", "apple", "--add")
    assert complete(lab, "unload", PORT, "--prog", "") == {"berry", "xdpfilt_alw_udp", "apple"}
    kill(testpmd)

    testpmd, wire = start(lab, devargs, [frame(port=53), frame()])
    testpmd.command("start")
    assert wire.wait_sent(1) == [frame(b"ba")]
    assert (value(lab, "berry/seen", "0"), value(lab, "apple/seen", "0")) == (2, 1)
    tool(lab, "load", PORT, CHAIN, "--prog", "berry", "--replace", "--keep-maps")
    assert value(lab, "seen", "0", "--prog", "berry") == 2
    assert "whole chain has given way" in ask(lab, "load", PORT, FILTER)["warnings"][0]
    testpmd.quit()


def test_maps_of_one_name_are_told_apart(lab):
    testpmd, _ = start(lab, f"xdp={lab.nearby(CHAIN)},xdp_prog=looker", [frame()])
    tool(lab, "load", PORT, CHAIN, "--prog", "seeker", "--add")
    maps = {(entry["program"], entry["name"]): entry["id"]
            for entry in ask(lab, "map", "list", PORT)["maps"]}
    assert maps["looker", "common"] == maps["seeker", "common"]
    assert maps["looker", "rules"] != maps["seeker", "rules"]
    assert re.search(rf"^{PORT} +seeker +rules +hash", tool(lab, "map", "list"), re.M)
    assert complete(lab, "map", "dump", PORT, "seeker/r") == {"seeker/rules", "seeker/reports"}
    assert "one of: looker/rules, seeker/rules" in refusal(lab, "map", "dump", PORT, "rules")
    assert "in any of: looker, seeker" in refusal(lab, "map", "dump", PORT, "none")
    assert "no program" in refusal(lab, "map", "dump", PORT, "apple/rules")

    entries = [{"key": 1, "value": 2}]
    tool(lab, "map", "load", PORT, write(lab, "both.json", {
        "common": entries, "seeker/rules": entries, "@globals": {"seeker/setting": 7}}))
    dump = tool(lab, "map", "dump", PORT)
    assert [json.loads(dump)[name] for name in ("common", "looker/rules", "seeker/rules")] == [
        entries, [], entries]
    assert (value(lab, "looker/.bss", "0"), value(lab, "seeker/.bss", "0")) == (
        {"setting": 0}, {"setting": 7})
    assert ask(lab, "map", "dump", PORT, "--prog", "seeker")["rules"] == entries

    # A file for several programs is stored whole or not at all.
    too_many = [{"key": key, "value": 1} for key in range(5)]
    refusal(lab, "map", "load", PORT, write(lab, "bad.json", {
        "seeker/rules": [{"key": 1, "value": 3}], "looker/rules": too_many}))
    assert tool(lab, "map", "dump", PORT) == dump
    tool(lab, "map", "update", PORT, "looker/rules", "4", "4")
    tool(lab, "map", "delete", PORT, "rules", "1", "--prog", "seeker")
    tool(lab, "map", "load", PORT, write(lab, "dump.json", json.loads(dump)), "--replace")
    assert tool(lab, "map", "dump", PORT) == dump

    number = int.from_bytes(frame()[14:18], "little")
    tool(lab, "map", "update", PORT, "seeker/large", number, "1")
    testpmd.command("start")
    event = ask(lab, "events", PORT, "seeker/reports", "--count", "1")
    assert event["data"] == frame()[14:18].hex()
    testpmd.quit()


def test_a_root_program_gets_guests(lab):
    devargs = f"xdp={lab.nearby(ROOT_PROGRAM)},xdp_state=state"
    testpmd, _ = start(lab, devargs)
    rules = write(lab, "rules.json", {"rules": [{"key": 1, "value": 5}]})
    into = ["--prog", "guest", "--into", "root_array", "--key"]
    text = tool(lab, "load", PORT, GUEST, *into, "1", "--maps", rules)
    assert re.search(r"guest +guest \(id .*in root_array at key 1", text)
    tool(lab, "map", "update", PORT, "root_array", "0", "guest")
    tool(lab, "map", "delete", PORT, "root_array", "1")
    dump = ask(lab, "map", "dump", PORT)
    assert dump["root_array"] == [{"key": 0, "value": "guest"}]
    assert {"seen", "guest/seen", "rules"} <= dump.keys()
    assert value(lab, "guest1.bss", "0") == {"guest_setting": 0}
    tool(lab, "map", "load", PORT, write(lab, "dump.json", dump), "--replace")
    assert "in map root_array at key 0" in refusal(lab, "unload", PORT, "--prog", "guest")
    answer = ask(lab, "load", PORT, GUEST_2, *into, "0", "--keep-maps")
    assert {"name": "rules", "outcome": "resized", "max_entries": 8, "lost": 0} in answer[
        "map_changes"]
    assert [(guest["object"], guest["map"], guest["key"])
            for guest in answer["ports"][0]["guests"]] == [(str(GUEST_2), "root_array", 0)]
    kill(testpmd)

    testpmd, wire = start(lab, devargs, [frame()])
    testpmd.command("start")
    assert wire.wait_sent(1) == [frame(b"rG")]
    assert value(lab, "rules", "1") == 5
    tool(lab, "map", "delete", PORT, "root_array", "0")
    assert "guests" not in ask(lab, "status", PORT)["ports"][0]
    testpmd.quit()


def test_options_of_load_that_do_not_go_together(lab):
    for options in (["--priority", "1"], ["--add", "--replace"], ["--into", "map"],
                    ["--add", "--into", "map", "--key", "0"], ["--priority", "-1", "--add"]):
        result = lab.run(TOOL, "load", PORT, CHAIN, *options)
        assert result.returncode == 2 and options[0] in result.stderr
