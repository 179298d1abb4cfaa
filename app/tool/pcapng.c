/* SPDX-License-Identifier: BSD-3-Clause */

/* The names are those of the pcapng specification. Numbers are in the host's order, as it allows.
 */

#include "pcapng.h"

#include <string.h>

#include <rte_common.h>

#define SECTION_HEADER_BLOCK 0x0a0d0d0a
#define INTERFACE_DESCRIPTION_BLOCK 1
#define INTERFACE_STATISTICS_BLOCK 5
#define ENHANCED_PACKET_BLOCK 6

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define LINKTYPE_ETHERNET 1
#define VERDICT_EBPF_XDP 2
#define FILTER_IS_TEXT 0
#define FILTER_TEXT_MAX 4096

enum option_code {
	OPT_COMMENT = 1,
	SHB_USERAPPL = 4,
	IF_NAME = 2,
	IF_DESCRIPTION = 3,
	IF_TSRESOL = 9,
	IF_FILTER = 11,
	EPB_DROPCOUNT = 4,
	EPB_QUEUE = 6,
	EPB_VERDICT = 7,
	ISB_IFDROP = 5,
	ISB_USRDELIV = 8,
};

struct bytes {
	const void *start;
	size_t size;
};

/* One without bytes is left out. */
struct block_option {
	uint16_t code;
	struct bytes value;
};

#define BYTES(object) ((struct bytes){&(object), sizeof(object)})

static struct bytes
text(const char *string)
{
	return (struct bytes){string, strlen(string)};
}

static size_t
padded(struct bytes bytes)
{
	return RTE_ALIGN_CEIL(bytes.size, sizeof(uint32_t));
}

static void
put(FILE *out, struct bytes bytes)
{
	fwrite(bytes.start, 1, bytes.size, out);
	fwrite("\0\0\0", 1, padded(bytes) - bytes.size, out);
}

static void
put_block(FILE *out, uint32_t type, struct bytes fields, struct bytes data,
	  const struct block_option *options, size_t count)
{
	const uint32_t end_of_options = 0;
	uint32_t size = 4 * sizeof(uint32_t) + padded(fields) + padded(data);

	for (size_t i = 0; i < count; i++)
		size += options[i].value.size > 0 ? sizeof(uint32_t) + padded(options[i].value) : 0;
	put(out, BYTES(type));
	put(out, BYTES(size));
	put(out, fields);
	put(out, data);
	for (size_t i = 0; i < count; i++) {
		const uint16_t head[] = {options[i].code, options[i].value.size};

		if (options[i].value.size == 0)
			continue;
		put(out, BYTES(head));
		put(out, options[i].value);
	}
	put(out, BYTES(end_of_options));
	put(out, BYTES(size));
}

void
pcapng_begin(FILE *out, const char *port, const char *description, const char *filter)
{
	const struct {
		uint32_t magic;
		uint16_t major, minor;
		int64_t length;
	} section = {BYTE_ORDER_MAGIC, 1, 0, -1};
	const struct {
		uint16_t link_type, reserved;
		uint32_t snap_length;
	} interface = {LINKTYPE_ETHERNET, 0, CAPTURE_SNAP_LENGTH};
	const uint8_t nanoseconds = 9;
	char typed_filter[FILTER_TEXT_MAX] = {FILTER_IS_TEXT};

	if (filter != NULL)
		snprintf(typed_filter + 1, sizeof(typed_filter) - 1, "%s", filter);

	const struct block_option options[] = {
		{IF_NAME, text(port)},
		{IF_DESCRIPTION, text(description)},
		{IF_TSRESOL, BYTES(nanoseconds)},
		{IF_FILTER, {typed_filter, filter != NULL ? 1 + strlen(typed_filter + 1) : 0}},
	};

	put_block(out, SECTION_HEADER_BLOCK, BYTES(section), text(""),
		  &(struct block_option){SHB_USERAPPL, text("xdpmd " XDPMD_VERSION)}, 1);
	put_block(out, INTERFACE_DESCRIPTION_BLOCK, BYTES(interface), text(""), options,
		  RTE_DIM(options));
}

void
pcapng_add_frame(FILE *out, const struct capture_buffer *frame, const char *comment, uint64_t lost)
{
	const struct capture_record *record = &frame->record;
	const uint32_t fields[] = {0, record->time_ns >> 32, record->time_ns, record->captured,
				   record->length};
	const struct __attribute__((packed)) {
		uint8_t type;
		uint64_t value;
	} verdict = {VERDICT_EBPF_XDP, record->verdict};
	const uint32_t queue = record->queue;
	const struct block_option options[] = {
		{OPT_COMMENT, text(comment)},
		{EPB_DROPCOUNT, {&lost, lost > 0 ? sizeof(lost) : 0}},
		{EPB_QUEUE, BYTES(queue)},
		{EPB_VERDICT, BYTES(verdict)},
	};

	put_block(out, ENHANCED_PACKET_BLOCK, BYTES(fields),
		  (struct bytes){frame->rest, record->captured}, options, RTE_DIM(options));
}

void
pcapng_end(FILE *out, uint64_t time_ns, uint64_t frames, uint64_t lost)
{
	const uint32_t fields[] = {0, time_ns >> 32, time_ns};
	const struct block_option options[] = {{ISB_IFDROP, BYTES(lost)},
					       {ISB_USRDELIV, BYTES(frames)}};

	put_block(out, INTERFACE_STATISTICS_BLOCK, BYTES(fields), text(""), options,
		  RTE_DIM(options));
}
