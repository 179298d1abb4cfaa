/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/cable.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <rte_bus_vdev.h>
#include <rte_interrupts.h>
#include <rte_ip.h>
#include <rte_malloc.h>

#include "port/port.h"
#include "support/check.h"

#define ADDRESSES 4

static struct cable cables[CABLE_COUNT];
/* A real driver has freed its queues by the time that ethdev tells of its end. */
static __thread const struct cable *removing;

static struct cable *
cable_of(const struct rte_eth_dev *dev)
{
	return dev->process_private;
}

static bool
is_listed(const struct rte_ether_addr *address, const struct rte_ether_addr *list, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (rte_is_same_ether_addr(address, &list[i]))
			return true;
	return false;
}

static bool
passes_filter(const struct cable *cable, const struct frame *frame)
{
	const struct rte_eth_dev_data *data = cable->dev->data;
	const struct rte_ether_addr *to = (const struct rte_ether_addr *)frame->bytes;

	if (data->promiscuous || rte_is_broadcast_ether_addr(to))
		return true;
	if (rte_is_multicast_ether_addr(to))
		return data->all_multicast ||
		       is_listed(to, cable->multicast, cable->multicast_count);
	return is_listed(to, data->mac_addrs, ADDRESSES);
}

static struct rte_ipv4_hdr *
ipv4_of(struct frame *frame)
{
	const struct rte_ether_hdr *ether = (const struct rte_ether_hdr *)frame->bytes;

	if (ether->ether_type != RTE_BE16(RTE_ETHER_TYPE_IPV4))
		return NULL;
	return (struct rte_ipv4_hdr *)&frame->bytes[RTE_ETHER_HDR_LEN];
}

static void
mark(const struct cable *cable, struct rte_mbuf *mbuf, struct frame *frame)
{
	const struct rte_eth_dev_data *data = cable->dev->data;

	mbuf->port = data->port_id;
	mbuf->packet_type = RTE_PTYPE_L2_ETHER & cable->packet_types;
	if ((data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) && ipv4_of(frame))
		mbuf->ol_flags |= rte_ipv4_cksum(ipv4_of(frame)) == 0 ? RTE_MBUF_F_RX_IP_CKSUM_GOOD
								      : RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

static void
note_burst(struct cable *cable)
{
	if (removing == cable)
		cable->used_when_gone = true;
}

static uint16_t
receive(void *argument, struct rte_mbuf **mbufs, uint16_t count)
{
	struct cable_queue *queue = argument;
	struct cable *cable = queue->cable;
	uint16_t done = 0;
	struct frame frame;

	note_burst(cable);
	if (cable->handout != NULL && count > 0) {
		mbufs[done++] = cable->handout;
		cable->handout = NULL;
	}
	while (done < count && fifo_pop(&cable->in[queue->index], &frame)) {
		if (!passes_filter(cable, &frame))
			continue;
		mbufs[done] = frame_to_mbuf(&frame, queue->pool, cable->segment_size);
		if (mbufs[done] == NULL)
			__atomic_fetch_add(&cable->no_mbuf, 1, __ATOMIC_RELAXED);
		else
			mark(cable, mbufs[done++], &frame);
	}
	return done;
}

static uint16_t
send_frames(void *argument, struct rte_mbuf **mbufs, uint16_t count)
{
	struct cable_queue *queue = argument;
	struct cable *cable = queue->cable;
	uint16_t done = 0;
	struct frame frame;

	note_burst(cable);
	__atomic_fetch_add(&cable->doorbells, 1, __ATOMIC_RELAXED);
	for (; done < count && !__atomic_load_n(&cable->blocked, __ATOMIC_RELAXED); done++) {
		frame_from_mbuf(&frame, mbufs[done]);
		frame.queue = queue->index;
		if ((frame.flags & RTE_MBUF_F_TX_IP_CKSUM) && ipv4_of(&frame) != NULL) {
			ipv4_of(&frame)->hdr_checksum = 0;
			ipv4_of(&frame)->hdr_checksum = rte_ipv4_cksum(ipv4_of(&frame));
		}
		if (!__atomic_load_n(&cable->discards, __ATOMIC_RELAXED) &&
		    !fifo_push(&cable->out, &frame))
			break;
		rte_pktmbuf_free(mbufs[done]);
	}
	__atomic_fetch_add(&cable->sent, done, __ATOMIC_RELAXED);
	return done;
}

static int
get_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	info->max_rx_queues = cable_of(dev)->is_simple ? 1 : CABLE_QUEUES;
	info->max_tx_queues = CABLE_QUEUES;
	info->max_mac_addrs = ADDRESSES;
	info->max_mtu = 9000;
	info->max_rx_pktlen = info->max_mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN;
	info->speed_capa = RTE_ETH_LINK_SPEED_1G;
	info->rx_offload_capa = RTE_ETH_RX_OFFLOAD_IPV4_CKSUM | RTE_ETH_RX_OFFLOAD_SCATTER |
				RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	info->tx_offload_capa = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_MULTI_SEGS |
				RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->flow_type_rss_offloads = cable_of(dev)->is_simple ? 0 : RTE_ETH_RSS_IP;
	return 0;
}

static int
set_up_rx(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors __rte_unused,
	  unsigned int socket __rte_unused, const struct rte_eth_rxconf *conf __rte_unused,
	  struct rte_mempool *pool)
{
	cable_of(dev)->queues[index].pool = pool;
	dev->data->rx_queues[index] = &cable_of(dev)->queues[index];
	return 0;
}

static int
set_up_tx(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors __rte_unused,
	  unsigned int socket __rte_unused, const struct rte_eth_txconf *conf __rte_unused)
{
	dev->data->tx_queues[index] = &cable_of(dev)->queues[index];
	return 0;
}

static int
update_link(struct rte_eth_dev *dev, int wait __rte_unused)
{
	const struct rte_eth_link link = {
		.link_speed = RTE_ETH_SPEED_NUM_1G,
		.link_duplex = RTE_ETH_LINK_FULL_DUPLEX,
		.link_status = dev->data->dev_started && !cable_of(dev)->link_down,
	};

	return rte_eth_linkstatus_set(dev, &link);
}

static int
set_link_up(struct rte_eth_dev *dev)
{
	cable_of(dev)->link_down = false;
	return 0;
}

static int
set_link_down(struct rte_eth_dev *dev)
{
	cable_of(dev)->link_down = true;
	return 0;
}

static int
get_stats(struct rte_eth_dev *dev, struct rte_eth_stats *stats COMPAT_QUEUE_STATS_PARAMETER)
{
	(void)COMPAT_QUEUE_STATS(stats);
	stats->rx_nombuf = __atomic_load_n(&cable_of(dev)->no_mbuf, __ATOMIC_RELAXED);
	return 0;
}

static int
set_multicast(struct rte_eth_dev *dev, struct rte_ether_addr *list, uint32_t count)
{
	if (count > CABLE_MULTICAST_MAX)
		return -ENOSPC;
	for (uint32_t i = 0; i < count; i++)
		cable_of(dev)->multicast[i] = list[i];
	cable_of(dev)->multicast_count = count;
	return 0;
}

static const uint32_t *
get_packet_types(struct rte_eth_dev *dev __rte_unused COMPAT_PTYPES_COUNT_PARAMETER)
{
	static const uint32_t types[] = {RTE_PTYPE_L2_ETHER, RTE_PTYPE_UNKNOWN};

	COMPAT_SET_PTYPES_COUNT(1);
	return types;
}

static int
set_packet_types(struct rte_eth_dev *dev, uint32_t mask)
{
	cable_of(dev)->packet_types = mask;
	return 0;
}

static int
start(struct rte_eth_dev *dev)
{
	struct cable *cable = cable_of(dev);

	if (!dev->data->dev_conf.intr_conf.rxq || cable->lacks_interrupts)
		return 0;
	dev->intr_handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	assert_ok(rte_intr_type_set(dev->intr_handle, RTE_INTR_HANDLE_VDEV));
	assert_ok(rte_intr_efd_counter_size_set(dev->intr_handle, sizeof(eventfd_t)));
	assert_ok(rte_intr_vec_list_alloc(dev->intr_handle, "cable", CABLE_QUEUES));
	assert_ok(rte_intr_nb_efd_set(dev->intr_handle, CABLE_QUEUES));
	for (uint16_t i = 0; i < CABLE_QUEUES; i++) {
		cable->queues[i].event = eventfd(0, EFD_NONBLOCK);
		rte_intr_efds_index_set(dev->intr_handle, i, cable->queues[i].event);
		rte_intr_vec_list_index_set(dev->intr_handle, i, RTE_INTR_VEC_RXTX_OFFSET + i);
	}
	return 0;
}

static int
stop(struct rte_eth_dev *dev)
{
	if (dev->intr_handle == NULL)
		return 0;
	rte_intr_free_epoll_fd(dev->intr_handle);
	rte_intr_vec_list_free(dev->intr_handle);
	rte_intr_instance_free(dev->intr_handle);
	dev->intr_handle = NULL;
	for (uint16_t i = 0; i < CABLE_QUEUES; i++) {
		close(cable_of(dev)->queues[i].event);
		cable_of(dev)->queues[i].event = -1;
	}
	return 0;
}

static int
close_port(struct rte_eth_dev *dev)
{
	cable_of(dev)->dev = NULL;
	return 0;
}

/* ethdev keeps all the other settings itself. */

static int
agree(struct rte_eth_dev *dev __rte_unused)
{
	return 0;
}

static int
agree_to_mtu(struct rte_eth_dev *dev __rte_unused, uint16_t mtu __rte_unused)
{
	return 0;
}

static int
agree_to_address(struct rte_eth_dev *dev __rte_unused, struct rte_ether_addr *address __rte_unused)
{
	return 0;
}

static int
agree_to_add(struct rte_eth_dev *dev __rte_unused, struct rte_ether_addr *address __rte_unused,
	     uint32_t index __rte_unused, uint32_t pool __rte_unused)
{
	return 0;
}

static void
agree_to_remove(struct rte_eth_dev *dev __rte_unused, uint32_t index __rte_unused)
{
}

static const struct eth_dev_ops ops = {
	.dev_infos_get = get_info,
	.dev_configure = agree,
	.rx_queue_setup = set_up_rx,
	.tx_queue_setup = set_up_tx,
	.dev_start = start,
	.dev_stop = stop,
	.dev_reset = agree,
	.dev_close = close_port,
	.link_update = update_link,
	.dev_set_link_up = set_link_up,
	.dev_set_link_down = set_link_down,
	.stats_get = get_stats,
	.promiscuous_enable = agree,
	.promiscuous_disable = agree,
	.allmulticast_enable = agree,
	.allmulticast_disable = agree,
	.mtu_set = agree_to_mtu,
	.mac_addr_set = agree_to_address,
	.mac_addr_add = agree_to_add,
	.mac_addr_remove = agree_to_remove,
	.set_mc_addr_list = set_multicast,
	.dev_supported_ptypes_get = get_packet_types,
	.dev_ptypes_set = set_packet_types,
};

static struct cable *
find(const struct rte_vdev_device *vdev)
{
	struct cable *cable = cables;

	while (strcmp(cable->name, rte_vdev_device_name(vdev)) != 0)
		cable++;
	return cable;
}

static int
probe(struct rte_vdev_device *vdev)
{
	struct cable *cable = find(vdev);
	struct rte_eth_dev *dev = rte_eth_dev_allocate(cable->name);

	assert_non_null(dev);
	dev->device = &vdev->device;
	dev->process_private = cable;
	dev->dev_ops = &ops;
	dev->rx_pkt_burst = receive;
	dev->tx_pkt_burst = send_frames;
	dev->data->promiscuous = 1;
	dev->data->mac_addrs = rte_calloc("cable", ADDRESSES, sizeof(struct rte_ether_addr), 0);
	assert_non_null(dev->data->mac_addrs);
	rte_eth_random_addr(dev->data->mac_addrs->addr_bytes);
	cable->dev = dev;
	rte_eth_dev_probing_finish(dev);
	return 0;
}

static int
remove_port(struct rte_vdev_device *vdev)
{
	struct cable *cable = find(vdev);

	removing = cable;
	if (cable->dev != NULL) {
		stop(cable->dev);
		rte_eth_dev_release_port(cable->dev);
	}
	removing = NULL;
	cable->dev = NULL;
	return 0;
}

static struct rte_vdev_driver driver = {.probe = probe, .remove = remove_port};
RTE_PMD_REGISTER_VDEV(net_cable, driver);

struct cable *
cable_get(unsigned int index)
{
	struct cable *cable = &cables[index];

	memset(&cable->blocked, 0, sizeof(*cable) - offsetof(struct cable, blocked));
	snprintf(cable->name, sizeof(cable->name), "net_cable%u", index);
	fifo_init(&cable->out);
	for (uint16_t i = 0; i < CABLE_QUEUES; i++) {
		fifo_init(&cable->in[i]);
		cable->queues[i] = (struct cable_queue){.cable = cable, .index = i, .event = -1};
	}
	return cable;
}

void
cable_plug(struct cable *cable)
{
	assert_int_equal(rte_vdev_init(cable->name, NULL), 0);
}

bool
cable_push(struct cable *cable, const struct frame *frame)
{
	if (!fifo_push(&cable->in[frame->queue], frame))
		return false;
	if (cable->queues[frame->queue].event >= 0)
		eventfd_write(cable->queues[frame->queue].event, 1);
	return true;
}

void
cable_unplug(struct cable *cable)
{
	rte_vdev_uninit(cable->name);
}
