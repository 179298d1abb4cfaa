/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the netsec driver share. */

#ifndef NETSEC_H
#define NETSEC_H

#include <string.h>

#include "mac/io.h"
#include "netsec_regs.h"

#define NETSEC_TIMEOUT_MS 100

struct netsec_device {
	struct mac_device device;
	bool counting; /* the GMAC's counters have been set up since the port started */
};

static inline struct netsec_device *
netsec_of(const struct mac_port *port)
{
	return (struct netsec_device *)port->device;
}

static inline bool
netsec_is_jumbo(const struct mac_port *port)
{
	return port->max_frame > NETSEC_FRAME_MAX;
}

static inline bool
netsec_is_rgmii(const struct mac_port *port)
{
	return strncmp(port->phy_mode, "rgmii", strlen("rgmii")) == 0 || port->phy_mode[0] == '\0';
}

/* netsec_engines.c */
int netsec_settle(struct mac_device *device);
int netsec_port_start(struct mac_port *port);
int netsec_port_stop(struct mac_port *port);
int netsec_check(struct mac_port *port);
void netsec_rx_interrupt(struct mac_rx_ring *ring, bool on);

/* Sets a self-clearing register, and waits until it has cleared. */
int netsec_command(struct mac_device *device, uint32_t offset, uint32_t bits, const char *what);

/* netsec_gmac.c */
extern const struct mac_counter netsec_counters[];
extern const unsigned int netsec_counter_count;

int netsec_mdio_read(struct mac_device *device, unsigned int phy, unsigned int reg);
int netsec_mdio_write(struct mac_device *device, unsigned int phy, unsigned int reg,
		      uint16_t value);
int netsec_gmac_stop(struct mac_device *device);
int netsec_set_link(struct mac_port *port);
int netsec_set_filters(struct mac_port *port);
int netsec_read_counters(struct mac_port *port, uint64_t *totals);

/* netsec_rxtx.c */
unsigned int netsec_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results,
			       unsigned int count);
void netsec_rx_arm(struct mac_rx_ring *ring, unsigned int count);
bool netsec_rx_done(struct mac_rx_ring *ring, uint32_t position);
void netsec_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames);
unsigned int netsec_tx_reap(struct mac_tx_ring *ring);
bool netsec_tx_done(struct mac_tx_ring *ring, uint32_t position);

#endif
