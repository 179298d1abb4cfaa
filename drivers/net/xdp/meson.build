# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'inner_interrupts.c',
        'inner_xstats.c',
        'passthrough.c',
        'xdp_port.c',
)
