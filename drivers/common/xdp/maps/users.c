/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/users.h"

static void (*watcher)(void);

struct xdp_code *
xdp_code_use(struct xdp_code *code)
{
	if (code == NULL)
		return NULL;
	__atomic_add_fetch(&code->users, 1, __ATOMIC_RELAXED);
	return xdp_code_get(code);
}

void
xdp_code_unuse_quietly(struct xdp_code *code)
{
	if (code != NULL)
		__atomic_sub_fetch(&code->users, 1, __ATOMIC_RELAXED);
	xdp_code_put(code);
}

void
xdp_code_unuse(struct xdp_code *code)
{
	if (code == NULL)
		return;
	xdp_code_unuse_quietly(code);
	xdp_users_changed();
}

void
xdp_users_changed(void)
{
	if (watcher != NULL)
		watcher();
}

void
xdp_users_watch(void (*callback)(void))
{
	watcher = callback;
}
