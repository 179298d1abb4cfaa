# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'capture.c',
        'connection.c',
        'loads.c',
        'protocol.c',
        'record_type.c',
        'request.c',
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
