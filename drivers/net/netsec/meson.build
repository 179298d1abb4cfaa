# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'netsec_engines.c',
        'netsec_ethdev.c',
        'netsec_gmac.c',
        'netsec_rxtx.c',
)
