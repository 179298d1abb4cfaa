# SPDX-License-Identifier: BSD-3-Clause

model_sources += files('device.c', 'gmac.c', 'rings.c')
