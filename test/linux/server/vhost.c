/* SPDX-License-Identifier: BSD-3-Clause */

#include "vhost.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>

enum request {
	GET_FEATURES = 1,
	SET_MEM_TABLE = 5,
	SET_VRING_NUM = 8,
	SET_VRING_ADDR = 9,
	SET_VRING_BASE = 10,
	GET_PROTOCOL_FEATURES = 15,
	SET_BACKEND_REQ_FD = 21,
	GET_CONFIG = 24,
	VRING_KICK = 35,
};

#define BACKEND_VRING_CALL 4

#define FLAG_VERSION 1
#define FLAG_REPLY 4
#define FLAG_NEED_REPLY 8

#define FEATURES (UINT64_C(1) << 30 | UINT64_C(1) << VIRTIO_F_VERSION_1)
/* Acknowledgements, a back channel, configuration and kicks in band, which the guest waits for. */
#define PROTOCOL_FEATURES (1 << 3 | 1 << 5 | 1 << 9 | 1 << 14)

struct header {
	uint32_t request;
	uint32_t flags;
	uint32_t size;
};

union payload {
	uint64_t number;
	struct {
		uint32_t index, value;
	} ring;
	struct {
		uint32_t index, flags;
		uint64_t descriptors, used, available, log;
	} addresses;
	struct {
		uint32_t count, padding;
		uint64_t address, size, user_address, offset;
	} memory;
	struct {
		uint32_t offset, size, flags;
		uint8_t bytes[256];
	} config;
};

void
vhost_listen(struct vhost_device *device, const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	device->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (device->fd < 0 || bind(device->fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(device->fd, 1) < 0)
		err(1, "%s", path);
}

static void
send_message(int fd, struct header header, union payload *payload)
{
	struct iovec parts[] = {{&header, sizeof(header)}, {payload, header.size}};

	/* A guest that has powered off is noticed at the next read. */
	if (writev(fd, parts, 2) < 0 && errno != EPIPE && errno != ECONNRESET)
		err(1, "cannot write to the guest");
}

/* Returns false once the guest has gone. */
static bool
receive_message(int fd, struct header *header, union payload *payload, int *passed_fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control;
	struct iovec part = {header, sizeof(*header)};
	struct msghdr message = {.msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};

	if (recvmsg(fd, &message, MSG_WAITALL) != sizeof(*header))
		return false;
	if (CMSG_FIRSTHDR(&message) != NULL)
		memcpy(passed_fd, CMSG_DATA(&control.header), sizeof(*passed_fd));
	if (header->size > sizeof(*payload))
		errx(1, "request %" PRIu32 " is too long", header->request);
	return header->size == 0 ||
	       recv(fd, payload, header->size, MSG_WAITALL) == (ssize_t)header->size;
}

static void *
guest_pointer(const struct vhost_device *device, uint64_t address, uint64_t size)
{
	uint64_t offset = address - device->memory_address;

	if (offset > device->memory_size || size > device->memory_size - offset)
		errx(1, "0x%" PRIx64 " is not guest memory", address);
	return device->memory + offset;
}

static struct vhost_ring *
ring_at(struct vhost_device *device, uint32_t index)
{
	if (index >= VHOST_RINGS)
		errx(1, "there is no ring %" PRIu32, index);
	return &device->rings[index];
}

static void
map_memory(struct vhost_device *device, const union payload *table, int fd)
{
	device->memory_address = table->memory.address;
	device->memory_size = table->memory.size;
	device->memory = mmap(NULL, table->memory.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			      table->memory.offset);
	if (device->memory == MAP_FAILED)
		err(1, "cannot map guest memory");
	close(fd);
}

static void
place_ring(struct vhost_device *device, const union payload *payload)
{
	struct vhost_ring *ring = ring_at(device, payload->addresses.index);

	ring->descriptors = guest_pointer(device, payload->addresses.descriptors,
					  ring->size * sizeof(struct vring_desc));
	ring->available = guest_pointer(device, payload->addresses.available,
					sizeof(struct vring_avail) + ring->size * sizeof(uint16_t));
	ring->used = guest_pointer(device, payload->addresses.used,
				   sizeof(struct vring_used) +
					   ring->size * sizeof(struct vring_used_elem));
}

static void
read_config(const struct vhost_device *device, union payload *payload)
{
	for (size_t i = 0; i < sizeof(payload->config.bytes); i++) {
		size_t at = payload->config.offset + i;

		payload->config.bytes[i] =
			at < device->config_size ? ((const uint8_t *)device->config)[at] : 0;
	}
}

/* Returns the size of the reply, which replaces the payload. */
static uint32_t
handle(struct vhost_device *device, const struct header *header, union payload *payload, int fd)
{
	switch (header->request) {
	case GET_FEATURES:
		payload->number = FEATURES | device->features;
		return sizeof(payload->number);
	case GET_PROTOCOL_FEATURES:
		payload->number = PROTOCOL_FEATURES;
		return sizeof(payload->number);
	case GET_CONFIG:
		read_config(device, payload);
		return header->size;
	case SET_BACKEND_REQ_FD:
		device->back_channel = fd;
		break;
	case SET_MEM_TABLE:
		map_memory(device, payload, fd);
		break;
	case SET_VRING_NUM:
		ring_at(device, payload->ring.index)->size = payload->ring.value;
		break;
	case SET_VRING_BASE:
		ring_at(device, payload->ring.index)->next = payload->ring.value;
		break;
	case SET_VRING_ADDR:
		place_ring(device, payload);
		break;
	case VRING_KICK:
		device->kicked(device, payload->ring.index);
		break;
	default:
		break;
	}
	payload->number = 0;
	return header->flags & FLAG_NEED_REPLY ? sizeof(payload->number) : 0;
}

static void
accept_guest(struct vhost_device *device)
{
	int connection = accept4(device->fd, NULL, NULL, SOCK_CLOEXEC);

	if (connection < 0)
		err(1, "cannot accept the guest");
	close(device->fd);
	device->fd = connection;
	device->connected = true;
}

void
vhost_serve(struct vhost_device *device)
{
	union payload payload = {0};
	struct header header;
	int fd = -1;

	if (!device->connected) {
		accept_guest(device);
	} else if (!receive_message(device->fd, &header, &payload, &fd)) {
		close(device->fd);
		device->fd = -1;
	} else {
		header.size = handle(device, &header, &payload, fd);
		header.flags = FLAG_VERSION | FLAG_REPLY;
		if (header.size > 0)
			send_message(device->fd, header, &payload);
	}
}

static void
add_buffer(const struct vhost_device *device, struct vhost_request *request,
	   const struct vring_desc *descriptor)
{
	uint8_t *buffer = guest_pointer(device, descriptor->addr, descriptor->len);

	if (descriptor->flags & VRING_DESC_F_WRITE) {
		request->answer = buffer;
		request->answer_size = descriptor->len;
		return;
	}
	if (descriptor->len > sizeof(request->data) - request->size)
		errx(1, "a request of the guest is too long");
	memcpy(request->data + request->size, buffer, descriptor->len);
	request->size += descriptor->len;
}

bool
vhost_take(struct vhost_device *device, unsigned int index, struct vhost_request *request)
{
	struct vhost_ring *ring = ring_at(device, index);
	uint16_t at;

	if (ring->next == __atomic_load_n(&ring->available->idx, __ATOMIC_ACQUIRE))
		return false;
	at = ring->available->ring[ring->next++ % ring->size];
	*request = (struct vhost_request){.head = at};
	for (unsigned int count = 0; count < ring->size && at < ring->size; count++) {
		const struct vring_desc *descriptor = &ring->descriptors[at];

		add_buffer(device, request, descriptor);
		if (!(descriptor->flags & VRING_DESC_F_NEXT))
			return true;
		at = descriptor->next;
	}
	errx(1, "ring %u holds a broken chain", index);
}

void
vhost_finish(struct vhost_device *device, unsigned int index, const struct vhost_request *request)
{
	struct vhost_ring *ring = ring_at(device, index);

	ring->used->ring[ring->used->idx % ring->size] =
		(struct vring_used_elem){.id = request->head, .len = request->answer_size};
	__atomic_store_n(&ring->used->idx, ring->used->idx + 1, __ATOMIC_RELEASE);
}

void
vhost_notify(const struct vhost_device *device, unsigned int ring)
{
	union payload payload = {.ring.index = ring};

	send_message(device->back_channel,
		     (struct header){BACKEND_VRING_CALL, FLAG_VERSION, sizeof(payload.ring)},
		     &payload);
}
