/* SPDX-License-Identifier: BSD-3-Clause */

/* bpf(): reads and checks the attributes, and picks the command. */

#include <linux/capability.h>

#include "exec/bpf/bpf.h"
#include "exec/bpf/kernel_btf.h"
#include "exec/bpf/pins.h"
#include "exec/bpf/request.h"

/* Newer than the oldest <linux/bpf.h> that this builds with. */
#define COMMAND_TOKEN_CREATE 36

enum trait {
	PRIVILEGED = 1 << 0, /* a client that has given up its rights keeps only its descriptors */
	SLOW = 1 << 1,
	SETTLED = 1 << 2, /* its answer depends on what has been closed or unpinned */
};

struct command {
	const char *name;
	request_fn *run; /* NULL if xdpmd lacks it */
	uint16_t size;	 /* of its attributes; the rest must be zeros */
	uint8_t traits;
	uint8_t kind;
};

const struct object_type *const object_types[OBJECT_ANY] = {
	[OBJECT_PROGRAM] = &program_type,
	[OBJECT_MAP] = &map_type,
	[OBJECT_BTF] = &btf_type,
	[OBJECT_LINK] = &link_type,
};

static void (*before_run)(void);

static request_fn get_next_id, get_by_id, get_info, query, create_token;

#define COMMAND(name, ...) [BPF_##name] = {"BPF_" #name, __VA_ARGS__}
#define BY_ID (PRIVILEGED | SETTLED)

/* clang-format off */
static const struct command commands[] = {
	COMMAND(MAP_CREATE, bpf_map_create_command, 80, PRIVILEGED),
	COMMAND(MAP_LOOKUP_ELEM, bpf_element_command, 32),
	COMMAND(MAP_UPDATE_ELEM, bpf_element_command, 32),
	COMMAND(MAP_DELETE_ELEM, bpf_element_command, 16),
	COMMAND(MAP_GET_NEXT_KEY, bpf_element_command, 24),
	COMMAND(MAP_LOOKUP_AND_DELETE_ELEM, bpf_element_command, 32),
	COMMAND(MAP_LOOKUP_BATCH, bpf_batch_command, 56),
	COMMAND(MAP_LOOKUP_AND_DELETE_BATCH, bpf_batch_command, 56),
	COMMAND(MAP_UPDATE_BATCH, bpf_batch_command, 56),
	COMMAND(MAP_DELETE_BATCH, bpf_batch_command, 56),
	COMMAND(MAP_FREEZE, bpf_map_freeze_command, 4),
	COMMAND(PROG_LOAD, bpf_program_load_command, 148, PRIVILEGED | SLOW),
	COMMAND(PROG_BIND_MAP, bpf_program_bind_command, 12),
	COMMAND(PROG_TEST_RUN, bpf_test_run_command, 76, SLOW | SETTLED),
	COMMAND(BTF_LOAD, bpf_btf_load_command, 40, PRIVILEGED),
	COMMAND(OBJ_PIN, bpf_pin_command, 20, PRIVILEGED),
	COMMAND(OBJ_GET, bpf_get_pinned_command, 20, PRIVILEGED),
	COMMAND(OBJ_GET_INFO_BY_FD, get_info, 16),
	COMMAND(PROG_GET_NEXT_ID, get_next_id, 8, BY_ID, OBJECT_PROGRAM),
	COMMAND(MAP_GET_NEXT_ID, get_next_id, 8, BY_ID, OBJECT_MAP),
	COMMAND(BTF_GET_NEXT_ID, get_next_id, 8, BY_ID, OBJECT_BTF),
	COMMAND(LINK_GET_NEXT_ID, get_next_id, 8, BY_ID, OBJECT_LINK),
	COMMAND(PROG_GET_FD_BY_ID, get_by_id, 4, BY_ID, OBJECT_PROGRAM),
	COMMAND(MAP_GET_FD_BY_ID, get_by_id, 12, BY_ID, OBJECT_MAP),
	COMMAND(BTF_GET_FD_BY_ID, get_by_id, 4, BY_ID, OBJECT_BTF),
	COMMAND(LINK_GET_FD_BY_ID, get_by_id, 4, BY_ID, OBJECT_LINK),
	COMMAND(LINK_CREATE, bpf_link_create_command, 64, SLOW | SETTLED),
	COMMAND(LINK_UPDATE, bpf_link_update_command, 16, SLOW),
	COMMAND(LINK_DETACH, bpf_link_detach_command, 4, SLOW),
	COMMAND(RAW_TRACEPOINT_OPEN, bpf_tracepoint_command, 24, SLOW | SETTLED),
	COMMAND(PROG_QUERY, query, 64, PRIVILEGED),
	COMMAND(PROG_ATTACH, NULL),
	COMMAND(PROG_DETACH, NULL),
	COMMAND(TASK_FD_QUERY, NULL),
	COMMAND(ENABLE_STATS, NULL),
	COMMAND(ITER_CREATE, NULL),
	[COMMAND_TOKEN_CREATE] = {"BPF_TOKEN_CREATE", create_token, 8},
};
/* clang-format on */

static long
get_next_id(const struct request *request)
{
	enum object_kind kind = commands[request->command].kind;
	struct exchange exchange = {{SESSION_NEXT_ID, .id = request->attr.start_id, .other = kind}};

	if (request->attr.start_id >= INT32_MAX)
		return -EINVAL;
	if (kind == OBJECT_LINK)
		exchange.header.id = object_next_id(kind, request->attr.start_id);
	else if (application_ask(&exchange) < 0)
		return request_outcome(request, xdp_failure());
	return exchange.header.id != 0 ? request_set(request, next_id, exchange.header.id)
				       : -ENOENT;
}

static long
get_by_id(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;
	int mode = request_access_mode(attr->open_flags);

	if (mode < 0 || (attr->open_flags & ~(BPF_F_RDONLY | BPF_F_WRONLY)))
		return -EINVAL;

	struct object *object = object_types[commands[request->command].kind]->find(attr->map_id);

	return request_outcome(request, object_give(request->call, object, mode));
}

static long
get_info(const struct request *request)
{
	struct object *object =
		object_of_descriptor(request->call, request->attr.info.bpf_fd, OBJECT_ANY);

	if (object == NULL)
		return errno == EBADF ? -EBADFD : -errno;

	const struct object_type *type = object_types[object->kind];
	long result = type != NULL ? type->write_info(request, object) : -EINVAL;

	object_put(object);
	return request_outcome(request, result);
}

/* XDP is not asked for this way, and nothing else can be attached. `bpftool net` asks anyway. */
static long
query(const struct request *request)
{
	int result = request_set(request, query.attach_flags, 0);

	return result < 0 ? result : request_set(request, query.prog_cnt, 0);
}

/* Loaders ask for a token on the off chance. This says that the folder of pins delegates nothing.
 */
static long
create_token(const struct request *request __rte_unused)
{
	return -ENOENT;
}

static long
answer_bpf(struct call *call)
{
	struct request request = {call, call->args[0], call->args[1], call->args[2]};

	if (request.command == BPF_IS_KEPT)
		return 0;

	int result = request_check_tail(call, request.address, REQUEST_ATTR_SIZE, request.size);

	if (result == 0)
		result = call_read(call, request.address, request.words,
				   RTE_MIN(request.size, (uint32_t)REQUEST_ATTR_SIZE));
	if (result < 0)
		return result;
	if (request.command >= RTE_DIM(commands))
		return request_refuse(&request, EINVAL, "bpf() command %u is not supported",
				      request.command);

	const struct command *command = &commands[request.command];

	if (command->run == NULL)
		return request_refuse(&request, EINVAL, "%s is not supported", command->name);
	if (!request_ends_at(&request, command->size))
		return -EINVAL;
	if (!call->may_wait && ((command->traits & SLOW) ||
				(command->run == bpf_batch_command && batch_is_slow(&request))))
		return CALL_WAITS;
	if ((command->traits & PRIVILEGED) && !call_is_capable(call, CAP_BPF))
		return -EPERM;
	if (command->traits & SETTLED)
		bpf_settle();
	return command->run(&request);
}

const struct trap bpf_traps[] = {
	{SCMP_SYS(bpf), answer_bpf},
	{0},
};

int
bpf_start(const char *pin_folder, void (*callback)(void))
{
	before_run = callback;
	if (objects_start() < 0 || kernel_btf() == NULL)
		return xdp_failure();
	return pins_start(pin_folder);
}

void
bpf_before_run(void)
{
	before_run();
}

void
bpf_wake_fds(int fds[BPF_WAKE_FDS])
{
	fds[0] = objects_wake_fd();
	fds[1] = pins_wake_fd();
}

bool
bpf_settle(void)
{
	pins_settle();
	return objects_settle();
}

void
bpf_refresh(void)
{
	bpf_settle();
	pins_follow_application();
}
