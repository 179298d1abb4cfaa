# SPDX-License-Identifier: BSD-3-Clause

model_sources += files('audit.c', 'device.c', 'filter.c', 'mac.c', 'mdio.c', 'pause.c', 'ring.c',
        'rx.c', 'tx.c')
