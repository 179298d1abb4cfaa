# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'cpsw_counters.c',
        'cpsw_dma.c',
        'cpsw_ethdev.c',
        'cpsw_mdio.c',
        'cpsw_rxtx.c',
        'cpsw_switch.c',
)

model_sources += files(
        'cpsw_model.c',
        'cpsw_model_ale.c',
        'cpsw_model_channels.c',
        'cpsw_model_frames.c',
        'cpsw_model_mdio.c',
)
