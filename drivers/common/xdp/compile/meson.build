# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'compile.c',
        'inline.c',
        'insn.c',
        'liveness.c',
        'order.c',
        'syntax.c',
)
