/* SPDX-License-Identifier: BSD-3-Clause */

/* What clients can find out about a program. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_jhash.h>

#include "exec/bpf/programs.h"

/* Like the kernel's, it does not depend on which maps the program has got. */
static void
make_tag(const struct program *program, uint8_t tag[BPF_TAG_SIZE])
{
	uint32_t halves[2] = {0};

	for (uint32_t pc = 0; pc < program->insn_count; pc++) {
		struct bpf_insn insn = program->insns[pc];

		if (insn_names_map(&insn))
			insn.imm = 0;
		rte_jhash_2hashes(&insn, sizeof(insn), &halves[0], &halves[1]);
	}
	memcpy(tag, halves, BPF_TAG_SIZE);
}

static int
describe(uint32_t id, struct session_program *description)
{
	struct exchange exchange = {{SESSION_PROGRAM_DESCRIBE, .id = id}};

	if (application_ask(&exchange) < 0)
		return xdp_failure();
	memcpy(description, exchange.body, sizeof(*description));
	return 0;
}

/* `*count` is the client's room, and then how many there are. */
static int
write_list(const struct call *call, uint64_t address, uint32_t *count, const void *items,
	   uint32_t item_count, size_t item_size)
{
	size_t size = RTE_MIN(*count, item_count) * item_size;

	*count = item_count;
	return call_write(call, address, items, size);
}

/* A dump names a map by its id. */
static int
write_insns(const struct call *call, const struct program *program, const uint32_t *map_ids,
	    struct bpf_prog_info *info)
{
	size_t size = program->insn_count * sizeof(struct bpf_insn);
	struct bpf_insn *insns = info->xlated_prog_len > 0 ? malloc(size + 1) : NULL;

	if (insns == NULL && info->xlated_prog_len > 0)
		return -ENOMEM;
	for (uint32_t pc = 0; insns != NULL && pc < program->insn_count; pc++) {
		struct bpf_insn *insn = &insns[pc];

		*insn = program->insns[pc];
		if (!insn_names_map(insn) || (uint32_t)insn->imm >= PROGRAM_MAPS_MAX)
			continue;
		insn->imm = map_ids[insn->imm];
		insn->src_reg = insn->src_reg == BPF_PSEUDO_MAP_IDX ? BPF_PSEUDO_MAP_FD
								    : BPF_PSEUDO_MAP_VALUE;
	}

	int result =
		write_list(call, info->xlated_prog_insns, &info->xlated_prog_len, insns, size, 1);

	free(insns);
	return result;
}

static bool
takes_records(uint32_t count, uint32_t *given_size, size_t size)
{
	bool takes = (count == 0 && *given_size == 0) || *given_size == size;

	*given_size = size;
	return takes;
}

static int
write_lists(const struct call *call, const struct program *program, struct bpf_prog_info *info)
{
	uint32_t map_ids[PROGRAM_MAPS_MAX];
	uint8_t tag[BPF_TAG_SIZE];

	if (!takes_records(info->nr_func_info, &info->func_info_rec_size,
			   sizeof(*program->functions)) ||
	    !takes_records(info->nr_line_info, &info->line_info_rec_size,
			   sizeof(*program->lines)) ||
	    !takes_records(info->nr_jited_line_info, &info->jited_line_info_rec_size,
			   sizeof(uint64_t)))
		return -EINVAL;
	programs_lock();
	uint32_t map_count = program->map_count;

	memcpy(map_ids, program->map_ids, sizeof(map_ids));
	programs_unlock();
	make_tag(program, tag);
	memcpy(info->tag, tag, sizeof(tag));
	if (write_list(call, info->map_ids, &info->nr_map_ids, map_ids, map_count,
		       sizeof(*map_ids)) ||
	    write_list(call, info->prog_tags, &info->nr_prog_tags, tag, 1, sizeof(tag)) ||
	    write_list(call, info->func_info, &info->nr_func_info, program->functions,
		       program->function_count, sizeof(*program->functions)) ||
	    write_list(call, info->line_info, &info->nr_line_info, program->lines,
		       program->line_count, sizeof(*program->lines)))
		return -EFAULT;
	return write_insns(call, program, map_ids, info);
}

long
program_write_info(const struct request *request, struct object *object)
{
	const struct program *program = program_of(object);
	struct session_program loaded;
	struct bpf_prog_info info;
	int result = info_read(request, &info, sizeof(info));

	if (result < 0 || (result = describe(object->id, &loaded)) < 0 ||
	    (result = write_lists(request->call, program, &info)) < 0)
		return result;
	info.type = program->type;
	info.id = object->id;
	info.load_time = loaded.load_time_ns;
	info.created_by_uid = geteuid();
	info.gpl_compatible = program->is_gpl;
	info.btf_id = program->btf_id;
	info.attach_btf_id = program->attach_btf_id;
	info.verified_insns = program->insn_count;
	memcpy(info.name, program->short_name, sizeof(info.name));

	/* The machine code stays in the application. The kernel hides its own in the same way. */
	info.jited_prog_len = loaded.jit_size;
	info.jited_prog_insns = 0;
	info.nr_jited_ksyms = info.nr_jited_func_lens = info.nr_jited_line_info = 0;
	info.ifindex = info.attach_btf_obj_id = 0;
	info.netns_dev = info.netns_ino = 0;
	info.run_time_ns = info.run_cnt = info.recursion_misses = 0;
	return info_write(request, &info, sizeof(info));
}

void
program_print_fdinfo(struct object *object, int fd)
{
	const struct program *program = program_of(object);
	struct session_program loaded;
	rte_be64_t tag;

	make_tag(program, (uint8_t *)&tag);
	if (describe(object->id, &loaded) == 0)
		dprintf(fd,
			"prog_type:\t%u\nprog_jited:\t%d\nprog_tag:\t%016" PRIx64
			"\nmemlock:\t%zu\n"
			"prog_id:\t%u\nverified_insns:\t%u\n",
			program->type, loaded.jit_size > 0, rte_be_to_cpu_64(tag),
			(size_t)loaded.jit_size + program->insn_count * sizeof(struct bpf_insn),
			object->id, program->insn_count);
}
