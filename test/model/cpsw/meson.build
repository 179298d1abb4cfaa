# SPDX-License-Identifier: BSD-3-Clause

model_tests += {mac: files('driver.c', 'queues.c', 'registers.c', 'switching.c')}
