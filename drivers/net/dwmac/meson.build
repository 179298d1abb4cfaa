# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'dwmac_clock.c',
        'dwmac_counters.c',
        'dwmac_dma.c',
        'dwmac_ethdev.c',
        'dwmac_filter.c',
        'dwmac_mac.c',
        'dwmac_mdio.c',
        'dwmac_pci.c',
        'dwmac_rxtx.c',
        'dwmac_serdes.c',
)
model_sources += files(
        'dwmac_model.c',
        'dwmac_model_audit.c',
        'dwmac_model_filter.c',
        'dwmac_model_mac.c',
        'dwmac_model_mdio.c',
        'dwmac_model_ring.c',
        'dwmac_model_rx.c',
        'dwmac_model_tx.c',
)
