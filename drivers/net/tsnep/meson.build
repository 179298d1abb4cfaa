# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'tsnep_clock.c',
        'tsnep_ethdev.c',
        'tsnep_flow.c',
        'tsnep_rxtx.c',
)
