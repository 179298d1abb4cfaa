# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'args.c',
        'claim.c',
        'counters.c',
        'ethdev.c',
        'frame.c',
        'inbox.c',
        'list.c',
        'log.c',
        'outbox.c',
        'pool.c',
        'probe.c',
        'program.c',
        'queue.c',
        'redirect.c',
        'refill.c',
        'rx.c',
        'secondary.c',
        'socket.c',
        'tx.c',
        'verdict.c',
)
subdir('control')
