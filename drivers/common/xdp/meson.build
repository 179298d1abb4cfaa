
sources += files(
        'cpu.c',
        'error.c',
)
subdir('compile')
subdir('helpers')
subdir('maps')
subdir('object')
