/* SPDX-License-Identifier: BSD-3-Clause */

/* As much of a vhost-user back end as User Mode Linux needs. A protocol error ends the process. */

#ifndef LINUX_VHOST_H
#define LINUX_VHOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VHOST_RINGS 2

struct vhost_ring {
	unsigned int size;
	uint16_t next;
	struct vring_desc *descriptors;
	struct vring_avail *available;
	struct vring_used *used;
};

/* What the guest queued: the bytes that it wrote, and room for the answer. */
struct vhost_request {
	uint16_t head;
	size_t size;
	uint8_t data[64];
	uint8_t *answer;
	size_t answer_size;
};

struct vhost_device {
	/* Set by the device. */
	uint64_t features;
	const void *config;
	size_t config_size;
	/* The guest waits until this returns. */
	void (*kicked)(struct vhost_device *device, unsigned int ring);

	int fd; /* listens, then is the connection, then is -1 */
	bool connected;
	int back_channel;
	uint8_t *memory;
	uint64_t memory_address;
	uint64_t memory_size;
	struct vhost_ring rings[VHOST_RINGS];
};

void vhost_listen(struct vhost_device *device, const char *path);
/* Call when `fd` is readable. */
void vhost_serve(struct vhost_device *device);

bool vhost_take(struct vhost_device *device, unsigned int index, struct vhost_request *request);
void vhost_finish(struct vhost_device *device, unsigned int index,
		  const struct vhost_request *request);
void vhost_notify(const struct vhost_device *device, unsigned int ring);

#endif
