/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Compares every XDP program of an object that the host kernel loads, on generated frames.
 * Prints one line for each program, which starts with its outcome.
 */

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/btf.h>
#include <rte_common.h>

#include "support/kernel.h"
#include "traffic.h"
#include "differential.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"

#define EXIT_USAGE 2
#define EXIT_SKIPPED 77

static const char *ignored_map;
static unsigned long frames = 2000;

static int
compare_runs(struct differential *diff, const struct bpf_program *program, char *summary,
	     size_t size)
{
	unsigned int verdicts[XDP_REDIRECT + 2] = {0};
	uint8_t frame[TRAFFIC_FRAME_MAX];
	uint64_t seed = 1;

	for (unsigned long i = 0; i < frames; i++) {
		uint32_t length = traffic_next(&seed, frame);

		if (diff_run(diff, program, frame, length, 1) < 0)
			return xdp_fail_in(-1, "frame %lu of %u bytes", i, length);
		verdicts[RTE_MIN(diff->verdict, XDP_REDIRECT + 1u)]++;
	}
	snprintf(summary, size, "aborted %u, drop %u, pass %u, tx %u, redirect %u, other %u",
		 verdicts[0], verdicts[1], verdicts[2], verdicts[3], verdicts[4], verdicts[5]);
	return diff_compare_maps(diff, ignored_map);
}

/* Returns whether xdpmd did as well as the kernel. */
static bool
report(struct differential *diff, enum diff_outcome outcome, const char *path, const char *name)
{
	const char *word = outcome == DIFF_KERNEL_REFUSES ? "not-in-kernel" : "refused";
	const char *detail = xdpmd_last_error();
	bool good = outcome == DIFF_KERNEL_REFUSES;
	char summary[128] = "";

	if (outcome == DIFF_LOADED) {
		const struct bpf_program *program =
			bpf_object__find_program_by_name(diff->kernel, name);
		bool runs = diff_can_run(program);

		good = !runs || compare_runs(diff, program, summary, sizeof(summary)) == 0;
		word = !runs ? "loaded" : good ? "equal" : "different";
		detail = good ? summary : xdpmd_last_error();
	}
	printf("%s %s %s: %s\n", word, basename(path), name, detail);
	return good;
}

/* The kernel's selftests tag the programs that it must refuse. None of them may ever run. */
static bool
is_meant_to_fail(const struct btf *btf, const char *name)
{
	for (uint32_t id = 1; btf != NULL && id < btf__type_cnt(btf); id++) {
		const struct btf_type *tag = btf__type_by_id(btf, id);

		if (btf_is_decl_tag(tag) &&
		    strcmp(btf__name_by_offset(btf, tag->name_off),
			   "comment:test_expect_failure") == 0 &&
		    strcmp(btf__name_by_offset(btf, btf__type_by_id(btf, tag->type)->name_off),
			   name) == 0)
			return true;
	}
	return false;
}

static bool
compare_object(const struct diff_source *source, struct bpf_object *listing)
{
	struct differential whole, single;
	/* Programs that call each other load only together. */
	bool together = diff_load(&whole, source) == DIFF_LOADED, good = true;
	struct bpf_program *program;

	bpf_object__for_each_program(program, listing) {
		enum bpf_prog_type type = bpf_program__type(program);
		struct diff_source one = *source;

		one.program = bpf_program__name(program);
		if ((type != BPF_PROG_TYPE_XDP && type != BPF_PROG_TYPE_UNSPEC) ||
		    is_meant_to_fail(bpf_object__btf(listing), one.program))
			continue;
		if (together) {
			good &= report(&whole, DIFF_LOADED, one.path, one.program);
			continue;
		}
		good &= report(&single, diff_load(&single, &one), one.path, one.program);
		diff_close(&single);
	}
	diff_close(&whole);
	return good;
}

int
main(int argc, char **argv)
{
	struct diff_source source = {0};
	int option;

	while ((option = getopt(argc, argv, "m:k:i:n:")) != -1 && option != '?') {
		if (option == 'm')
			source.maps_file = optarg;
		else if (option == 'k')
			source.kernel_path = optarg;
		else if (option == 'i')
			ignored_map = optarg;
		else
			frames = strtoul(optarg, NULL, 10);
	}
	if (option == '?' || optind != argc - 1) {
		fputs("usage: compare [-m MAPS_FILE] [-k TWIN_FOR_KERNEL] [-i IGNORED_MAP] [-n "
		      "FRAMES] "
		      "OBJECT\n",
		      stderr);
		return EXIT_USAGE;
	}
	source.path = argv[optind];
	if (kernel_enter() < 0 || xdp_interface_standalone() < 0) {
		fprintf(stderr, "%s\n", xdpmd_last_error());
		return EXIT_SKIPPED;
	}
	libbpf_set_print(NULL);

	struct bpf_object *listing = bpf_object__open(source.kernel_path ?: source.path);

	if (listing == NULL) {
		printf("not-in-kernel %s: libbpf cannot open it\n", basename(source.path));
		return EXIT_SUCCESS;
	}

	bool good = compare_object(&source, listing);

	bpf_object__close(listing);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
