# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'emit.c',
        'fragment.c',
        'layout.c',
        'legalise.c',
        'legalise_access.c',
        'legalise_arithmetic.c',
        'legalise_call.c',
        'load.c',
        'paths.c',
        'primer.c',
        'shape.c',
        'tidy.c',
        'x86_sizes.c',
)
