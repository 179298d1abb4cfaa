# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'array.c',
        'control.c',
        'events.c',
        'hash.c',
        'hash_access.c',
        'helpers.c',
        'lock.c',
        'lpm.c',
        'lpm_access.c',
        'map.c',
        'queue.c',
        'slot_rules.c',
        'slots.c',
        'storage.c',
        'type.c',
)
