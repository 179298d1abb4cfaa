/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers net_dwmac on the PCI bus, where Intel's parts are. */

#include <bus_pci_driver.h>

#include "dwmac_boards.h"
#include "mac/vdev.h"

#define INTEL 0x8086

#define PCI_ID(id, ...) {RTE_PCI_DEVICE(INTEL, 0x##id)},
#define NAME(id, ...) DWMAC_INTEL_COMPATIBLE(id),

static const struct rte_pci_id ids[] = {DWMAC_INTEL_PARTS(PCI_ID){0}};
static const char *const compatibles[] = {DWMAC_INTEL_PARTS(NAME)};

static int
probe(struct rte_pci_driver *driver __rte_unused, struct rte_pci_device *pci)
{
	const struct rte_mem_resource *bar = &pci->mem_resource[0];
	const struct mac_region registers = {bar->addr, bar->phys_addr, bar->len};

	for (size_t i = 0; i < RTE_DIM(compatibles); i++)
		if (ids[i].device_id == pci->id.device_id)
			return mac_probe_mapped(&dwmac_driver, &pci->device, &registers,
						pci->intr_handle, compatibles[i]);
	return -ENODEV;
}

static int
remove_device(struct rte_pci_device *pci)
{
	return port_remove(&pci->device);
}

/* Mapping a device also makes it a bus master. */
struct rte_pci_driver dwmac_pci_driver = {
	.id_table = ids,
	.drv_flags = RTE_PCI_DRV_NEED_MAPPING,
	.probe = probe,
	.remove = remove_device,
};

RTE_PMD_REGISTER_PCI(net_dwmac_pci, dwmac_pci_driver);

/* JSON has no hexadecimal numbers. */
#define PART(decimal) "[32902, " #decimal ", 65535, 65535]"
/* clang-format off */
PORT_PMD_INFO(net_dwmac_pci, MAC_PARAMS " ptp_clock_hz=<int>",
	      PART(19248) "," PART(19249) "," PART(19250) "," PART(19360) ","
	      PART(19361) "," PART(19362) "," PART(19376) "," PART(19377) ","
	      PART(19378) "," PART(41132) "," PART(17324) "," PART(17314) ","
	      PART(31404) "," PART(31405) "," PART(21676) "," PART(20908));
/* clang-format on */
