# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'checks.c',
        'code.c',
        'resume.c',
)
