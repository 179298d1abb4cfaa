# SPDX-License-Identifier: BSD-3-Clause

model_tests += {mac: files('driver.c', 'registers.c', 'rings.c', 'time.c')}
