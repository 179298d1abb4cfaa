# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'attachment.c',
        'base/args.c',
        'base/list.c',
        'datapath/cpumap_queue.c',
        'datapath/redirect.c',
        'datapath/redirect_batch.c',
        'datapath/refill.c',
        'datapath/rx.c',
        'datapath/tx.c',
        'ethdev.c',
        'faults.c',
        'load.c',
        'owned_port.c',
        'pool.c',
        'probe.c',
        'queue.c',
        'secondary.c',
        'socket.c',
        'statistics.c',
        'tick.c',
)
