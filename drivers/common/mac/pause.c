/* SPDX-License-Identifier: BSD-3-Clause */

/* IEEE 802.3x flow control: its settings, and what a pause means for the watch on Tx rings. */

#include <errno.h>

#include <rte_cycles.h>

#include "mac/backend.h"
#include "xdp/base/error.h"

#define QUANTUM_BITS 512

int
mac_pause_check(const struct mac_backend *backend, const struct mac_pause *pause)
{
	unsigned int most = backend->device->capabilities.pause_rx_queues;

	if (pause->send && backend->port.rx_ring_count > most)
		return xdp_fail(
			EINVAL,
			"the Rx FIFO leaves room to send pause frames with %u queues, not %u", most,
			backend->port.rx_ring_count);
	return 0;
}

/* No MAC tells how long the pause is, so the longest is assumed. */
void
mac_pause_received(struct mac_backend *backend)
{
	uint32_t speed = RTE_MAX(backend->hardware->link.speed, 10u);

	backend->paused_until = rte_get_timer_cycles() +
				rte_get_timer_hz() * UINT16_MAX * QUANTUM_BITS / speed / US_PER_S;
}

bool
mac_may_be_paused(const struct mac_backend *backend)
{
	const struct mac_capabilities *capabilities = &backend->device->capabilities;

	if (!backend->hardware->link.obeys_pause)
		return false;
	for (unsigned int i = 0; i < capabilities->counter_count; i++)
		if (capabilities->counters[i].kind == MAC_COUNTER_RX_PAUSE)
			return rte_get_timer_cycles() < backend->paused_until;
	return true;
}

static enum rte_eth_fc_mode
mode_of(bool obeys, bool sends)
{
	if (obeys)
		return sends ? RTE_ETH_FC_FULL : RTE_ETH_FC_RX_PAUSE;
	return sends ? RTE_ETH_FC_TX_PAUSE : RTE_ETH_FC_NONE;
}

static int
get_flow_control(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	const struct mac_port *hardware = mac_port_of(dev);
	const struct mac_pause *pause = &hardware->pause;
	const struct mac_link *link = &hardware->link;

	if (hardware->device->capabilities.min_pause_quanta == 0)
		return -ENOTSUP;
	port_lock();
	*conf = (struct rte_eth_fc_conf){
		.mode = link->up ? mode_of(link->obeys_pause, link->sends_pause)
				 : mode_of(pause->obey, pause->send),
		.pause_time = pause->quanta != 0 ? pause->quanta : UINT16_MAX,
		.send_xon = 1,
		.autoneg = !pause->forced,
	};
	port_unlock();
	return 0;
}

static int
check_conf(const struct mac_backend *backend, const struct rte_eth_fc_conf *conf)
{
	unsigned int least = backend->device->capabilities.min_pause_quanta;

	if (least == 0)
		return xdp_fail(ENOTSUP, "the MAC has no flow control");
	if ((unsigned int)conf->mode > RTE_ETH_FC_FULL)
		return xdp_fail(EINVAL, "there is no flow control mode %d", conf->mode);
	if (conf->high_water != 0 || conf->low_water != 0)
		return xdp_fail(ENOTSUP, "the driver chooses the water marks: leave them 0");
	if (conf->mac_ctrl_frame_fwd)
		return xdp_fail(ENOTSUP, "MAC control frames cannot be forwarded");
	if (conf->pause_time != 0 && conf->pause_time < least)
		return xdp_fail(EINVAL, "the MAC's shortest pause time is %u", least);
	return 0;
}

static int
change(struct mac_backend *backend, const struct rte_eth_fc_conf *conf)
{
	struct mac_pause *current = &backend->hardware->pause;
	const struct mac_pause pause = {
		.obey = conf->mode == RTE_ETH_FC_RX_PAUSE || conf->mode == RTE_ETH_FC_FULL,
		.send = conf->mode == RTE_ETH_FC_TX_PAUSE || conf->mode == RTE_ETH_FC_FULL,
		.forced = !conf->autoneg,
		.quanta = conf->pause_time != 0 ? conf->pause_time : UINT16_MAX,
	};
	bool same = pause.obey == current->obey && pause.send == current->send &&
		    (!pause.send || pause.quanta == current->quanta) &&
		    (conf->mode == RTE_ETH_FC_NONE || pause.forced == current->forced);
	int result = mac_pause_check(backend, &pause);

	if (result < 0)
		return result;
	if (same || !backend->running || backend->failed) {
		*current = pause;
		return 0;
	}
	result = mac_link_change_pause(backend, pause);
	mac_link_announce(backend, result);
	return result;
}

static int
set_flow_control(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	struct mac_backend *backend = mac_backend_of(port_of(dev));

	port_lock_for_change();

	int result = check_conf(backend, conf);

	if (result == 0)
		result = change(backend, conf);
	port_report(&backend->port, result);
	port_unlock();
	return result;
}

void
mac_add_pause_ops(struct eth_dev_ops *ops)
{
	ops->flow_ctrl_get = get_flow_control;
	ops->flow_ctrl_set = set_flow_control;
}
