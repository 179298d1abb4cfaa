/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs code on a frame of the caller's, in buffers laid out as BPF_PROG_TEST_RUN has them. */

#ifndef XDP_VM_TEST_RUN_H
#define XDP_VM_TEST_RUN_H

#include "xdp/vm/execute.h"
#include "xdpmd.h"

/* What is left of a page after the kernel's head room and its reserve at the end. */
#define XDP_TEST_FIRST_BUFFER 3520

/* The further buffers of an xdp.frags program. */
#define XDP_TEST_FRAGMENT_SIZE 4096
#define XDP_TEST_FRAGMENTS_MAX 17

#define XDP_TEST_FRAME_MAX (XDP_TEST_FIRST_BUFFER + XDP_TEST_FRAGMENTS_MAX * XDP_TEST_FRAGMENT_SIZE)

/* xdpmd_program_test_run(), for compiled code. */
int xdp_code_test_run(struct xdp_code *code, struct xdpmd_test_run *test);

struct xdp_test_context {
	uint32_t ifindex; /* 0 for the loopback device */
	uint32_t queue;
	uint32_t metadata_length; /* in and out: it starts the frame that is given and returned */
};

/* The same with the context of a BPF_PROG_TEST_RUN. */
int xdp_code_test_run_with(struct xdp_code *code, struct xdpmd_test_run *test,
			   struct xdp_test_context *context);

/* The head room and the first size together must fit in 16 bits. Neither size is 0. */
struct xdp_test_buffers {
	uint16_t headroom;
	uint16_t first_size; /* how far the frame can reach from where it starts */
	uint16_t fragment_size;
};

/* The same in other buffers than the kernel's, such as a port's. */
int xdp_code_test_run_in(struct xdp_code *code, struct xdpmd_test_run *test,
			 const struct xdp_test_buffers *buffers);

#endif
