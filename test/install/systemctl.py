# SPDX-License-Identifier: BSD-3-Clause
"""usage: systemctl.py restart|stop UNIT

Does what systemd would with an installed unit of Type=notify. A test cannot use the machine's own.
"""

import configparser
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

verb, name = sys.argv[1:]
unit = configparser.ConfigParser(interpolation=None)
unit.read_string(Path(f"/usr/lib/systemd/system/{name}.service").read_text())
service, pid_file = unit["Service"], Path(f"{name}.pid")
assert verb in ("restart", "stop") and service["Type"] == "notify"
assert "RuntimeDirectory" not in service and "User" not in service

if pid_file.exists():
    running = os.pidfd_open(int(pid_file.read_text()))
    signal.pidfd_send_signal(running, signal.SIGTERM)
    select.select([running], [], [])
    pid_file.unlink()

if verb == "restart":
    settings = shlex.split(Path(service["EnvironmentFile"]).read_text(), comments=True)
    env = dict(setting.split("=", 1) for setting in settings)
    command = [each for word in service["ExecStart"].split()
               for each in (env[word[1:]].split() if word[0] == "$" else [word])]
    Path("/var/lib", service["StateDirectory"]).mkdir(exist_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(f"\0{name}")
        process = subprocess.Popen(command, cwd="/", env=dict(env, NOTIFY_SOCKET=f"@{name}"))
        pid_file.write_text(str(process.pid))
        ready = select.select([notify, os.pidfd_open(process.pid)], [], [])[0]
        assert ready == [notify] and notify.recv(100) == b"READY=1"
