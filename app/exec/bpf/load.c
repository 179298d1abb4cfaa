/* SPDX-License-Identifier: BSD-3-Clause */

/* BPF_PROG_LOAD. */

#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "exec/bpf/kernel_btf.h"
#include "exec/bpf/programs.h"

#define INSNS_MAX 1000000
#define RECORD_SIZE_MAX 252
#define LOG_TRUE_SIZE_AT 140
#define KNOWN_FLAGS 0xff
#define FLAG_DEVICE_BOUND (1u << 6)

/* Loaders try the kernel's features with programs of other types, and none is longer. */
#define PROBE_INSNS_MAX 16

struct load {
	const struct request *request;
	struct program *program;
	/* References that keep ids valid until the application has the program. */
	struct object *maps[PROGRAM_MAPS_MAX];
	struct object *btf;
	struct object *target;
	char warning[XDP_WARNING_SIZE];
};

static const char *
type_name(uint32_t type)
{
	return libbpf_bpf_prog_type_str(type) ?: "unknown";
}

static bool
is_probe(const union bpf_attr *attr)
{
	switch (attr->prog_type) {
	case BPF_PROG_TYPE_SOCKET_FILTER:
	case BPF_PROG_TYPE_KPROBE:
	case BPF_PROG_TYPE_TRACEPOINT:
	case BPF_PROG_TYPE_CGROUP_SOCK:
		return attr->insn_cnt <= PROBE_INSNS_MAX;
	default:
		return false;
	}
}

static int
check_type(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;

	if (attr->prog_type == BPF_PROG_TYPE_XDP || attr->prog_type == BPF_PROG_TYPE_EXT ||
	    is_probe(attr))
		return 0;
	if (attr->prog_type == BPF_PROG_TYPE_TRACING &&
	    attr->expected_attach_type == BPF_TRACE_RAW_TP &&
	    kernel_tracepoint_name(attr->attach_btf_id) != NULL)
		return 0;
	/* libxdp and xdp-bench ask in this way whether tracing works at all. */
	if (attr->prog_type == BPF_PROG_TYPE_TRACING && attr->insn_cnt <= PROBE_INSNS_MAX)
		return xdp_fail(EINVAL, "only the tracepoints of XDP can be traced");
	call_say(request->call,
		 "program %s is of type %s (%u), and only XDP programs are supported%s",
		 *attr->prog_name != '\0' ? attr->prog_name : "without a name",
		 type_name(attr->prog_type), attr->prog_type,
		 attr->prog_type == BPF_PROG_TYPE_TRACING ? "; to see frames, use xdpmd capture"
							  : "");
	return xdp_fail(EINVAL, "programs of type %s are not supported",
			type_name(attr->prog_type));
}

static int
check_request(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;

	if ((attr->prog_flags & ~KNOWN_FLAGS) != 0 || !request_name_is_valid(attr->prog_name))
		return xdp_fail(EINVAL, "the program's flags or its name are invalid");
	if (attr->insn_cnt == 0 || attr->insn_cnt > INSNS_MAX)
		return xdp_fail(E2BIG, "a program has from 1 to %u instructions", INSNS_MAX);
	if (check_type(request) < 0)
		return xdp_failure();
	if ((attr->prog_flags & BPF_F_SLEEPABLE) ||
	    (attr->prog_type == BPF_PROG_TYPE_EXT && attr->expected_attach_type != 0))
		return xdp_fail(EINVAL, "the program's flags or attach type do not suit its type");
	if (attr->prog_ifindex != 0 && !(attr->prog_flags & FLAG_DEVICE_BOUND))
		xdp_fail(EINVAL, "programs cannot be offloaded to a device");
	else if (attr->core_relo_cnt != 0)
		xdp_fail(EINVAL,
			 "CO-RE relocations are the loader's work here, so a light skeleton "
			 "is not supported");
	else
		return 0;
	return request_refuse(request, EINVAL, "%s", xdpmd_last_error());
}

static int
fail_address(const char *what)
{
	return xdp_fail(EFAULT, "the program's %s cannot be read", what);
}

/* Returns `count` records of `size` bytes, from the client's, which may be longer. */
static void *
read_records(const struct load *load, uint64_t address, uint32_t count, uint32_t given_size,
	     size_t size)
{
	if (given_size < size || given_size > RECORD_SIZE_MAX ||
	    given_size % sizeof(uint32_t) != 0 || count > load->program->insn_count) {
		xdp_fail(EINVAL, "the size or the number of its functions or lines is invalid");
		return NULL;
	}

	char *records = calloc(count, given_size);

	if (records == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	if (call_read(load->request->call, address, records, (size_t)count * given_size) < 0) {
		free(records);
		fail_address("functions or lines");
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		memmove(records + i * size, records + i * given_size, size);
	return records;
}

static int
check_functions(struct program *program)
{
	const struct btf *btf = program->btf->types;

	for (uint32_t i = 0; i < program->function_count; i++) {
		const struct bpf_func_info *function = &program->functions[i];
		const struct btf_type *type = btf__type_by_id(btf, function->type_id);

		if (type == NULL || !btf_is_func(type) ||
		    function->insn_off >= program->insn_count ||
		    (i == 0 ? function->insn_off != 0
			    : function->insn_off <= function[-1].insn_off))
			return xdp_fail(EINVAL, "its function %u is invalid", i);
		if (i == 0)
			rte_strlcpy(program->name, xdp_type_name(btf, type), sizeof(program->name));
	}
	return 0;
}

static int
check_lines(const struct program *program)
{
	const struct btf *btf = program->btf->types;

	for (uint32_t i = 0; i < program->line_count; i++) {
		const struct bpf_line_info *line = &program->lines[i];

		if (line->insn_off >= program->insn_count ||
		    (i > 0 && line->insn_off <= line[-1].insn_off) ||
		    btf__name_by_offset(btf, line->file_name_off) == NULL ||
		    btf__name_by_offset(btf, line->line_off) == NULL)
			return xdp_fail(EINVAL, "its line %u is invalid", i);
	}
	return 0;
}

static int
read_types(struct load *load)
{
	const union bpf_attr *attr = &load->request->attr;
	struct program *program = load->program;

	if (attr->func_info_cnt == 0 && attr->line_info_cnt == 0)
		return 0;
	load->btf = object_of_descriptor(load->request->call, attr->prog_btf_fd, OBJECT_BTF);
	if (load->btf == NULL)
		return xdp_fail(errno, "descriptor %d is no BTF", (int)attr->prog_btf_fd);
	program->btf_id = load->btf->id;
	if ((program->btf = btf_copy(program->btf_id)) == NULL)
		return xdp_failure();
	if (attr->func_info_cnt > 0 &&
	    (program->functions =
		     read_records(load, attr->func_info, attr->func_info_cnt,
				  attr->func_info_rec_size, sizeof(*program->functions))) == NULL)
		return xdp_failure();
	program->function_count = attr->func_info_cnt;
	if (attr->line_info_cnt > 0 &&
	    (program->lines = read_records(load, attr->line_info, attr->line_info_cnt,
					   attr->line_info_rec_size, sizeof(*program->lines))) ==
		    NULL)
		return xdp_failure();
	program->line_count = attr->line_info_cnt;
	return check_functions(program) < 0 ? xdp_failure() : check_lines(program);
}

static int
relocate_map(struct load *load, struct bpf_insn *insn)
{
	const struct request *request = load->request;
	bool is_value =
		insn->src_reg == BPF_PSEUDO_MAP_VALUE || insn->src_reg == BPF_PSEUDO_MAP_IDX_VALUE;
	int fd = insn->imm;

	if (insn_names_map(insn) &&
	    call_read(request->call, request->attr.fd_array + (uint32_t)insn->imm * sizeof(fd), &fd,
		      sizeof(fd)) < 0)
		return request->attr.fd_array == 0 ? xdp_fail(EPROTO, "the program has no fd_array")
						   : fail_address("fd_array");

	struct object *map = object_of_descriptor(request->call, fd, OBJECT_MAP);

	if (map == NULL)
		return xdp_fail(errno, "descriptor %d is no map", fd);

	int index = program_note_map(load->program, map->id);

	if (index >= 0 && load->maps[index] == NULL)
		load->maps[index] = map;
	else
		object_put(map);
	insn->src_reg = is_value ? BPF_PSEUDO_MAP_IDX_VALUE : BPF_PSEUDO_MAP_IDX;
	insn->imm = index;
	return RTE_MIN(index, 0);
}

static int
relocate_kernel_function(struct bpf_insn *insn)
{
	int number = insn->off == 0 ? kernel_function_number(insn->imm) : -1;

	/* A loader leaves id 0 in the call of a weak one that is missing, which is then never run.
	 */
	if (insn->code == (BPF_JMP | BPF_CALL) && insn->imm == 0)
		*insn = (struct bpf_insn){insn->code, .imm = XDP_POISON_KERNEL_FUNCTION};
	else if (number < 0)
		return xdp_fail(EINVAL, "the kernel's BTF has no function with id %d", insn->imm);
	else if (insn->code == (BPF_JMP | BPF_CALL))
		insn->imm = number;
	else /* The address is good only for asking whether the function exists. */
		*insn = (struct bpf_insn){insn->code, insn->dst_reg, .imm = 1};
	return 0;
}

static int
relocate(struct load *load, struct bpf_insn *insn)
{
	if (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == XDP_PSEUDO_REFUSAL)
		return xdp_fail(EINVAL, "the program has an invalid call");
	if (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_KFUNC_CALL)
		return relocate_kernel_function(insn);
	if (insn->code != (BPF_LD | BPF_IMM | BPF_DW))
		return 0;
	if (insn->src_reg == BPF_PSEUDO_BTF_ID)
		return relocate_kernel_function(insn);
	if (insn->src_reg == BPF_PSEUDO_MAP_FD || insn->src_reg == BPF_PSEUDO_MAP_VALUE ||
	    insn_names_map(insn))
		return relocate_map(load, insn);
	return 0;
}

static int
read_insns(struct load *load)
{
	struct program *program = load->program;

	program->insns = calloc(program->insn_count, sizeof(*program->insns));
	if (program->insns == NULL)
		return xdp_fail_memory();
	if (call_read(load->request->call, load->request->attr.insns, program->insns,
		      program->insn_count * sizeof(*program->insns)) < 0)
		return fail_address("instructions");
	for (uint32_t pc = 0; pc < program->insn_count; pc++)
		if (relocate(load, &program->insns[pc]) < 0)
			return xdp_failure();
	return 0;
}

static int
read_licence(struct load *load)
{
	static const char *const compatible[] = {"GPL",		 "GPL v2",
						 "Dual BSD/GPL", "GPL and additional rights",
						 "Dual MIT/GPL", "Dual MPL/GPL"};
	char licence[128];
	int length = call_read_text(load->request->call, load->request->attr.license, licence,
				    sizeof(licence));

	for (size_t i = 0; length > 0 && i < RTE_DIM(compatible); i++)
		load->program->is_gpl |= strcmp(licence, compatible[i]) == 0;
	return length == -EFAULT ? fail_address("licence") : 0;
}

/* A probe that touches no memory and calls nothing means the same as an XDP program. */
static bool
only_computes(const struct program *program)
{
	for (uint32_t pc = 0; pc < program->insn_count; pc++) {
		uint8_t code = program->insns[pc].code;

		if (BPF_CLASS(code) == BPF_LDX || BPF_CLASS(code) == BPF_ST ||
		    BPF_CLASS(code) == BPF_STX || code == (BPF_JMP | BPF_CALL))
			return false;
	}
	return true;
}

/* As in the kernel, what is wrong with an extension shows when it is loaded. */
static int
try_on_target(struct load *load)
{
	const union bpf_attr *attr = &load->request->attr;
	struct extension extension = {load->program};

	load->target =
		object_of_descriptor(load->request->call, attr->attach_prog_fd, OBJECT_PROGRAM);
	if (load->target == NULL)
		return xdp_fail(EINVAL, "an extension needs the program that it is for");
	if (program_find_function(program_of(load->target), attr->attach_btf_id, &extension) < 0)
		return xdp_failure();
	return program_try_extension(program_of(load->target), &extension, load->warning);
}

static int
load_program(struct load *load)
{
	const union bpf_attr *attr = &load->request->attr;
	struct program *program = load->program;
	bool is_xdp = attr->prog_type == BPF_PROG_TYPE_XDP;

	*program = (struct program){
		.type = attr->prog_type,
		.attach_type = attr->expected_attach_type,
		.attach_btf_id = attr->attach_btf_id,
		.kind = attr->expected_attach_type == BPF_XDP_DEVMAP   ? XDP_ATTACH_DEVMAP
			: attr->expected_attach_type == BPF_XDP_CPUMAP ? XDP_ATTACH_CPUMAP
								       : XDP_ATTACH_PORT,
		.frags = attr->prog_flags & BPF_F_XDP_HAS_FRAGS,
		.insn_count = attr->insn_cnt,
	};
	if (check_request(load->request) < 0)
		return xdp_failure();
	rte_strlcpy(program->short_name, attr->prog_name, sizeof(program->short_name));
	rte_strlcpy(program->name, attr->prog_name, sizeof(program->name));
	if (read_licence(load) < 0 || read_insns(load) < 0 || read_types(load) < 0 ||
	    (program->type == BPF_PROG_TYPE_EXT && try_on_target(load) < 0))
		return xdp_failure();
	program->runs = is_xdp || (is_probe(attr) && only_computes(program));
	return program_compile(program, is_xdp ? load->warning : NULL);
}

/* Probes for a helper search the log for the kernel's first two words. */
static long
report_failure(const struct request *request, const struct log *log, int result)
{
	bool lacks_function = result == -EOPNOTSUPP;
	int logged = log_write(request, log, "%s%s\n", lacks_function ? "unknown func in " : "",
			       xdpmd_last_error());

	if (logged < 0)
		return logged;
	if (lacks_function && request->attr.insn_cnt > PROBE_INSNS_MAX)
		call_say(request->call, "%s", xdpmd_last_error());
	return lacks_function ? -EINVAL : request_outcome(request, result);
}

static long
finish(struct load *load, const struct log *log, int result)
{
	const struct request *request = load->request;

	if (result < 0) {
		program_free(load->program);
		object_put(load->target);
		return report_failure(request, log, result);
	}
	load->program->id = result;
	if (*load->warning != '\0')
		call_say(request->call, "warning: %s", load->warning);
	result = log_write(request, log, "processed %u insns\n", load->program->insn_count);

	struct object *object = program_add(load->program, load->target);

	if (result == 0)
		return object_give(request->call, object, O_RDWR);
	object_put(object);
	return result;
}

long
bpf_program_load_command(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;
	const struct log log = {attr->log_buf, attr->log_size, attr->log_level, LOG_TRUE_SIZE_AT};
	struct load load = {request};

	if (log_check(&log) < 0)
		return -EINVAL;
	if ((load.program = malloc(sizeof(*load.program))) == NULL)
		return -ENOMEM;

	long result = finish(&load, &log, load_program(&load));

	for (size_t i = 0; i < RTE_DIM(load.maps); i++)
		object_put(load.maps[i]);
	object_put(load.btf);
	return result;
}
