/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/chain.h"

#include "xdp/loader/elf/origin.h"
#include "xdp/loader/loader.h"

static int
count_before(const struct port_swap *swap)
{
	return port_attachment_count(swap->before);
}

int
port_chain_open(struct port_swap *swap)
{
	const struct port_attachment *before = swap->before;

	if (before != NULL && xdp_origin_of(before->programs[0].code) == NULL)
		return xdp_fail(
			EBUSY,
			"%s runs %s, which no object file gave, so it cannot be in a chain: "
			"it is the application's own, or a client's of xdpmd exec",
			swap->name, before->code->name);
	swap->condition.if_expected = true;
	swap->condition.expected = before != NULL ? before->code : NULL;
	return 0;
}

static int
find_member(const struct port_swap *swap, const char *word)
{
	/* The scope begins with the port's own programs. */
	const struct xdp_scope members = {swap->scope.items, count_before(swap)};
	int index = xdp_scope_find(&members, word);

	if (index != -ENOENT)
		return index < 0 ? xdp_fail_in(index, "%s", swap->name) : index;
	index = xdp_scope_find(&swap->scope, word);
	if (index < 0)
		return xdp_fail_in(index, "%s", swap->name);
	return xdp_fail(ENOENT, "%s: program %s is in no chain, but in map %s at key %u",
			swap->name, word, swap->scope.items[index].host->name,
			swap->scope.items[index].key);
}

/* Unrelated files often call their programs alike, so the name alone does not tell. */
static bool
is_same(const struct xdpmd_program *a, const struct xdpmd_program *b)
{
	return strcmp(xdpmd_program_name(a), xdpmd_program_name(b)) == 0 &&
	       xdp_object_same_file(xdpmd_program_object(a), xdpmd_program_object(b));
}

int
port_chain_find_namesake(const struct port_swap *swap, const struct xdpmd_program *program)
{
	for (int i = 0; i < count_before(swap); i++)
		if (is_same(swap->before->programs[i].origin, program))
			return i;

	const char *name = xdpmd_program_name(program);
	int index = find_member(swap, name);

	if (index == -EINVAL)
		return xdp_fail(EINVAL, "%s runs several programs called %s, and none is from %s",
				swap->name, name, xdp_object_name(xdpmd_program_object(program)));
	return index;
}

int
port_chain_check(const struct port_swap *swap, int leaving, const struct xdpmd_program *program)
{
	const struct xdp_code *code = xdp_program_code(program);
	struct xdp_run_config config;

	if (code != NULL && xdp_origin_of(code) == NULL)
		return xdp_fail(EINVAL, "no object file gave %s, so it cannot be in a chain",
				code->name);
	if (leaving == PORT_NO_MEMBER && count_before(swap) == XDPMD_CHAIN_MAX)
		return xdp_fail(E2BIG, "%s already runs the limit of %u programs", swap->name,
				XDPMD_CHAIN_MAX);
	for (int i = 0; i < count_before(swap); i++) {
		const struct xdpmd_program *other = swap->before->programs[i].origin;

		if (i == leaving)
			continue;
		if (is_same(other, program))
			return xdp_fail(
				EEXIST,
				"%s already runs %s from %s; --replace would take its place",
				swap->name, xdpmd_program_name(other),
				xdp_object_name(xdpmd_program_object(other)));
		if (xdp_program_run_config(other, &config) < 0)
			return xdp_failure();
	}
	return xdp_program_run_config(program, &config);
}

/* Once for each program that comes to be held back. */
static void
warn_of_frags(const struct port_swap *swap, const struct xdp_code *coming)
{
	if (!coming->frags && (swap->before == NULL || !swap->before->code->frags))
		return;
	for (unsigned int i = 0; i < swap->attachment->count; i++) {
		const struct xdp_code *other = swap->attachment->programs[i].code;

		if (other->frags == coming->frags)
			continue;
		xdp_warn(swap->name,
			 "%s takes frames of several buffers, but %s does not: the chain aborts "
			 "those that do not fit into one",
			 (other->frags ? other : coming)->name,
			 (other->frags ? coming : other)->name);
		return;
	}
}

int
port_chain_edit(struct port_swap *swap, int leaving, const struct port_program *coming)
{
	struct port_program programs[XDPMD_CHAIN_MAX + 1];
	unsigned int count = 0;

	for (int i = 0; i < count_before(swap); i++) {
		const struct port_program *present = &swap->before->programs[i];

		if (i != leaving) {
			programs[count++] = *present;
		} else if (coming != NULL) {
			struct xdp_terms *terms = &programs[count].terms;

			programs[count++] = *coming;
			terms->added = present->terms.added;
			if (!terms->has_priority)
				terms->priority = present->terms.priority;
			terms->has_priority |= present->terms.has_priority;
		}
	}
	if (leaving == PORT_NO_MEMBER) {
		programs[count] = *coming;
		programs[count++].terms.added = true;
	}
	if (count == 0)
		return 0;
	swap->attachment = port_attachment_of(programs, count);
	if (swap->attachment == NULL)
		return xdp_failure();
	if (coming != NULL)
		warn_of_frags(swap, coming->code);
	return 0;
}

/* What the public calls ask for. With neither of the first two, nothing leaves. */
struct edit {
	const char *name;
	const struct xdp_code *code;
	struct port_program coming; /* with a NULL `origin`, nothing comes */
};

static int
find_code(const struct port_swap *swap, const struct xdp_code *code)
{
	for (int i = 0; i < count_before(swap); i++)
		if (swap->before->programs[i].code == code)
			return i;
	return xdp_fail(EEXIST, "%s runs %s, which is not the expected one", swap->name,
			swap->before != NULL ? swap->before->code->name : "no program");
}

static int
prepare(struct port_swap *swap, const struct edit *edit)
{
	const struct xdpmd_program *program = edit->coming.origin;
	int leaving = PORT_NO_MEMBER;

	if (port_chain_open(swap) < 0)
		return xdp_failure();
	if (edit->name != NULL || edit->code != NULL) {
		leaving = edit->name != NULL ? find_member(swap, edit->name)
					     : find_code(swap, edit->code);
		if (leaving < 0)
			return leaving;
	}
	if (program != NULL && port_chain_check(swap, leaving, program) < 0)
		return xdp_failure();
	return port_chain_edit(swap, leaving, program != NULL ? &edit->coming : NULL);
}

static int
apply(uint16_t port_id, const struct edit *edit)
{
	struct port_swap swap = {port_id};
	int result = port_swap_begin(&swap, true);

	if (result == 0)
		result = prepare(&swap, edit);
	return port_swap_finish(&swap, result);
}

/* The handle is opaque, and xdpmd_port_next_program() gives it back. */
static struct port_program
member_of(const struct xdpmd_program *program)
{
	return (struct port_program){program != NULL ? xdp_program_code(program) : NULL,
				     (struct xdpmd_program *)(uintptr_t)program};
}

int
xdpmd_port_add(uint16_t port_id, const struct xdpmd_program *program, uint32_t flags,
	       uint32_t priority)
{
	struct edit edit = {.coming = member_of(program)};

	if (port_check_request(program, flags, XDPMD_ADD_PRIORITY) < 0)
		return xdp_failure();
	edit.coming.terms.has_priority = flags & XDPMD_ADD_PRIORITY;
	edit.coming.terms.priority = priority;
	return apply(port_id, &edit);
}

int
xdpmd_port_remove(uint16_t port_id, const char *name)
{
	if (name == NULL)
		return xdp_fail(EINVAL, "no name is given");
	return apply(port_id, &(struct edit){name});
}

static bool
runs_chain(uint16_t port_id)
{
	port_lock();
	const struct port *port = port_require(port_id);
	bool runs = port != NULL && port_attachment_is_chain(port->state->attachment);

	port_unlock();
	return runs;
}

int
xdpmd_port_replace(uint16_t port_id, const struct xdpmd_program *program,
		   const struct xdpmd_program *expected)
{
	const struct port_condition condition = {
		.if_expected = true,
		.expected = expected != NULL ? xdp_program_code(expected) : NULL,
	};
	struct port_attachment *attachment = NULL;

	if (condition.expected != NULL && runs_chain(port_id))
		return apply(port_id, &(struct edit){NULL, condition.expected, member_of(program)});
	if (program != NULL &&
	    (attachment = port_attachment_new(xdp_program_code(program), program)) == NULL)
		return xdp_failure();
	if (expected == NULL || condition.expected != NULL)
		return port_attach(port_id, attachment, condition);
	port_attachment_free(attachment);
	return xdp_fail(EEXIST, "the expected program %s is not even loaded",
			xdpmd_program_name(expected));
}
