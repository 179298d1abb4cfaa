#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The suite "threads", on every MAC.
exec "$(dirname "$0")/threads.sh" --suite threads
