/* SPDX-License-Identifier: BSD-3-Clause */

#include "discover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/protocol.h"
#include "tool.h"
#include "xdp/base/names.h"

struct search {
	const char *wanted;
	char base[PATH_MAX];
	struct xdp_names found;
	unsigned int matches;
	int connection;
	struct application_place place;
	int obstacle; /* an errno value that may have hidden an application */
};

static void
find_base(char *base, size_t size)
{
	const char *directory = getenv("RUNTIME_DIRECTORY");

	if (directory == NULL)
		directory = getuid() == 0 ? "/var/run" : getenv("XDG_RUNTIME_DIR");
	snprintf(base, size, "%s/dpdk", directory != NULL ? directory : "/tmp");
}

/* Anybody can make a directory in /tmp, and the tool hands files to whoever answers. */
static bool
is_trusted(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (geteuid() == 0 || peer.uid == 0 || peer.uid == geteuid());
}

/* Returns whether it is the first that is wanted. */
static bool
try_socket(struct search *search, const struct sockaddr_un *address, const char *name)
{
	int connection = control_connect(address);

	if (connection >= 0 && !is_trusted(connection)) {
		close(connection);
		connection = -EACCES;
	}
	if (connection < 0) {
		if (connection != -ENOENT && connection != -ECONNREFUSED)
			search->obstacle = -connection;
		return false;
	}
	xdp_names_add(&search->found, name);
	if ((search->wanted == NULL || strcmp(search->wanted, name) == 0) &&
	    search->matches++ == 0) {
		search->connection = connection;
		return true;
	}
	close(connection);
	return false;
}

static void
try_prefix(struct search *search, const char *prefix)
{
	char path[PATH_MAX + NAME_MAX + 1], name[NAME_MAX + 16];
	struct sockaddr_un address;

	snprintf(path, sizeof(path), "%s/%s", search->base, prefix);

	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return;
	for (unsigned int instance = 0; instance < CONTROL_INSTANCES_MAX; instance++) {
		snprintf(name, sizeof(name), instance > 0 ? "%s:%u" : "%s", prefix, instance);
		control_address(&address, directory, path, instance);
		if (try_socket(search, &address, name))
			search->place = (struct application_place){directory, instance};
	}
	if (directory != search->place.directory)
		close(directory);
}

/* With `only`, the other applications are left alone. */
static void
try_prefixes(struct search *search, const char *only)
{
	DIR *base = opendir(search->base);

	if (base == NULL) {
		search->obstacle = errno != ENOENT ? errno : 0;
		return;
	}
	for (const struct dirent *entry; (entry = readdir(base)) != NULL;)
		if (entry->d_name[0] != '.' &&
		    (only == NULL || strncmp(only, entry->d_name, strlen(entry->d_name)) == 0))
			try_prefix(search, entry->d_name);
	closedir(base);
}

static int
fail_not_found(struct search *search)
{
	if (search->wanted != NULL) {
		search->found = (struct xdp_names){NULL};
		try_prefixes(search, NULL);
	}
	if (search->found.count > 0)
		return xdp_fail(ENOENT, "no application has the file prefix \"%s\"; running: %s",
				search->wanted, search->found.list);
	if (search->obstacle == EAGAIN)
		return xdp_fail(EAGAIN, "the application in %s does not answer", search->base);
	if (search->obstacle != 0)
		return xdp_fail(search->obstacle,
				"%s: %s (only the application's user and root may control it)",
				search->base, strerror(search->obstacle));
	return xdp_fail(
		ENOENT, "no application with an xdpmd port is running in %s (%s)", search->base,
		getuid() == 0
			? "for a user's, set RUNTIME_DIRECTORY to their XDG_RUNTIME_DIR, or to /tmp"
			: "for root's, use sudo");
}

int
find_application(const char *prefix, struct application_place *place)
{
	struct search search = {.wanted = prefix, .connection = -1, .place.directory = -1};

	find_base(search.base, sizeof(search.base));
	try_prefixes(&search, prefix);
	*place = search.place;
	if (search.matches == 1)
		return search.connection;

	int result = search.matches == 0
			     ? fail_not_found(&search)
			     : xdp_fail(EINVAL,
					"several applications are running: choose one with "
					"--file-prefix from %s",
					search.found.list);

	if (search.connection >= 0) {
		close(search.connection);
		close(search.place.directory);
	}
	return result;
}

int
connect_application(const char *prefix)
{
	struct application_place place;
	int connection = find_application(prefix, &place);

	if (connection >= 0)
		close(place.directory);
	return connection;
}
