# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'adjust.c',
        'checksum.c',
        'dynptr.c',
        'event.c',
        'fib.c',
        'format.c',
        'forward.c',
        'frame.c',
        'hints.c',
        'host.c',
        'iterator.c',
        'neighbours.c',
        'routes.c',
        'string.c',
        'syncookie.c',
        'table.c',
        'trace.c',
)
