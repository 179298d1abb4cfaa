/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include <rte_errno.h>

#include "model/host/cable.h"
#include "port/port.h"
#include "xdp/base/error.h"

#define POOL_MBUFS 2047
#define DESCRIPTORS 256
#define RETIRED_MAX 64

/*
 * A net_ring's user may hold frames for longer than their pool's cable exists. Such a pool waits
 * here, under port_lock(), until it is full again.
 */
static void
retire(struct rte_mempool *pool)
{
	static struct rte_mempool *retired[RETIRED_MAX];

	for (size_t i = 0; i < RETIRED_MAX; i++) {
		if (retired[i] == NULL) {
			retired[i] = pool;
			pool = NULL;
		}
		if (retired[i] != NULL && rte_mempool_full(retired[i])) {
			rte_mempool_free(retired[i]);
			retired[i] = NULL;
		}
	}
}

static void
drop_pool(struct model_cable *cable)
{
	rte_pktmbuf_free_bulk(cable->unsent, cable->unsent_count);
	cable->discarded += cable->unsent_count;
	cable->unsent_count = 0;
	retire(cable->pool);
	cable->pool = NULL;
	cable->mtu = 0;
}

static void
port_changed(struct owned_port *owned)
{
	container_of(owned, struct model_cable, owned)->mtu = 0;
}

int
model_cable_open(struct model_cable *cable, struct model *model, unsigned int port,
		 struct port *owner, const char *name)
{
	cable->model = model;
	cable->port = port;
	cable->loop = strcmp(name, "loop") == 0;
	model_wire_plug(model, port, cable->loop);
	if (cable->loop)
		return 0;
	strlcpy(cable->owned.name, name, sizeof(cable->owned.name));
	cable->owned.changed = port_changed;
	return owned_port_open(&cable->owned, owner, "wire");
}

/* A net_ring that loops back frees its rings with our frames in them, and the pool could never go.
 */
static void
take_back_frames(struct model_cable *cable)
{
	struct rte_eth_dev_info info;
	struct rte_mbuf *frame;

	if (!cable->owned.held || cable->mtu == 0 ||
	    rte_eth_dev_info_get(cable->owned.port_id, &info) < 0 ||
	    strcmp(info.driver_name, "net_ring") != 0)
		return;
	for (bool ours = true; ours &&
			       rte_mempool_in_use_count(cable->pool) > cable->unsent_count &&
			       owned_port_receive(&cable->owned, 0, &frame, 1) == 1;) {
		ours = frame->pool == cable->pool;
		rte_pktmbuf_free(frame);
	}
}

void
model_cable_close(struct model_cable *cable)
{
	take_back_frames(cable);
	owned_port_close(&cable->owned);
	drop_pool(cable);
}

static int
create_pool(struct model_cable *cable, uint16_t mtu)
{
	static unsigned int serial;
	char name[RTE_MEMPOOL_NAMESIZE];
	int frame = mtu + RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + RTE_ETHER_CRC_LEN;

	snprintf(name, sizeof(name), "xdpmd_wire_%u", serial++);
	cable->pool = rte_pktmbuf_pool_create(
		name, POOL_MBUFS, 0, 0,
		RTE_PKTMBUF_HEADROOM + RTE_MAX(frame, RTE_MBUF_DEFAULT_DATAROOM), SOCKET_ID_ANY);
	if (cable->pool == NULL)
		return xdp_fail(ENOMEM, "wire=%s: no mempool: %s", cable->owned.name,
				rte_strerror(rte_errno));
	return 0;
}

static int
start_port(struct model_cable *cable, uint16_t id, uint16_t mtu)
{
	struct rte_eth_dev_info info;
	struct rte_eth_conf conf = {0};
	uint16_t rx_descriptors = DESCRIPTORS;
	uint16_t tx_descriptors = DESCRIPTORS;
	int result = rte_eth_dev_info_get(id, &info);

	/* A capture file takes frames of any size, whatever it says. */
	if (result == 0 && mtu <= info.max_mtu &&
	    (uint32_t)mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN <= info.max_rx_pktlen)
		conf.rxmode.mtu = mtu;
	if (result == 0)
		result = rte_eth_dev_configure(id, 1, 1, &conf);
	if (result == 0)
		result = rte_eth_dev_adjust_nb_rx_tx_desc(id, &rx_descriptors, &tx_descriptors);
	if (result == 0)
		result = rte_eth_rx_queue_setup(id, 0, rx_descriptors, SOCKET_ID_ANY, NULL,
						cable->pool);
	if (result == 0)
		result = rte_eth_tx_queue_setup(id, 0, tx_descriptors, SOCKET_ID_ANY, NULL);
	if (result == 0)
		result = owned_port_start(&cable->owned);
	if (result != 0)
		return xdp_fail(result < 0 ? -result : EIO, "wire=%s does not start: %s",
				cable->owned.name, rte_strerror(abs(result)));
	/* A cable filters nothing, and neither do the ports that lack this. */
	(void)!rte_eth_promiscuous_enable(id);
	return 0;
}

int
model_cable_start(struct model_cable *cable, uint16_t mtu)
{
	mtu = RTE_MAX(mtu, (uint16_t)RTE_ETHER_MTU);
	if (cable->loop || mtu <= cable->mtu)
		return 0;

	int id = owned_port_require(&cable->owned);

	if (id < 0)
		return id;
	if (rte_eth_devices[id].data->dev_started && rte_eth_dev_stop(id) != 0)
		return xdp_fail(EIO, "wire=%s does not stop", cable->owned.name);
	drop_pool(cable);

	int result = create_pool(cable, mtu);

	if (result == 0)
		result = start_port(cable, id, mtu);
	if (result == 0)
		cable->mtu = mtu;
	return result;
}

/* A port that is removed has freed its queues before its owner is stopped. */
static bool
has_port(const struct model_cable *cable)
{
	return __atomic_load_n(&cable->owned.held, __ATOMIC_ACQUIRE);
}

unsigned int
model_cable_receive(struct model_cable *cable)
{
	struct rte_mbuf *frames[2 * MODEL_CABLE_BURST];
	unsigned int room = has_port(cable) ? model_wire_room(cable->model, cable->port) : 0;

	/* Vector drivers deliver nothing to a burst of a few. */
	if (room < MODEL_CABLE_BURST)
		return 0;

	uint16_t count = owned_port_receive(&cable->owned, 0, frames,
					    RTE_MIN(room, (unsigned int)RTE_DIM(frames)));

	for (uint16_t i = 0; i < count; i++) {
		uint32_t length = frames[i]->pkt_len;
		const void *data = length <= MODEL_FRAME_MAX
					   ? rte_pktmbuf_read(frames[i], 0, length, cable->arriving)
					   : NULL;

		model_wire_push(cable->model, cable->port, data, data != NULL ? length : 0);
	}
	rte_pktmbuf_free_bulk(frames, count);
	return count;
}

static void
collect(struct model_cable *cable)
{
	while (cable->unsent_count < MODEL_CABLE_BURST &&
	       model_wire_waiting(cable->model, cable->port) > 0) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(cable->pool);

		if (mbuf == NULL)
			return;

		uint32_t length = model_wire_pull(cable->model, cable->port, cable->leaving);

		/* The mbufs hold the longest frame that the port may send. */
		length = RTE_MIN(length, (uint32_t)rte_pktmbuf_tailroom(mbuf));
		mbuf->data_len = length;
		mbuf->pkt_len = length;
		memcpy(rte_pktmbuf_mtod(mbuf, void *), cable->leaving, length);
		cable->unsent[cable->unsent_count++] = mbuf;
	}
}

unsigned int
model_cable_send(struct model_cable *cable)
{
	unsigned int total = 0;

	if (!has_port(cable))
		return 0;
	for (collect(cable); cable->unsent_count > 0; collect(cable)) {
		uint16_t sent =
			owned_port_send(&cable->owned, 0, cable->unsent, cable->unsent_count);

		if (sent == 0)
			break;
		total += sent;
		cable->unsent_count -= sent;
		memmove(cable->unsent, cable->unsent + sent, cable->unsent_count * sizeof(void *));
	}
	return total;
}
