# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'address.c',
        'batch_read.c',
        'batch_store.c',
        'describe.c',
        'dump.c',
        'json.c',
        'layout.c',
        'maps_file.c',
        'parse.c',
        'port_names.c',
        'progress.c',
        'routing.c',
        'show.c',
        'words.c',
)
