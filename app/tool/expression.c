/* SPDX-License-Identifier: BSD-3-Clause */

#include "expression.h"

#include <errno.h>

#include <pcap/pcap.h>

#include "port/datapath/capture_filter.h"
#include "port/datapath/capture_record.h"
#include "xdp/base/error.h"
#include "xdp/values/json.h"

static json_t *
list_instructions(const struct bpf_program *program)
{
	if (program->bf_len > CAPTURE_FILTER_MAX) {
		xdp_fail(E2BIG, "--filter takes %u instructions, over the limit of %d",
			 program->bf_len, CAPTURE_FILTER_MAX);
		return NULL;
	}

	json_t *list = json_array();

	for (const struct bpf_insn *insn = program->bf_insns;
	     insn < program->bf_insns + program->bf_len; insn++) {
		json_int_t head = insn->code << 16 | insn->jt << 8 | insn->jf;

		list = xdp_json_append(list, json_integer(head << 32 | insn->k));
	}
	if (list == NULL)
		xdp_fail_memory();
	return list;
}

json_t *
compile_expression(const char *text)
{
	pcap_t *handle = pcap_open_dead(DLT_EN10MB, CAPTURE_SNAP_LENGTH);
	struct bpf_program program;
	json_t *list = NULL;

	if (handle == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	if (pcap_compile(handle, &program, text, true, PCAP_NETMASK_UNKNOWN) == 0) {
		list = list_instructions(&program);
		pcap_freecode(&program);
	} else {
		xdp_fail(EINVAL, "--filter: %s", pcap_geterr(handle));
	}
	pcap_close(handle);
	return list;
}
