# SPDX-License-Identifier: BSD-3-Clause

model_sources += files('clock.c', 'device.c', 'frames.c', 'ring.c')
