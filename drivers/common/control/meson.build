# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'connection.c',
        'loads.c',
        'protocol.c',
        'request.c',
        'server.c',
        'status.c',
        'streams.c',
        'telemetry.c',
)
