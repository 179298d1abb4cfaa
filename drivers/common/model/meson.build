# SPDX-License-Identifier: BSD-3-Clause

model_sources += files(
        'ether.c',
        'fault.c',
        'memory.c',
        'model.c',
        'phy.c',
        'wire.c',
)
