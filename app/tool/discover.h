/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the running application, where EAL would put its runtime files. */

#ifndef TOOL_DISCOVER_H
#define TOOL_DISCOVER_H

/* Returns a connection to the one with that file prefix or, for NULL, to the only one. */
int connect_application(const char *prefix);

/* Where its socket is. The directory is open, and the caller's. */
struct application_place {
	int directory;
	unsigned int instance;
};

/* The same, and fills `place`. */
int find_application(const char *prefix, struct application_place *place);

#endif
