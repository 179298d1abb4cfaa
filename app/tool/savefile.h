/* SPDX-License-Identifier: BSD-3-Clause */

/* Capture files of Ethernet frames, as libpcap reads and writes them. Times are in nanoseconds. */

#ifndef TOOL_SAVEFILE_H
#define TOOL_SAVEFILE_H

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

struct savefile {
	const char *path;
	struct pcap *handle;
	struct pcap_dumper *dumper; /* for writing */
	struct stat status;	    /* for reading */
	bool nanoseconds;	    /* the file keeps them */
	unsigned long frames;
};

/* "-" is standard input. */
int savefile_open(struct savefile *capture, const char *path);

/* True for a pipe and its like, which Ctrl-C from now on ends. */
bool savefile_follow(const struct savefile *capture);

/* Returns 1 for a frame, which is valid until the next call, and 0 at the end. */
int savefile_read(struct savefile *capture, struct captured_frame *frame);

int savefile_create(struct savefile *capture, const char *path, bool nanoseconds);
int savefile_write(struct savefile *capture, const struct captured_frame *frame);
int savefile_flush(struct savefile *capture);

/* Accepts a zeroed one. */
void savefile_close(struct savefile *capture);

bool is_same_file(const char *path, const struct stat *other);

/* "-", or any other name for it. */
bool is_standard_output(const char *path);

#endif
