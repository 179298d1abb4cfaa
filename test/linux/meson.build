# SPDX-License-Identifier: BSD-3-Clause

# For the suite "linux", which asks for them by name.
executable('server', files('server/board.c', 'server/interrupts.c', 'server/main.c',
                'server/vhost.c'),
        objects: xdpmd_archive.extract_objects(model_sources),
        include_directories: driver_includes,
        dependencies: threads,
        build_by_default: false)

executable('stress', 'guest/stress.c', build_by_default: false)
