/* SPDX-License-Identifier: BSD-3-Clause */

/* A session's operations on ports, and on the pins that they keep. */

#include <errno.h>
#include <string.h>

#include <rte_string_fns.h>

#include "control/session.h"
#include "port/attachment.h"
#include "port/pins.h"
#include "xdp/loader/stand_in.h"

static void
describe_port(const struct port *port, struct session_port *answer)
{
	const struct port_state *state = port->state;
	struct rte_eth_link link;

	memset(answer, 0, sizeof(*answer));
	answer->port_id = state->port_id;
	answer->ifindex = port->interface.ifindex;
	answer->twin_ifindex = xdp_interface_twin_ifindex(port->interface.ifindex);
	answer->program_id = port_program_id(port);
	answer->mtu = port->interface.mtu;
	answer->rx_queues = port->dev->data->nb_rx_queues;
	answer->tx_queues = port->dev->data->nb_tx_queues;
	answer->started = state->running;
	answer->link_up = state->running && rte_eth_link_get_nowait(state->port_id, &link) == 0 &&
			  link.link_status == RTE_ETH_LINK_UP;
	answer->promiscuous = port->dev->data->promiscuous;
	answer->all_multicast = port->dev->data->all_multicast;
	answer->sends_chains = state->tx[0] != NULL && !state->tx[0]->ring.refuses_chains;
	answer->rx_offloads = port->dev->data->dev_conf.rxmode.offloads;
	answer->is_socket = port->driver->is_socket;
	answer->has_folder = state->folder != NULL;
	answer->address = port->interface.address;
	rte_strlcpy(answer->name, port->interface.name, sizeof(answer->name));
}

int
session_ports(struct session_request *request)
{
	struct session_port *ports = session_answer(request, RTE_MAX_ETHPORTS * sizeof(*ports));
	unsigned int count = 0;

	if (ports == NULL)
		return xdp_failure();
	port_lock();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (rte_eth_dev_is_valid_port(id) && port_find(id) != NULL)
			describe_port(port_find(id), &ports[count++]);
	port_unlock();
	request->out.size = count * sizeof(*ports);
	return 0;
}

/* The tool and the API find maps through an object, so the program gets one. NULL detaches. */
static int
attach(uint16_t port_id, struct xdp_code *code, struct port_condition condition)
{
	if (code == NULL)
		return port_attach(port_id, NULL, condition);

	struct xdpmd_object *object = xdp_object_stand_in(code);

	if (object == NULL)
		return xdp_failure();

	struct port_attachment *attachment =
		port_attachment_new(code, xdpmd_object_next_program(object, NULL));

	xdpmd_object_close(object);
	if (attachment == NULL)
		return xdp_failure();
	attachment->link_session = condition.link_session;
	return port_attach(port_id, attachment, condition);
}

int
session_attach(struct session_request *request)
{
	const struct session_header *in = &request->in;
	struct xdp_code *code = NULL, *expected = NULL;
	int result;

	if (in->count >= RTE_MAX_ETHPORTS)
		return xdp_fail(ENODEV, "there is no such port");
	if ((in->id != 0 && (code = session_find_program(in->id)) == NULL) ||
	    (in->other != 0 && (expected = session_find_program(in->other)) == NULL))
		result = xdp_failure();
	else
		result = attach(in->count, code,
				(struct port_condition){
					.if_none = in->flags & SESSION_IF_NONE,
					.if_expected = in->flags & SESSION_IF_EXPECTED,
					.expected = expected,
					.link_session = in->flags & SESSION_BY_LINK
								? session_number(request->session)
								: 0,
				});
	xdp_code_put(code);
	xdp_code_put(expected);
	return result;
}

int
session_replace_on_ports(const struct xdp_code *from, struct xdp_code *to)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		struct port_condition condition = {.if_expected = true, .expected = from};

		port_lock();
		const struct port *port = port_find(id);
		bool runs_it = port != NULL && port->state->code == from;

		if (runs_it)
			condition.link_session = port->state->attachment->link_session;
		port_unlock();

		int result = runs_it ? attach(id, to, condition) : 0;

		/* The port may have got another program meanwhile, or have gone. */
		if (result < 0 && result != -EEXIST && result != -ENODEV)
			return result;
	}
	return 0;
}

void
session_disown_ports(uint32_t number)
{
	port_lock();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		struct port_attachment *attachment =
			port_find(id) != NULL ? port_find(id)->state->attachment : NULL;

		if (attachment != NULL && attachment->link_session == number)
			attachment->link_session = 0;
	}
	port_unlock();
}

/* The body, as a name that may be empty. */
static const char *
read_name(const struct session_request *request)
{
	if (request->in.size == 0 || request->in.size > XDP_NAME_SIZE ||
	    request->body[request->in.size - 1] != '\0') {
		xdp_fail(ENAMETOOLONG, "the name of a pin has at most %u bytes", XDP_NAME_SIZE - 1);
		return NULL;
	}
	return request->body;
}

int
session_pin(struct session_request *request)
{
	const char *name = read_name(request);

	return name != NULL ? port_pin_for_process(name, request->map) : xdp_failure();
}

int
session_unpin(struct session_request *request)
{
	const char *name = read_name(request);

	return name != NULL ? port_unpin_for_process(name) : xdp_failure();
}

int
session_pin_next(struct session_request *request)
{
	struct xdpmd_pin_info pin = {.size = sizeof(pin)};
	const char *name = read_name(request);

	if (name == NULL)
		return xdp_failure();
	rte_strlcpy(pin.name, name, sizeof(pin.name));
	if (xdpmd_pin_next(&pin) < 0 || session_answer(request, strlen(pin.name) + 1) == NULL)
		return xdp_failure();
	memcpy(request->answer.bytes, pin.name, request->out.size);
	request->out.id = pin.map_id;
	return 0;
}
