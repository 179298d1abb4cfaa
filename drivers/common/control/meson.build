# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'capture.c',
        'connection.c',
        'feed.c',
        'loads.c',
        'protocol.c',
        'record_type.c',
        'request.c',
        'routing.c',
        'server.c',
        'session.c',
        'session_maps.c',
        'session_ports.c',
        'session_programs.c',
        'session_protocol.c',
        'status.c',
        'streams.c',
        'telemetry.c',
)
