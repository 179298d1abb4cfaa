/* SPDX-License-Identifier: BSD-3-Clause */

/* The control side of captures, and of the timing of programs. */

#ifndef PORT_WATCHERS_H
#define PORT_WATCHERS_H

#include "port/attachment.h"
#include "port/datapath/recorder.h"

/* A capture belongs to one thread, which calls these without port_lock(). */
struct port_capture *port_capture_start(uint16_t port_id, const struct capture_choice *choice);

/*
 * Call it often: it gives new programs their witnesses, and warns of any that gets none. Fails once
 * the port is closed.
 */
int port_capture_keep_up(struct port_capture *capture);

/* Takes the oldest record, if there is one. */
bool port_capture_read(struct port_capture *capture, struct capture_buffer *buffer);

static inline uint64_t
port_capture_lost(const struct port_capture *capture)
{
	return __atomic_load_n(&capture->lost, __ATOMIC_RELAXED);
}

/* No record is added or lost after this, and the rest can still be read. */
void port_capture_stop(struct port_capture *capture);
void port_capture_free(struct port_capture *capture);

/* Without the lock, before a swap: so that a capture has lines from the first frame on. */
void port_prepare_captures(uint16_t port_id, const struct port_attachment *attachment);

/* The rest is called under port_lock(). */

/* Has the port time its programs for at least so long. The tick's call ends that when it is due. */
void port_time_programs(struct port *port, uint64_t milliseconds);
void port_expire_timing(struct port *port);

struct port_time {
	uint64_t frames;
	uint64_t nanoseconds;
};

/* The sums of the samples of the attachment's program at `index`. */
struct port_time port_program_time(const struct port *port, unsigned int index);

#endif
