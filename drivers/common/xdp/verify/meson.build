# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'arithmetic.c',
        'branch.c',
        'call.c',
        'judge.c',
        'memory.c',
        'number.c',
        'stack.c',
        'state.c',
        'value.c',
        'walk.c',
)
