/* SPDX-License-Identifier: BSD-3-Clause */

#include "savefile.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pcap/pcap.h>

#include "xdp/base/error.h"

#define SNAP_LENGTH 262144
#define MAGIC_SIZE 4

static volatile sig_atomic_t stream_fd, interrupted;

/* A read that is waiting starts again, and finds the end. */
static void
end_stream(int signal_number)
{
	int former_errno = errno;

	(void)signal_number;
	interrupted = true;
	dup2(open("/dev/null", O_RDONLY), stream_fd);
	errno = former_errno;
}

static bool
starts_with(FILE *file, const char *magic)
{
	char start[MAGIC_SIZE];

	return pread(fileno(file), start, sizeof(start), 0) == sizeof(start) &&
	       memcmp(start, magic, strlen(magic)) == 0;
}

static int
fail_unreadable(FILE *file, const char *error)
{
	static const char *const packers[][2] = {
		{"\x1f\x8b", "zcat"}, {"\x28\xb5\x2f\xfd", "zstdcat"}, {"\3757zX", "xzcat"}};

	for (size_t i = 0; i < sizeof(packers) / sizeof(packers[0]); i++)
		if (starts_with(file, packers[i][0]))
			return xdp_fail(EINVAL, "is compressed: pipe it through %s into --pcap -",
					packers[i][1]);
	if (feof(file))
		return xdp_fail(EINVAL, "the capture is truncated, inside its header");
	return xdp_fail(EINVAL, "is not a pcap or pcapng capture (%s)", error);
}

/*
 * A pcapng file without frames need not name an interface, but libpcap refuses it, and gives no
 * code. So this compares the message with what libpcap says of a bare Section Header Block.
 */
static bool
means_no_interface(const char *error)
{
	uint32_t block[] = {0x0a0d0d0a, 28, 0x1a2b3c4d, 1, UINT32_MAX, UINT32_MAX, 28};
	char expected[PCAP_ERRBUF_SIZE] = "";
	FILE *file = fmemopen(block, sizeof(block), "rb");

	if (file != NULL && pcap_fopen_offline(file, expected) == NULL)
		fclose(file);
	return strcmp(error, expected) == 0;
}

static int
start_reading(struct savefile *capture, FILE *file)
{
	char error[PCAP_ERRBUF_SIZE];
	int first = getc(file);

	if (first == EOF)
		return ferror(file) ? xdp_fail(errno, "%s", strerror(errno))
				    : xdp_fail(EINVAL, "the file is empty, so it is not a capture");
	ungetc(first, file);
	capture->nanoseconds =
		starts_with(file, "\xa1\xb2\x3c\x4d") || starts_with(file, "\x4d\x3c\xb2\xa1");
	capture->handle =
		pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	return capture->handle != NULL || means_no_interface(error) ? 0
								    : fail_unreadable(file, error);
}

int
savefile_open(struct savefile *capture, const char *path)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");

	capture->path = file == stdin ? "standard input" : path;
	if (file == NULL)
		return xdp_fail(errno, "%s: %s", path, strerror(errno));
	fstat(fileno(file), &capture->status);

	int result = start_reading(capture, file);

	if (capture->handle == NULL) {
		fclose(file);
		return result < 0 ? xdp_fail_in(result, "%s", capture->path) : 0;
	}

	int link_type = pcap_datalink(capture->handle);

	if (link_type != DLT_EN10MB)
		return xdp_fail(EINVAL, "%s: its link type is %s, but XDP needs Ethernet frames",
				capture->path, pcap_datalink_val_to_description_or_dlt(link_type));
	return 0;
}

bool
savefile_follow(const struct savefile *capture)
{
	const struct sigaction stop = {.sa_handler = end_stream,
				       .sa_flags = SA_RESETHAND | SA_RESTART};

	if (capture->handle == NULL || S_ISREG(capture->status.st_mode))
		return false;
	stream_fd = fileno(pcap_file(capture->handle));
	sigaction(SIGINT, &stop, NULL);
	return true;
}

int
savefile_read(struct savefile *capture, struct captured_frame *frame)
{
	struct pcap_pkthdr *header;
	int result = capture->handle != NULL ? pcap_next_ex(capture->handle, &header, &frame->bytes)
					     : PCAP_ERROR_BREAK;

	if (result == PCAP_ERROR_BREAK || (result != 1 && interrupted))
		return 0;
	capture->frames++;
	if (result != 1) {
		const char *error = pcap_geterr(capture->handle);

		return xdp_fail(EINVAL, "%s: the capture is %s at frame %lu (%s)", capture->path,
				feof(pcap_file(capture->handle)) ? "truncated" : "unreadable",
				capture->frames, error);
	}
	frame->length = header->caplen;
	frame->wire_length = header->len;
	frame->time = (struct timespec){header->ts.tv_sec, header->ts.tv_usec};
	return 1;
}

bool
is_same_file(const char *path, const struct stat *other)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino;
}

bool
is_standard_output(const char *path)
{
	struct stat output;

	return strcmp(path, "-") == 0 ||
	       (fstat(STDOUT_FILENO, &output) == 0 && is_same_file(path, &output) &&
		!is_same_file("/dev/null", &output));
}

int
savefile_create(struct savefile *capture, const char *path, bool nanoseconds)
{
	if (is_standard_output(path))
		return xdp_fail(EINVAL,
				"--out needs a file of its own: standard output has the results");
	/* A reader of the results that leaves early must not cut the capture short. */
	signal(SIGPIPE, SIG_IGN);
	capture->path = path;
	capture->nanoseconds = nanoseconds;
	capture->handle = pcap_open_dead_with_tstamp_precision(
		DLT_EN10MB, SNAP_LENGTH,
		nanoseconds ? PCAP_TSTAMP_PRECISION_NANO : PCAP_TSTAMP_PRECISION_MICRO);
	if (capture->handle == NULL)
		return xdp_fail_memory();
	capture->dumper = pcap_dump_open(capture->handle, path);
	return capture->dumper != NULL ? 0 : xdp_fail(EIO, "%s", pcap_geterr(capture->handle));
}

static int
check_written(const struct savefile *capture)
{
	if (ferror(pcap_dump_file(capture->dumper)))
		return xdp_fail(EIO, "%s cannot be written: %s", capture->path, strerror(errno));
	return 0;
}

int
savefile_write(struct savefile *capture, const struct captured_frame *frame)
{
	struct pcap_pkthdr header = {
		.ts = {frame->time.tv_sec,
		       frame->time.tv_nsec / (capture->nanoseconds ? 1 : NS_PER_US)},
		.caplen = frame->length < SNAP_LENGTH ? frame->length : SNAP_LENGTH,
		.len = frame->wire_length,
	};

	pcap_dump((u_char *)capture->dumper, &header, frame->bytes);
	capture->frames++;
	return check_written(capture);
}

int
savefile_flush(struct savefile *capture)
{
	pcap_dump_flush(capture->dumper);
	return check_written(capture);
}

void
savefile_close(struct savefile *capture)
{
	if (capture->dumper != NULL)
		pcap_dump_close(capture->dumper);
	if (capture->handle != NULL)
		pcap_close(capture->handle);
}
