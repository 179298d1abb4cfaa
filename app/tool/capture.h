/* SPDX-License-Identifier: BSD-3-Clause */

/* Capture files of Ethernet frames. Times are in nanoseconds. */

#ifndef TOOL_CAPTURE_H
#define TOOL_CAPTURE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define NS_PER_US 1000

/* libpcap's headers clash with the kernel's over struct bpf_insn. */
struct pcap;
struct pcap_dumper;

struct captured_frame {
	const uint8_t *bytes;
	uint32_t length;
	uint32_t wire_length;
	struct timespec time;
};

struct capture {
	const char *path;
	struct pcap *handle;
	struct pcap_dumper *dumper; /* for writing */
	struct stat status;	    /* for reading */
	bool nanoseconds;	    /* the file keeps them */
	unsigned long frames;
};

/* "-" is standard input. */
int capture_open(struct capture *capture, const char *path);

/* True for a pipe and its like, which Ctrl-C from now on ends. */
bool capture_follow(const struct capture *capture);

/* Returns 1 for a frame, which is valid until the next call, and 0 at the end. */
int capture_read(struct capture *capture, struct captured_frame *frame);

int capture_create(struct capture *capture, const char *path, bool nanoseconds);
int capture_write(struct capture *capture, const struct captured_frame *frame);
int capture_flush(struct capture *capture);

/* Accepts a zeroed one. */
void capture_close(struct capture *capture);

bool is_same_file(const char *path, const struct stat *other);

#endif
