/* SPDX-License-Identifier: BSD-3-Clause */

/* Changes of one program among those of a port. */

#ifndef PORT_CHAIN_H
#define PORT_CHAIN_H

#include "port/swap.h"

/* In place of an index. */
#define PORT_NO_MEMBER (-1)

/* All are for a swap that has begun with its turn. */

/* Makes the swap fail unless the port still has what it has now, which must be open to additions.
 */
int port_chain_open(struct port_swap *swap);

/* The index in `swap->before` of the program of that name or, among several, of that file. */
int port_chain_find_namesake(const struct port_swap *swap, const struct xdpmd_program *program);

/* Refuses what is sure to fail, before `program` is even loaded. */
int port_chain_check(const struct port_swap *swap, int leaving,
		     const struct xdpmd_program *program);

/* Gives the swap its attachment: the present one without `leaving`, and with `coming` or NULL. */
int port_chain_edit(struct port_swap *swap, int leaving, const struct port_program *coming);

#endif
