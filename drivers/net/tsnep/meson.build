# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'tsnep_clock.c',
        'tsnep_ethdev.c',
        'tsnep_flow.c',
        'tsnep_rxtx.c',
)

model_sources += files(
        'tsnep_model.c',
        'tsnep_model_frames.c',
        'tsnep_model_ring.c',
        'tsnep_model_time.c',
)
