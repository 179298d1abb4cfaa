/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/saved.h"

#include <signal.h>
#include <stdlib.h>

#include "support/scratch.h"

const char *
file_of(const struct node *node)
{
	return fx_format("%s/%s/state", scratch_folder(), node->name);
}

const char *
devargs_of(const struct node *node)
{
	return fx_format("xdp_state=%s/%s", scratch_folder(), node->name);
}

struct node *
plug(struct node *node)
{
	node->options.devargs = devargs_of(node);
	return node_start(node_plug(node));
}

struct node *
plug_new(void)
{
	struct node *node = node_reserve(NODE_OPTIONS(0));

	scratch_remove(fx_format("%s/%s", scratch_folder(), node->name));
	return plug(node);
}

void
kill_port(struct node *node)
{
	struct scratch_file file = scratch_read(file_of(node));

	node_close(node);
	scratch_write(file_of(node), file.bytes, file.size);
	free(file.bytes);
}

struct node *
restart(struct node *node)
{
	kill_port(node);
	return plug(node);
}

void
limit_files(rlim_t size)
{
	struct rlimit limit;

	signal(SIGXFSZ, SIG_IGN);
	assert_ok(getrlimit(RLIMIT_FSIZE, &limit));
	limit.rlim_cur = RTE_MIN(size, limit.rlim_max);
	assert_ok(setrlimit(RLIMIT_FSIZE, &limit));
}
