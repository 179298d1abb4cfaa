# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'counters.c',
        'dma.c',
        'ethdev.c',
        'filters.c',
        'io.c',
        'lifecycle.c',
        'link.c',
        'phy.c',
        'probe.c',
        'rx.c',
        'rx_setup.c',
        'settings.c',
        'tx.c',
        'tx_setup.c',
)
