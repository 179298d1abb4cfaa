/* SPDX-License-Identifier: BSD-3-Clause */

/* What the keeper needs of this folder. */

#ifndef EXEC_BPF_H
#define EXEC_BPF_H

#include "exec/base/call.h"

/* No kernel has this command, and a keeper answers it with 0. */
#define BPF_IS_KEPT 0x78647030

#define PIN_FOLDER "/sys/fs/bpf"

/* bpf() itself; event rings; what would show that a pin is a file; the limit of locked memory. */
extern const struct trap bpf_traps[], ring_traps[], file_traps[], limit_traps[];

/*
 * Once the keeper has its session and its tmpfs on `pin_folder`. `callback` is called before a
 * program may next run for a client. Sets a message on failure.
 */
int bpf_start(const char *pin_folder, void (*callback)(void));

/* These poll as readable when bpf_settle() has work. */
#define BPF_WAKE_FDS 2
void bpf_wake_fds(int fds[BPF_WAKE_FDS]);

/* Lets go of what has been closed or unpinned. Returns whether to call it again soon. */
bool bpf_settle(void);

/* The same, and brings the application's pins into the folder. */
void bpf_refresh(void);

/* For the commands. */
void bpf_before_run(void);

#endif
