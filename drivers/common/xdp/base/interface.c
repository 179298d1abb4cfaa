/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/interface.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

#define BUCKETS 256
#define LOOPBACK_IFINDEX 1
#define LOOPBACK_MTU 65536

/* Above the default ifindexes, and yet low: programs index arrays of 64 entries by ifindex. */
#define SECOND_IFINDEX_MIN RTE_MAX(63, RTE_MAX_ETHPORTS + 1)

/* Readers take no lock. With the default ifindexes, no chain is longer than one. */
static struct xdp_interface *buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* 0 until it is needed, so that without `xdpmd exec` a port may have any ifindex. */
static uint32_t second_ifindex;

static bool standalone;
static struct xdp_interface loopback = {LOOPBACK_IFINDEX, LOOPBACK_IFINDEX, LOOPBACK_MTU,
					.name = "lo"};

static struct xdp_interface *
follow(struct xdp_interface *const *link)
{
	return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

static struct xdp_interface *
find_listed(uint32_t ifindex)
{
	struct xdp_interface *interface = follow(&buckets[ifindex % BUCKETS]);

	while (interface != NULL && interface->ifindex != ifindex)
		interface = follow(&interface->next);
	return interface;
}

static uint32_t
twin_ifindex_so_far(uint32_t ifindex)
{
	uint32_t second = __atomic_load_n(&second_ifindex, __ATOMIC_ACQUIRE);

	return ifindex == LOOPBACK_IFINDEX && second != 0 ? second : ifindex;
}

static void
pick_second_ifindex(void)
{
	struct xdp_interface *first = find_listed(LOOPBACK_IFINDEX);
	uint32_t ifindex = SECOND_IFINDEX_MIN;

	while (find_listed(ifindex) != NULL)
		ifindex++;
	if (first != NULL)
		__atomic_store_n(&first->twin_ifindex, ifindex, __ATOMIC_RELAXED);
	__atomic_store_n(&second_ifindex, ifindex, __ATOMIC_RELEASE);
}

uint32_t
xdp_interface_twin_ifindex(uint32_t ifindex)
{
	/* Only the first call takes the lock, so programs may use what follows it. */
	if (unlikely(twin_ifindex_so_far(ifindex) == LOOPBACK_IFINDEX)) {
		pthread_mutex_lock(&lock);
		if (second_ifindex == 0)
			pick_second_ifindex();
		pthread_mutex_unlock(&lock);
	}
	return twin_ifindex_so_far(ifindex);
}

uint32_t
xdp_interface_own_ifindex(uint32_t ifindex)
{
	return ifindex == twin_ifindex_so_far(LOOPBACK_IFINDEX) ? LOOPBACK_IFINDEX : ifindex;
}

struct xdp_interface *
xdp_interface_find(uint32_t ifindex)
{
	struct xdp_interface *interface = find_listed(ifindex);

	if (likely(interface != NULL) || xdp_interface_own_ifindex(ifindex) != LOOPBACK_IFINDEX)
		return interface;
	interface = find_listed(LOOPBACK_IFINDEX);
	return interface == NULL && xdp_interface_is_standalone() ? &loopback : interface;
}

struct xdp_interface *
xdp_interface_next(const struct xdp_interface *previous)
{
	struct xdp_interface *next = previous != NULL ? follow(&previous->next) : NULL;

	for (unsigned int i = previous != NULL ? previous->ifindex % BUCKETS + 1 : 0;
	     next == NULL && i < BUCKETS; i++)
		next = follow(&buckets[i]);
	return next;
}

struct xdp_interface *
xdp_interface_find_name(const char *name)
{
	for (struct xdp_interface *interface = xdp_interface_next(NULL); interface != NULL;
	     interface = xdp_interface_next(interface))
		if (strcmp(interface->name, name) == 0)
			return interface;
	return xdp_interface_is_standalone() && strcmp(name, loopback.name) == 0 ? &loopback : NULL;
}

int
xdp_interface_add(struct xdp_interface *interface)
{
	struct xdp_interface **head = &buckets[interface->ifindex % BUCKETS];
	int result = xdp_cpu_init();

	if (result < 0)
		return result;
	if (interface->ifindex == 0)
		return xdp_fail(EINVAL, "0 cannot be an ifindex");
	pthread_mutex_lock(&lock);

	const struct xdp_interface *holder = find_listed(interface->ifindex);

	if (holder != NULL) {
		result = xdp_fail(EEXIST, "ifindex %u is taken by %s", holder->ifindex,
				  holder->name);
	} else if (interface->ifindex == second_ifindex) {
		result = xdp_fail(EEXIST, "ifindex %u is taken: xdpmd exec uses it for ifindex 1",
				  second_ifindex);
	} else {
		interface->twin_ifindex = twin_ifindex_so_far(interface->ifindex);
		interface->next = *head;
		__atomic_store_n(head, interface, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&lock);
	return result;
}

/* It forgets under the lock, so that no new holder of the ifindex loses its map entries. */
void
xdp_interface_remove(struct xdp_interface *interface, void (*forget)(uint32_t ifindex))
{
	struct xdp_interface **link = &buckets[interface->ifindex % BUCKETS];

	pthread_mutex_lock(&lock);
	while (*link != NULL && *link != interface)
		link = &(*link)->next;

	bool listed = *link != NULL;

	if (listed) {
		__atomic_store_n(link, interface->next, __ATOMIC_RELEASE);
		forget(interface->ifindex);
		if (interface->twin_ifindex != interface->ifindex)
			forget(interface->twin_ifindex);
	}
	pthread_mutex_unlock(&lock);
	if (listed)
		xdp_synchronize();
}

int
xdp_interface_standalone(void)
{
	__atomic_store_n(&standalone, true, __ATOMIC_RELAXED);
	return xdp_cpu_init();
}

bool
xdp_interface_is_standalone(void)
{
	return __atomic_load_n(&standalone, __ATOMIC_RELAXED);
}
