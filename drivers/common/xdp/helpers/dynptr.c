/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Dynptrs to the frame, to map values and to ring buffer records. Nothing stops a program from
 * forging one, so each use checks the bytes that it touches.
 */

#include <errno.h>
#include <string.h>

#include "xdp/helpers/calls.h"
#include "xdp/helpers/frame.h"
#include "xdp/maps/helpers.h"
#include "xdp/vm/checks.h"

#define DYNPTR_SIZE_MAX ((1u << 24) - 1)

/* The `base` of a dynptr to the frame. 0 is that of a null dynptr. */
#define BASE_FRAME 1

struct dynptr {
	uint64_t base;
	uint32_t offset;
	uint32_t size;
};

static struct dynptr
get(uint64_t address)
{
	struct dynptr dynptr;

	memcpy(&dynptr, xdp_pointer(address), sizeof(dynptr));
	return dynptr;
}

/* Stores the dynptr, or a null one if `result` is an error. */
static int
put(uint64_t address, struct dynptr dynptr, int result)
{
	if (result < 0)
		dynptr = (struct dynptr){0};
	memcpy(xdp_pointer(address), &dynptr, sizeof(dynptr));
	return result;
}

/* Narrows a dynptr to the bytes of one access. */
static int
narrow(struct dynptr *dynptr, uint32_t offset, uint32_t length)
{
	if (dynptr->base == 0)
		return -EINVAL;
	if (length > dynptr->size || offset > dynptr->size - length)
		return -E2BIG;
	dynptr->offset += offset;
	dynptr->size = length;
	return 0;
}

/* The bytes of a dynptr to memory, or NULL if they are not the program's. */
static void *
memory_of(const struct dynptr *dynptr, bool write)
{
	uint64_t address = dynptr->base + dynptr->offset;

	return xdp_run_owns(xdp_current_run(), address, dynptr->size, write) ? xdp_pointer(address)
									     : NULL;
}

XDP_HELPER(xdp_dynptr_from_mem)
{
	uint32_t size = r2;

	return put(r4, (struct dynptr){.base = r1, .size = size},
		   size > DYNPTR_SIZE_MAX ? -E2BIG
		   : r3 != 0		  ? -EINVAL
					  : 0);
}

XDP_HELPER(xdp_dynptr_from_xdp)
{
	struct dynptr dynptr = {.base = BASE_FRAME, .size = xdp_frame_length(xdp_pointer(r1))};

	return put(r3, dynptr, r2 != 0 ? -EINVAL : 0);
}

XDP_HELPER(xdp_ringbuf_reserve_dynptr)
{
	struct dynptr dynptr = {.size = r2};

	if (r3 == 0 && dynptr.size > DYNPTR_SIZE_MAX)
		return put(r4, dynptr, -E2BIG);
	dynptr.base = xdp_helper_ringbuf_reserve.call(r1, dynptr.size, r3, r5, 0);
	return put(r4, dynptr, dynptr.base == 0 ? -EINVAL : 0);
}

static int
end_record(const struct xdp_helper *ending, uint64_t address, uint64_t flags, uint64_t run)
{
	uint64_t record = get(address).base;

	/* First, since the dynptr may lie in the record. */
	put(address, (struct dynptr){0}, 0);
	return record != 0 ? ending->call(record, flags, run, 0, 0) : 0;
}

XDP_HELPER(xdp_ringbuf_submit_dynptr)
{
	return end_record(&xdp_helper_ringbuf_submit, r1, r2, r3);
}

XDP_HELPER(xdp_ringbuf_discard_dynptr)
{
	return end_record(&xdp_helper_ringbuf_discard, r1, r2, r3);
}

XDP_HELPER(xdp_dynptr_read)
{
	struct dynptr from = get(r3);
	int result = r5 != 0 ? -EINVAL : narrow(&from, r4, r2);

	if (result < 0 || from.size == 0)
		return result;
	if (from.base == BASE_FRAME)
		return xdp_frame_load(xdp_current_run(), from.offset, xdp_pointer(r1), from.size);

	const void *bytes = memory_of(&from, false);

	if (bytes == NULL)
		return -EFAULT;
	memmove(xdp_pointer(r1), bytes, from.size);
	return 0;
}

XDP_HELPER(xdp_dynptr_write)
{
	struct dynptr to = get(r1);
	int result = narrow(&to, r2, r4);

	if (result == 0 && r5 != 0)
		result = -EINVAL;
	if (result < 0 || to.size == 0)
		return result;
	if (to.base == BASE_FRAME)
		return xdp_frame_store(xdp_current_run(), to.offset, xdp_pointer(r3), to.size);

	void *bytes = memory_of(&to, true);

	if (bytes == NULL)
		return -EFAULT;
	memmove(bytes, xdp_pointer(r3), to.size);
	return 0;
}

XDP_HELPER(xdp_dynptr_data)
{
	struct dynptr dynptr = get(r1);

	if (narrow(&dynptr, r2, r3) < 0 || dynptr.base == BASE_FRAME)
		return 0;
	return dynptr.base + dynptr.offset;
}

/* Programs address only the first segment, so bytes beyond it come as a copy in the buffer. */
XDP_HELPER(xdp_dynptr_slice)
{
	const struct xdp_run *run = xdp_pointer(r5);
	struct dynptr dynptr = get(r1);

	if (narrow(&dynptr, r2, r4) < 0)
		return 0;
	if (dynptr.base != BASE_FRAME)
		return dynptr.base + dynptr.offset;
	if (run->data + dynptr.offset + dynptr.size <= run->data_end)
		return run->data + dynptr.offset;
	if (r3 == 0 || xdp_frame_load(run, dynptr.offset, xdp_pointer(r3), dynptr.size) < 0)
		return 0;
	return r3;
}

XDP_HELPER(xdp_dynptr_adjust)
{
	struct dynptr dynptr = get(r1);
	uint32_t start = r2, end = r3;

	if (dynptr.base == 0 || start > end)
		return -EINVAL;
	return narrow(&dynptr, start, end - start) < 0 ? -ERANGE : put(r1, dynptr, 0);
}

XDP_HELPER(xdp_dynptr_size)
{
	struct dynptr dynptr = get(r1);

	return dynptr.base == 0 ? (uint32_t)-EINVAL : dynptr.size;
}

XDP_HELPER(xdp_dynptr_is_null)
{
	return get(r1).base == 0;
}

XDP_HELPER(xdp_dynptr_is_rdonly)
{
	return false;
}

XDP_HELPER(xdp_dynptr_clone)
{
	struct dynptr dynptr = get(r1);

	return put(r2, dynptr, dynptr.base == 0 ? -EINVAL : 0);
}
