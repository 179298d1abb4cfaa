# SPDX-License-Identifier: BSD-3-Clause
"""usage: layers.py ROOT [BUILD]

Fails on an include that points up the table of layers in doc/architecture.md. With a build folder
it checks the symbols of the plugin's objects too, which a declaration in a low header would hide.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1]).resolve()
table = (root / "doc/architecture.md").read_text().split("## The layers")[1].split("\n## ")[0]
rows = [re.findall(r"`(.+?)`", cell) for cell in re.findall(r"(?m)^\| (`.+?) \|", table)]
depth = {folder: row for row, patterns in enumerate(rows) for pattern in patterns
         for base in (root, root / "drivers/common") for folder in base.glob(pattern)}
sources = sorted(path for top in ("app", "drivers") for path in (root / top).rglob("*.[ch]"))


def includes():
    for path in sources:
        bases = path.parent, *(root / top for top in ("drivers", "drivers/common", "app", "test"))
        for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', path.read_text()):
            found = [(base / name).resolve() for base in bases if (base / name).is_file()]
            yield from ((path, target, f"includes {name}") for target in found[:1])


def symbols(build):
    owners, wanted = {}, []
    for unit in json.loads((build / "compile_commands.json").read_text()):
        if "xdpmd_internal" in unit["output"]:
            path = (build / unit["file"]).resolve()
            listing = subprocess.check_output(["nm", "-g", build / unit["output"]], text=True)
            owners.update((name, path) for name in re.findall(r"(?m)^\w+ \w (.+)", listing))
            wanted += [(path, name) for name in re.findall(r"(?m)^ +U (.+)", listing)]
    return [(path, owners[name], f"uses {name}") for path, name in wanted if name in owners]


def may_use(folder, other):
    drivers = {re.search(r"(drivers/net/\w+)?(/model)?$", str(each))[1] for each in (folder, other)}
    return folder == other or (depth.get(other, -1) > depth[folder] and len(drivers - {None}) < 2)


uses = [*includes(), *(symbols(Path(sys.argv[2])) if sys.argv[2:] else [])]
faults = [(path, "is in no layer") for path in sources if path.parent not in depth]
faults += [(path, f"{how}, which is not below it") for path, target, how in uses
           if path.parent in depth and not may_use(path.parent, target.parent)]
sys.exit("\n".join(f"{path.relative_to(root)} {fault}" for path, fault in faults) or None)
