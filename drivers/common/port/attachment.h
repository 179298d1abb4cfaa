/* SPDX-License-Identifier: BSD-3-Clause */

/* What is attached to a port. It is made of the registry's programs, wherever they came from. */

#ifndef PORT_ATTACHMENT_H
#define PORT_ATTACHMENT_H

#include "port/base/state.h"
#include "xdp/loader/elf/object.h"
#include "xdp/loader/elf/scope.h"
#include "xdp/state/state.h"

struct port_program {
	struct xdp_code *code;
	/* NULL unless an object file gave it. The attachment then holds that object. */
	struct xdpmd_program *origin;
	struct xdp_terms terms;
	bool has_devargs_maps; /* it has loaded or taken over those that xdp_maps= fills */

	struct xdp_run_config config; /* zeros outside a chain */
	bool bad_verdict_logged;
};

/* It is built without the lock, and takes the place of the one before as a whole. */
struct port_attachment {
	/* NULL, or a reference to the object of the devargs, whose entries still wait for ports. */
	struct xdpmd_object *unresolved;
	struct xdp_code *code; /* what a burst enters: the one program, or a chain */
	uint32_t link_session; /* 0, or the session of the BPF link that owns the port */
	unsigned int count;
	struct port_program programs[XDPMD_CHAIN_MAX]; /* in the order in which they run */
};

/* Accepts NULL. */
static inline unsigned int
port_attachment_count(const struct port_attachment *attachment)
{
	return attachment != NULL ? attachment->count : 0;
}

/* What must be attached for a change to go ahead. Zeros accept anything. */
struct port_condition {
	bool if_none;
	bool if_expected;
	const struct xdp_code *expected;
	uint32_t link_session; /* of the link that asks */
};

/* The checks of a request that need no port. */
int port_check_request(const void *program, uint32_t flags, uint32_t known_flags);
int port_check_kind(enum xdp_attach_kind kind, const char *name);

/* An attachment of one program, or NULL. A NULL `code` is that of an `origin` that is not loaded.
 */
struct port_attachment *port_attachment_new(struct xdp_code *code,
					    const struct xdpmd_program *origin);

/* An attachment of one or more, which it puts in order; or NULL. It takes its own references. */
struct port_attachment *port_attachment_of(const struct port_program *programs, unsigned int count);

/* One that holds the same programs and code, or NULL. */
struct port_attachment *port_attachment_copy(const struct port_attachment *attachment);

/* For one that no burst can reach. Accepts NULL. */
void port_attachment_free(struct port_attachment *attachment);

/* NULL for a program that no object file gave. */
struct xdpmd_object *port_program_object(const struct port_program *program);

/* These accept NULL. The last fills an empty scope, which the caller clears after a failure too. */
bool port_attachment_is_chain(const struct port_attachment *attachment);
int port_attachment_add_pins(const struct port_attachment *attachment, struct xdp_pin_set *pins);
int port_attachment_scope(const struct port_attachment *attachment, struct xdp_scope *scope);

/* The same for the maps of a port, which are then ready to be used. It takes the lock. */
int port_scope(uint16_t port_id, struct xdp_scope *scope);

/* Frees one that has left its port, once no burst runs it. Accepts NULL. */
void port_retire(struct port_attachment *old);

/* swap.c: takes the lock. It takes over `attachment`, also on failure. NULL detaches. */
int port_attach(uint16_t port_id, struct port_attachment *attachment,
		struct port_condition condition);

/* The rest is called under port_lock(). */

/* The port, if it runs programs and meets the condition. */
struct port *port_find_attachable(uint16_t port_id, struct port_condition condition);

/* These three need port_lock_for_change(). The first returns the old one, for port_retire(). */
struct port_attachment *port_exchange(struct port *port, struct port_attachment *attachment);

/* Before that: stores what the devargs have put off, or leaves it to `next`, which may be NULL. */
void port_settle_devargs(struct port *port, struct port_attachment *next);

/* Exchanges and retires. It leaves the pins and the state folder alone. */
void port_set_attachment(struct port *port, struct port_attachment *attachment);

/* The id of the port's first program, or 0. A chain's own code has none that the registry knows. */
uint32_t port_program_id(const struct port *port);

/*
 * load.c, for the devargs. A maps file may name ports that are probed later, so its routes and the
 * entries that name ports wait for port_resolve_interfaces(). Whoever starts the port, or is about
 * to reach its maps, calls that first, under port_lock_for_change().
 */
int port_load_at_probe(struct port *port, const struct xdpmd_port_load *load);
int port_resolve_interfaces(struct port *port);

/* faults.c: logs what programs have done wrong since the last call. */
void port_report_faults(struct port *port);

#endif
