# SPDX-License-Identifier: BSD-3-Clause

model_sources += files(
        'tsnep_model.c',
        'tsnep_model_frames.c',
        'tsnep_model_ring.c',
        'tsnep_model_time.c',
)
