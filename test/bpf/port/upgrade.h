/* SPDX-License-Identifier: BSD-3-Clause */

/* What upgrade.bpf.c does with a frame that it does not block: the action of the frame's script. */

#ifndef TEST_UPGRADE_H
#define TEST_UPGRADE_H

#define UPGRADE_RULES 512 /* the size of `blocked` and `flows`; twice that in version 2 */

enum upgrade_action {
	UPGRADE_PASS,
	UPGRADE_REMEMBER, /* adds its number to `flows` */
	UPGRADE_FORGET,
	UPGRADE_REDIRECT,  /* by `ports` */
	UPGRADE_TAIL_CALL, /* by `stages` */
};

#endif
