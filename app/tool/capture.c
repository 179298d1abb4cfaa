/* SPDX-License-Identifier: BSD-3-Clause */

#include "capture.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pcap/pcap.h>

#include "xdp/error.h"

#define SNAP_LENGTH 262144
#define NANOSECOND_MAGIC 0xa1b23c4du
#define NS_PER_US 1000

static bool
has_nanoseconds(FILE *file)
{
	uint32_t magic = 0;

	return pread(fileno(file), &magic, sizeof(magic), 0) == sizeof(magic) &&
	       (magic == NANOSECOND_MAGIC || magic == __builtin_bswap32(NANOSECOND_MAGIC));
}

static int
start_reading(struct capture *capture, FILE *file)
{
	char error[PCAP_ERRBUF_SIZE];
	int first = getc(file);

	if (first == EOF)
		return ferror(file) ? xdp_fail(errno, "%s", strerror(errno))
				    : xdp_fail(EINVAL, "the file is empty, so it is not a capture");
	ungetc(first, file);
	capture->nanoseconds = has_nanoseconds(file);
	capture->handle =
		pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (capture->handle != NULL)
		return 0;
	if (strstr(error, "truncated") != NULL)
		return xdp_fail(EINVAL, "the capture is truncated, inside its header");
	return xdp_fail(EINVAL, "is not a pcap or pcapng capture (%s)", error);
}

int
capture_open(struct capture *capture, const char *path)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");

	capture->path = path;
	if (file == NULL)
		return xdp_fail(errno, "%s: %s", path, strerror(errno));

	int result = start_reading(capture, file);

	if (result < 0) {
		fclose(file);
		return xdp_fail_in(result, "%s", path);
	}

	int link_type = pcap_datalink(capture->handle);

	if (link_type != DLT_EN10MB)
		return xdp_fail(EINVAL, "%s: its link type is %s, but XDP needs Ethernet frames",
				path, pcap_datalink_val_to_description_or_dlt(link_type));
	return 0;
}

int
capture_read(struct capture *capture, struct captured_frame *frame)
{
	struct pcap_pkthdr *header;
	int result = pcap_next_ex(capture->handle, &header, &frame->bytes);

	if (result == PCAP_ERROR_BREAK)
		return 0;
	capture->frames++;
	if (result != 1) {
		const char *error = pcap_geterr(capture->handle);

		return xdp_fail(EINVAL, "%s: the capture is %s at frame %lu (%s)", capture->path,
				strstr(error, "truncated") != NULL ? "truncated" : "unreadable",
				capture->frames, error);
	}
	frame->length = header->caplen;
	frame->wire_length = header->len;
	frame->time = (struct timespec){header->ts.tv_sec, header->ts.tv_usec};
	return 1;
}

int
capture_create(struct capture *capture, const char *path, bool nanoseconds)
{
	capture->path = path;
	capture->nanoseconds = nanoseconds;
	capture->handle = pcap_open_dead_with_tstamp_precision(
		DLT_EN10MB, SNAP_LENGTH,
		nanoseconds ? PCAP_TSTAMP_PRECISION_NANO : PCAP_TSTAMP_PRECISION_MICRO);
	if (capture->handle == NULL)
		return xdp_fail_memory();
	if (strcmp(path, "-") == 0)
		return xdp_fail(EINVAL, "--out needs a file: standard output has the results");
	capture->dumper = pcap_dump_open(capture->handle, path);
	return capture->dumper != NULL ? 0 : xdp_fail(EIO, "%s", pcap_geterr(capture->handle));
}

void
capture_write(struct capture *capture, const struct captured_frame *frame)
{
	struct pcap_pkthdr header = {
		.ts = {frame->time.tv_sec,
		       frame->time.tv_nsec / (capture->nanoseconds ? 1 : NS_PER_US)},
		.caplen = frame->length < SNAP_LENGTH ? frame->length : SNAP_LENGTH,
		.len = frame->wire_length,
	};

	pcap_dump((u_char *)capture->dumper, &header, frame->bytes);
	capture->frames++;
}

int
capture_flush(struct capture *capture)
{
	if (pcap_dump_flush(capture->dumper) == 0 && !ferror(pcap_dump_file(capture->dumper)))
		return 0;
	return xdp_fail(EIO, "%s cannot be written: %s", capture->path, strerror(errno));
}

void
capture_close(struct capture *capture)
{
	if (capture->dumper != NULL)
		pcap_dump_close(capture->dumper);
	if (capture->handle != NULL)
		pcap_close(capture->handle);
}
