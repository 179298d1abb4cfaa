# SPDX-License-Identifier: BSD-3-Clause

model_sources += files('ale.c', 'channels.c', 'device.c', 'frames.c', 'mdio.c')
