# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'passthrough.c',
        'xdp_port.c',
)
