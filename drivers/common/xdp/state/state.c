/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The open state folders of the process, as the journal of all changes.
 *
 * A change is appended before it is made, so that a full disk refuses it, and committed after.
 * Where appending will not do, as for a new program, the folder gets a new checkpoint.
 */

#include "xdp/state/state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_log.h>

#include "xdp/base/error.h"
#include "xdp/loader/loader.h"
#include "xdp/route/routes.h"
#include "xdp/state/restore.h"
#include "xdp/state/writer.h"

/* A journal may grow as large as its checkpoint, and at least this large. */
#define JOURNAL_SIZE_MIN (4 << 20)

/* Reading a journal creates each inner map that it defines, also those that were replaced. */
#define MAP_MEMORY_PER_BYTE 16

#define EXIT_PATIENCE_SECONDS 10

struct position {
	struct state_mark mark;
	uint64_t definitions;
};

struct xdp_state {
	LIST_ENTRY(xdp_state) link;
	struct state_folder folder;
	struct state_restoration *restoration; /* until it starts */
	bool started;
	pid_t process;

	struct xdp_state_subject subject; /* it holds the objects and the pins */
	struct state_writer writer;
	uint64_t checkpoint_size;
	uint64_t checkpoint_weight;
	uint64_t pin_replacements; /* that it has heard of */
	bool stale;		   /* the next change needs a checkpoint */

	/* The transaction under way, or the one change. */
	bool touched;
	bool rewrites; /* it ends in a checkpoint, so nothing more is appended */
	bool has_next;
	struct xdp_state_subject next;
	uint64_t stamp;
	struct position start, before_change;
	bool records_change;
};

/* These need xdp_transaction_hold(), but for a glance at whether there is any folder. */
static LIST_HEAD(, xdp_state) states;
static unsigned int state_count;
static bool change_stands; /* one that cannot be undone has been made */

static const char *
port_of(const struct xdp_state *state)
{
	return state->folder.header.port;
}

static int
fail_in(const struct xdp_state *state, int result)
{
	return result < 0 ? xdp_fail_in(result, "xdp_state=%s", state->folder.path) : 0;
}

static void
clear_subject(struct xdp_state_subject *subject)
{
	for (unsigned int i = 0; i < subject->count; i++)
		xdpmd_object_close(xdpmd_program_object(subject->programs[i].program));
	xdp_pin_set_clear(&subject->pins);
	*subject = (struct xdp_state_subject){0};
}

static int
copy_subject(struct xdp_state_subject *to, const struct xdp_state_subject *from)
{
	*to = *from;
	to->pins = (struct xdp_pin_set){0};
	for (unsigned int i = 0; i < from->count; i++)
		xdp_object_get(xdpmd_program_object(from->programs[i].program));
	return xdp_pin_set_merge(&to->pins, &from->pins, NULL);
}

static uint64_t
weight_of(const struct xdp_state *state)
{
	return state->folder.end.size + state->writer.map_memory / MAP_MEMORY_PER_BYTE;
}

static struct position
position_of(const struct xdp_state *state)
{
	return (struct position){state->folder.end, state->writer.definitions};
}

/* Returns false if that has taken definitions away, which the writer still believes in. */
static bool
rewind_to(struct xdp_state *state, struct position position)
{
	state_folder_rewind(&state->folder, position.mark);
	return state->writer.definitions == position.definitions;
}

static int
checkpoint(struct xdp_state *state, const struct xdp_state_subject *subject)
{
	struct state_writer writer = {&state->folder};
	int result = state_waiting_follow();

	if (result == 0)
		result = state_folder_begin_rewrite(&state->folder);
	if (result == 0)
		result = state_folder_end_rewrite(&state->folder,
						  state_write_checkpoint(&writer, subject));
	state->stale = result < 0;
	state_writer_free(result < 0 ? &writer : &state->writer);
	if (result < 0)
		return result;
	state->writer = writer;
	state->checkpoint_size = state->folder.end.size;
	state->checkpoint_weight = weight_of(state);
	state->pin_replacements = xdp_pin_replacements();
	return 0;
}

static bool
needs_checkpoint(struct xdp_state *state)
{
	return state->stale || !state_folder_is_sound(&state->folder) ||
	       weight_of(state) - state->checkpoint_weight >
		       RTE_MAX(state->checkpoint_size, (uint64_t)JOURNAL_SIZE_MIN);
}

/* A transaction can be undone, so its checkpoint may wait until it has been made. */
static int
touch(struct xdp_state *state, bool alone)
{
	if (state->touched)
		return 0;
	state->rewrites = !alone && needs_checkpoint(state);
	if (alone && needs_checkpoint(state) && checkpoint(state, &state->subject) < 0)
		return xdp_failure();
	state->touched = true;
	state->stamp = 0;
	state->start = position_of(state);
	return 0;
}

static int
record_in(struct xdp_state *state, const struct xdp_change *change, bool alone)
{
	if (touch(state, alone) < 0)
		return xdp_failure();
	/* A checkpoint forgets the maps that the port no longer has. */
	if (change->map != NULL && state_writer_find(&state->writer, change->map) == NULL)
		return 0;
	state->records_change = true;
	state->before_change = position_of(state);
	if (state->rewrites)
		return 0;
	if (state_write_change(&state->writer, change) < 0)
		return xdp_failure();
	return alone ? state_folder_flush(&state->folder) : 0;
}

/* Returns whether another port has put a new map under one of the port's pins. */
static bool
follow_pins(struct xdp_state *state)
{
	struct state_writer *writer = &state->writer;
	const uint64_t replacements = xdp_pin_replacements(), definitions = writer->definitions;

	if (state->pin_replacements == replacements)
		return false;
	writer->folder = NULL;
	if (state_write_checkpoint(writer, &state->subject) == 0)
		state->pin_replacements = replacements;
	writer->folder = &state->folder;
	state->stale |= writer->definitions != definitions;
	return writer->definitions != definitions;
}

static int
record(const struct xdp_change *change, bool alone)
{
	struct xdp_state *state;

	change_stands = alone;
	LIST_FOREACH(state, &states, link)
		follow_pins(state);
	LIST_FOREACH(state, &states, link)
		if ((change->map == NULL ||
		     state_writer_find(&state->writer, change->map) != NULL) &&
		    record_in(state, change, alone) < 0)
			return fail_in(state, xdp_failure());
	return 0;
}

static int
conclude(const struct xdp_change *change, int result)
{
	struct xdp_watch *watch = change->map != NULL ? &change->map->watch : &xdp_routing_watch;
	struct xdp_state *state;

	if ((result == 0 || (result == -ENOENT && change->kind != XDP_CHANGE_STORE)) &&
	    state_waiting_cancel(change))
		result = 0;

	/* A table is stamped only once a folder has stood behind it. */
	bool is_stamped = watch->stamp != 0;

	LIST_FOREACH(state, &states, link)
		is_stamped |= state->records_change;

	const uint64_t stamp = result == 0 && is_stamped ? xdp_watch_stamp(watch) : 0;

	LIST_FOREACH(state, &states, link) {
		if (!state->records_change)
			continue;
		state->records_change = false;
		state->stamp = RTE_MAX(state->stamp, stamp);
		if (result < 0)
			state->rewrites |= !rewind_to(state, state->before_change);
		else if (change->map != NULL)
			state->rewrites |= !state_writer_has_room(&state->writer, change);
	}
	return result;
}

static int
commit(struct xdp_state *state)
{
	if (!state->rewrites)
		return state_folder_commit(&state->folder, state->stamp);
	if (checkpoint(state, state->has_next ? &state->next : &state->subject) < 0)
		return xdp_failure();
	if (state->has_next) {
		struct xdp_state_subject former = state->subject;

		state->subject = state->next;
		state->next = former;
	}
	return 0;
}

/* What is likeliest to fail goes first, and a new program last: nothing takes that back. */
static int
commit_all(void)
{
	struct xdp_state *state;

	LIST_FOREACH(state, &states, link)
		if (follow_pins(state))
			state->touched = state->rewrites = true;
	LIST_FOREACH(state, &states, link)
		if (state->touched && !state->rewrites && state_folder_flush(&state->folder) < 0)
			return fail_in(state, xdp_failure());
	for (int next = false; next <= true; next++)
		LIST_FOREACH(state, &states, link)
			if (state->touched && state->has_next == next && commit(state) < 0)
				return fail_in(state, xdp_failure());
	return 0;
}

/* Whatever is in doubt, the next change writes anew. */
static void
take_back(struct xdp_state *state, bool was_made)
{
	const bool has_committed = state->folder.header.committed.size != state->start.mark.size;

	if (state->rewrites || has_committed || (was_made && change_stands)) {
		state->stale = true;
		return;
	}
	state->stale |= !rewind_to(state, state->start);
	state_folder_give_back(&state->folder);
}

static int
settle(int result)
{
	const bool was_made = result == 0;
	struct xdp_state *state;

	if (was_made)
		result = commit_all();
	LIST_FOREACH(state, &states, link) {
		if (state->touched && result < 0)
			take_back(state, was_made);
		clear_subject(&state->next);
		state->touched = state->has_next = false;
	}
	if (result < 0 && was_made && change_stands)
		result = xdp_fail(-result,
				  "%s; the change is in effect, but a restart would lose it",
				  xdpmd_last_error());
	change_stands = false;
	return result;
}

struct waiting_walk {
	xdp_entry_fn *callback;
	void *context;
};

static int
visit_waiting(void *context, const struct state_entry *entry)
{
	const struct waiting_walk *walk = context;

	return walk->callback(walk->context, &entry->change);
}

static int
each_waiting(const struct xdpmd_map *map, xdp_entry_fn *callback, void *context)
{
	return state_map_names_ports(map)
		       ? state_waiting_each(map, visit_waiting,
					    &(struct waiting_walk){callback, context})
		       : 0;
}

static const struct xdp_journal journal = {record, conclude, settle, each_waiting};

int
xdp_state_save(const char *port, const struct xdp_state_subject *subject)
{
	struct xdp_state *state;

	xdp_transaction_hold();
	LIST_FOREACH(state, &states, link)
		if (strcmp(port_of(state), port) == 0)
			break;
	if (state == NULL)
		return xdp_fail(ENODEV, "port %s has been closed", port);
	touch(state, false);
	state->rewrites = state->has_next = true;
	return copy_subject(&state->next, subject);
}

static void
free_state(struct xdp_state *state)
{
	state_restoration_free(state->restoration);
	clear_subject(&state->subject);
	state_writer_free(&state->writer);
	state_folder_close(&state->folder);
	free(state);
}

struct xdp_state *
xdp_state_open(const char *path, const char *port)
{
	struct xdp_state *state = calloc(1, sizeof(*state));
	struct state_contents contents = {0};

	if (state == NULL) {
		xdp_fail_memory();
		return NULL;
	}

	int result = state_folder_open(&state->folder, path, port, &contents);

	if (result == 0 && contents.bytes != NULL) {
		xdp_transaction_begin();
		xdp_transaction_hold();
		state->restoration = state_restore(&contents, port);
		result = state->restoration != NULL ? 0 : xdp_failure();
		xdp_transaction_end();
	}
	free(contents.bytes);
	if (result == 0)
		return state;
	free_state(state);
	xdp_fail_in(result, "xdp_state=%s", path);
	return NULL;
}

const struct xdp_state_subject *
xdp_state_restored(const struct xdp_state *state)
{
	return state->restoration != NULL ? &state->restoration->subject : NULL;
}

static void
make_all_stale(void)
{
	struct xdp_state *state;

	LIST_FOREACH(state, &states, link)
		state->stale = true;
}

/* It writes nothing: the file is replaced at the first change, with this process's ids. */
static int
start(struct xdp_state *state, const struct xdp_state_subject *subject)
{
	if (copy_subject(&state->subject, subject) < 0 ||
	    (state->restoration != NULL && state_restoration_publish(state->restoration) < 0) ||
	    state_write_checkpoint(&state->writer, &state->subject) < 0)
		return xdp_failure();
	state_restoration_free(state->restoration);
	state->restoration = NULL;
	state->started = true;
	state->process = getpid();
	LIST_INSERT_HEAD(&states, state, link);
	__atomic_add_fetch(&state_count, 1, __ATOMIC_RELAXED);
	make_all_stale();
	xdp_journal_set(&journal);
	return 0;
}

int
xdp_state_start(struct xdp_state *state, const struct xdp_state_subject *subject)
{
	xdp_transaction_begin();
	xdp_transaction_hold();

	int result = fail_in(state, start(state, subject));

	xdp_transaction_end();
	return result;
}

static void
checkpoint_or_log(struct xdp_state *state, const char *consequence)
{
	if (fail_in(state, checkpoint(state, &state->subject)) < 0)
		xdp_log(port_of(state), RTE_LOG_ERR, "%s; %s", xdpmd_last_error(), consequence);
}

void
xdp_state_port_starts(struct xdp_state *state)
{
	xdp_transaction_begin();
	xdp_transaction_hold();
	if (!state->folder.has_file)
		checkpoint_or_log(state, "changes are refused until it can");
	state_waiting_report(port_of(state));
	xdp_transaction_end();
}

/* A folder that is still new has only what the devargs gave, and they may yet be mended. */
static void
save_at_end(struct xdp_state *state)
{
	if (state->folder.has_file)
		checkpoint_or_log(state, "what programs have written is lost, but no change is");
}

void
xdp_state_close(struct xdp_state *state)
{
	if (state == NULL)
		return;
	if (state->started) {
		xdp_transaction_begin();
		xdp_transaction_hold();
		save_at_end(state);
		LIST_REMOVE(state, link);
		if (__atomic_sub_fetch(&state_count, 1, __ATOMIC_RELAXED) == 0) {
			state_waiting_clear();
			xdp_routing_watch.stamp = 0;
		}
		xdp_transaction_end();
	}
	free_state(state);
}

/* For an application that ends without closing its ports. A child of fork() has no say. */
RTE_FINI(save_all)
{
	struct xdp_state *state;

	if (__atomic_load_n(&state_count, __ATOMIC_RELAXED) == 0 ||
	    !xdp_transaction_try_hold(EXIT_PATIENCE_SECONDS))
		return;
	LIST_FOREACH(state, &states, link)
		if (state->process == getpid())
			save_at_end(state);
	xdp_transaction_end();
}

void
xdp_state_interface_joins(void)
{
	if (__atomic_load_n(&state_count, __ATOMIC_RELAXED) == 0)
		return;
	xdp_transaction_begin();
	xdp_transaction_hold();
	state_waiting_resolve();
	/* Routes and neighbours that had a bare ifindex may have a name from now on. */
	make_all_stale();
	xdp_transaction_end();
}

static void
keep_entries(void *interface, struct xdpmd_map *map)
{
	if (state_waiting_keep(map, interface) < 0)
		xdp_warn(((const struct xdp_interface *)interface)->name,
			 "the entries that name it are not saved: %s", xdpmd_last_error());
}

void
xdp_state_interface_leaves(const struct xdp_interface *interface)
{
	struct xdp_state *state;

	if (__atomic_load_n(&state_count, __ATOMIC_RELAXED) == 0)
		return;
	xdp_transaction_begin();
	xdp_transaction_hold();
	keep_entries((void *)(uintptr_t)interface, NULL);
	LIST_FOREACH(state, &states, link)
		state_writer_each_map(&state->writer, keep_entries, (void *)(uintptr_t)interface);
	xdp_transaction_end();
}
