# SPDX-License-Identifier: BSD-3-Clause

model_sources += files(
        'ether.c',
        'fault.c',
        'memory.c',
        'model.c',
        'phy.c',
        'wire.c',
)

# What joins a model to a driver and to DPDK ports.
sources += files(
        'bus.c',
        'cable.c',
        'fault_list.c',
)
