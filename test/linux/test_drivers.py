# SPDX-License-Identifier: BSD-3-Clause
"""Linux's own drivers on the models."""

import re
from dataclasses import replace

import pytest

from machine import BOARDS, boot

VARIANTS = {
    **BOARDS,
    "cpsw-keep_fcs": replace(BOARDS["cpsw"], profile="keep_fcs"),
    "dwmac-imx8mp": replace(BOARDS["dwmac"], profile="imx8mp", dma_high=2),
    "dwmac-rk3588": replace(BOARDS["dwmac"], profile="rk3588", dma_high=0),
    "dwmac-stm32mp1": replace(BOARDS["dwmac"], profile="stm32mp1", dma_high=0),
}


@pytest.mark.parametrize("board", VARIANTS.values(), ids=VARIANTS)
def test_pings_and_tcp(tmp_path, board):
    console = boot(tmp_path, board, "traffic")
    assert console.count("1000 packets transmitted, 1000 received, 0% packet loss") == board.ports
    assert console.count("10 packets transmitted, 10 received, 0% packet loss") == board.ports
    sent, = re.findall(r"^sent (\w{64})", console, re.M)
    assert re.findall(r"^received (\w{64})", console, re.M) == [sent] * board.ports


def test_stmmacs_own_self_test(tmp_path):
    console = boot(tmp_path, BOARDS["dwmac"], "selftest")
    assert "The test result is PASS" in console
    assert len(re.findall(r"^ ?\d+\. .*\t 0$", console, re.M)) >= 14
    assert re.search(r"^ ?\d+\. Flow Control *\t 0$", console, re.M)


def test_the_transport_neither_mixes_reads_nor_loses_writes(tmp_path):
    console = boot(tmp_path, BOARDS["tsnep"], "transport")
    assert int(re.search(r"^ *\d+: +(\d+) +virtio-gpio +0 ", console, re.M)[1]) >= 500
    assert "wrong reads: 0 of 7000" in console
    assert "lost writes: 0 of 1000" in console
