/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Calls of bpf(), through a keeper to an application in the same process. An input starts with the
 * first bytes of the client's memory. Then come calls: a command, a size, and that many bytes of
 * attributes. The command CLOSE closes the descriptor that its size names.
 */

#include <dirent.h>
#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"
#include "control/connection.h"
#include "exec/base/application.h"
#include "exec/base/listener.h"
#include "exec/bpf/bpf.h"
#include "fuzz.h"

#define GIVEN_MEMORY 1024
#define ATTR_ADDRESS (CLIENT_MEMORY_SIZE - 256)
#define CLOSE 0xff
#define REPEAT_MAX 4

static char pin_folder[] = "/tmp/xdpmd-fuzz-XXXXXX";

static void *
serve(void *connection)
{
	static const bool stopping = false;

	control_serve((int)(intptr_t)connection, &stopping);
	return NULL;
}

static int
connect_within(void)
{
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
	REQUIRE(start_thread(serve, (void *)(intptr_t)ends[1]) == 0);
	return ends[0];
}

static void
do_nothing(void)
{
}

static void
remove_pin_folder(void)
{
	rmdir(pin_folder);
}

static void
start_keeper(void)
{
	fuzz_port();
	REQUIRE(mkdtemp(pin_folder) != NULL && atexit(remove_pin_folder) == 0);
	client_set_root(pin_folder);
	REQUIRE(application_open(connect_within) == 0 && bpf_start(pin_folder, do_nothing) == 0);
}

static void
remove_pins(void)
{
	DIR *folder = opendir(pin_folder);

	REQUIRE(folder != NULL);
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
		unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
}

static void
make_call(uint8_t command, const uint8_t *given, uint8_t size)
{
	struct call call = {.args = {command, ATTR_ADDRESS, size}, .may_wait = true};
	union bpf_attr *attr = (union bpf_attr *)(client_memory + ATTR_ADDRESS);

	memcpy(attr, given, size);
	if (command == BPF_PROG_TEST_RUN)
		attr->test.repeat %= REPEAT_MAX;

	long result = bpf_traps[0].answer(&call);

	REQUIRE(result > -4096 && result < 4096);
}

void
fuzz_bpf(const uint8_t *data, size_t size)
{
	static bool started;

	if (!started)
		start_keeper();
	started = true;
	bpf_refresh();
	remove_pins();
	bpf_settle();

	const unsigned int loaded = fuzz_count_loaded();

	memset(client_memory, 0, sizeof(client_memory));
	memcpy(client_memory, data, RTE_MIN(size, (size_t)GIVEN_MEMORY));
	for (size_t at = GIVEN_MEMORY; at + 2 <= size;) {
		uint8_t command = data[at], length = data[at + 1];

		at += 2;
		if (command == CLOSE) {
			client_close(length);
		} else if (length <= size - at) {
			make_call(command, data + at, length);
			at += length;
		}
	}
	client_close_all();
	remove_pins();
	bpf_settle();
	/* Only a link can have attached a program, so nothing at all may be left. */
	REQUIRE(fuzz_count_loaded() == loaded);
}
