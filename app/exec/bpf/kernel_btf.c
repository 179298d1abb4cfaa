/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/kernel_btf.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <rte_bitops.h>

#include "xdp/base/error.h"
#include "xdp/helpers/table.h"
#include "xdp/loader/elf/kernel_types.h"
#include "xdp/maps/map.h"

#define TRACEPOINT_PREFIX "btf_trace_"
#define FIELDS_MAX 32

/*
 * Loaders compare a kfunc's prototype with the program's, by the kinds of its types. The letters
 * are those of the result and then of each argument: void, integer, and pointers to these, to a
 * structure and to an enum.
 */
static const struct {
	const char *name;
	const char *prototype;
} functions[] = {
	{"bpf_xdp_metadata_rx_timestamp", "iSI"},
	{"bpf_xdp_metadata_rx_hash", "iSIE"},
	{"bpf_xdp_metadata_rx_vlan_tag", "iSII"},
	{"bpf_dynptr_from_xdp", "iSiS"},
	{"bpf_dynptr_slice", "VSiVi"},
	{"bpf_dynptr_slice_rdwr", "VSiVi"},
	{"bpf_dynptr_adjust", "iSii"},
	{"bpf_dynptr_size", "iS"},
	{"bpf_dynptr_is_null", "iS"},
	{"bpf_dynptr_is_rdonly", "iS"},
	{"bpf_dynptr_clone", "iSS"},
	{"bpf_iter_num_new", "iSii"},
	{"bpf_iter_num_next", "IS"},
	{"bpf_iter_num_destroy", "vS"},
	{"bpf_rcu_read_lock", "v"},
	{"bpf_rcu_read_unlock", "v"},
	{"bpf_preempt_disable", "v"},
	{"bpf_preempt_enable", "v"},
};

static const char *const tracepoints[] = {
	"xdp_exception",      "xdp_bulk_tx",	    "xdp_redirect",
	"xdp_redirect_err",   "xdp_redirect_map",   "xdp_redirect_map_err",
	"xdp_cpumap_kthread", "xdp_cpumap_enqueue", "xdp_devmap_xmit",
};

struct builder {
	struct btf *btf;
	bool failed;
	int integers[2][4]; /* by sign, and by the logarithm of the size */
	int map_types;
};

static struct btf *built;
static uint32_t function_ids[RTE_DIM(functions)];

static int
added(struct builder *builder, int result)
{
	builder->failed |= result < 0;
	return RTE_MAX(result, 0);
}

static void
add_integers(struct builder *builder)
{
	static const char *const names[2][4] = {
		{"unsigned char", "unsigned short", "unsigned int", "unsigned long long"},
		{"signed char", "short", "int", "long long"}};

	for (int sign = 0; sign < 2; sign++)
		for (int log = 0; log < 4; log++)
			builder->integers[sign][log] =
				added(builder, btf__add_int(builder->btf, names[sign][log],
							    1 << log, sign ? BTF_INT_SIGNED : 0));
}

static int add_struct(struct builder *builder, const char *name,
		      const struct xdp_kernel_field *type);

static int
add_field_type(struct builder *builder, const struct xdp_kernel_field *field)
{
	if (field->is_map_type)
		return builder->map_types;

	int id = field->fields != NULL
			 ? add_struct(builder, NULL, field)
			 : builder->integers[field->is_signed][rte_log2_u32(field->size)];

	if (field->count == 0)
		return id;
	return added(builder,
		     btf__add_array(builder->btf, builder->integers[0][2], id, field->count));
}

/* Members may overlap, as those of the kernel's anonymous unions do. Loaders go by their names. */
static int
add_struct(struct builder *builder, const char *name, const struct xdp_kernel_field *type)
{
	int ids[FIELDS_MAX];
	unsigned int count = 0;

	for (; type->fields != NULL && type->fields[count].name != NULL && count < FIELDS_MAX;
	     count++)
		ids[count] = add_field_type(builder, &type->fields[count]);

	int id = added(builder, btf__add_struct(builder->btf, name, type->size));

	for (unsigned int i = 0; i < count; i++) {
		const struct xdp_kernel_field *field = &type->fields[i];

		added(builder,
		      btf__add_field(builder->btf, field->name, ids[i],
				     field->offset * CHAR_BIT + field->first_bit, field->bits));
	}
	return id;
}

static void
add_enumerator(struct builder *builder, const char *prefix, const char *word, bool in_capitals)
{
	char name[XDP_NAME_SIZE];
	uint32_t value;

	snprintf(name, sizeof(name), "%s%s", prefix, word);
	for (char *letter = name; in_capitals && *letter != '\0'; letter++)
		*letter = toupper(*letter);
	if (xdp_kernel_enumerator(name, &value))
		added(builder, btf__add_enum_value(builder->btf, name, value));
}

/* Programs ask for an enumerator to learn whether they may use a helper or a type of map. */
static int
add_enums(struct builder *builder)
{
	static const char *const actions[] = {"ABORTED", "DROP", "PASS", "TX", "REDIRECT"};
	const struct xdp_helper *helper;

	added(builder, btf__add_enum(builder->btf, "bpf_func_id", sizeof(uint32_t)));
	for (uint32_t id = 1; (helper = xdp_helper_by_id(id)) != NULL; id++)
		add_enumerator(builder, "BPF_FUNC_", helper->name + strlen("bpf_"), false);
	builder->map_types =
		added(builder, btf__add_enum(builder->btf, "bpf_map_type", sizeof(uint32_t)));
	for (uint32_t type = 0; type < XDP_MAP_TYPE_LIMIT; type++)
		add_enumerator(builder, "BPF_MAP_TYPE_", xdp_map_type_name(type), true);

	int id = added(builder, btf__add_enum(builder->btf, "xdp_action", sizeof(uint32_t)));

	for (size_t i = 0; i < RTE_DIM(actions); i++)
		add_enumerator(builder, "XDP_", actions[i], false);
	return id;
}

static void
add_functions(struct builder *builder, int some_struct, int some_enum)
{
	static const char letters[] = "viVISE";
	struct btf *btf = builder->btf;
	int ids[sizeof(letters)] = {0, builder->integers[1][2]};
	const int pointees[] = {ids[0], ids[1], some_struct, some_enum};

	for (size_t i = 0; i < RTE_DIM(pointees); i++)
		ids[2 + i] = added(builder, btf__add_ptr(btf, pointees[i]));
	for (size_t i = 0; i < RTE_DIM(functions); i++) {
		const char *letter = functions[i].prototype;
		int prototype = added(
			builder, btf__add_func_proto(btf, ids[strchr(letters, *letter) - letters]));

		while (*++letter != '\0')
			added(builder,
			      btf__add_func_param(btf, "argument",
						  ids[strchr(letters, *letter) - letters]));
		function_ids[i] = added(
			builder, btf__add_func(btf, functions[i].name, BTF_FUNC_STATIC, prototype));
	}
}

static void
add_tracepoints(struct builder *builder)
{
	int prototype = added(builder, btf__add_func_proto(builder->btf, 0));
	int pointer = added(builder, btf__add_ptr(builder->btf, prototype));
	char name[XDP_NAME_SIZE];

	for (size_t i = 0; i < RTE_DIM(tracepoints); i++) {
		snprintf(name, sizeof(name), TRACEPOINT_PREFIX "%s", tracepoints[i]);
		added(builder, btf__add_typedef(builder->btf, name, pointer));
	}
}

const struct btf *
kernel_btf(void)
{
	if (built != NULL)
		return built;

	struct builder builder = {btf__new_empty()};
	const struct xdp_kernel_field *type;
	int last_struct = 0;

	if (builder.btf != NULL) {
		/* Loaders take the size of a pointer from this type. */
		added(&builder,
		      btf__add_int(builder.btf, "long", sizeof(uint64_t), BTF_INT_SIGNED));
		add_integers(&builder);

		int last_enum = add_enums(&builder);

		for (uint32_t id = 1; (type = xdp_kernel_struct_by_id(id)) != NULL; id++)
			last_struct = add_struct(&builder, type->name, type);
		add_functions(&builder, last_struct, last_enum);
		add_tracepoints(&builder);
	}
	if (builder.btf != NULL && !builder.failed)
		return built = builder.btf;
	btf__free(builder.btf);
	xdp_fail_memory();
	return NULL;
}

const char *
kernel_function_name(uint32_t number)
{
	return number < RTE_DIM(functions) ? functions[number].name : NULL;
}

int
kernel_function_number(uint32_t id)
{
	for (size_t i = 0; i < RTE_DIM(functions); i++)
		if (function_ids[i] == id)
			return i;
	return -1;
}

const char *
kernel_tracepoint_name(uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(built, id);

	if (type == NULL || !btf_is_typedef(type))
		return NULL;
	return btf__name_by_offset(built, type->name_off) + strlen(TRACEPOINT_PREFIX);
}
