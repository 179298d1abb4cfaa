# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'cpsw_counters.c',
        'cpsw_dma.c',
        'cpsw_ethdev.c',
        'cpsw_mdio.c',
        'cpsw_rxtx.c',
        'cpsw_switch.c',
)
