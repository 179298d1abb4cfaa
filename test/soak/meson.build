# SPDX-License-Identifier: BSD-3-Clause

soak = executable('soak', 'events.c', 'ledger.c', 'main.c', 'round.c', 'traffic.c',
        dependencies: port_fixture)

test('soak', soak, args: '200000', env: test_env, suite: 'port', depends: port_programs,
        timeout: 900)
