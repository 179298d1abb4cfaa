/* SPDX-License-Identifier: BSD-3-Clause */

/* Clients that are busy, interrupted or faulty: unruly MODE. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "require.h"

#define ENTRIES 4000
#define THREADS 8
#define SIGNAL_INTERVAL_US 200
#define SCRIBBLES 200

static volatile sig_atomic_t signals;

static int
create_hash(void)
{
	int map = bpf_map_create(BPF_MAP_TYPE_HASH, "unruly", 4, 4, ENTRIES, NULL);

	require(map >= 0, "bpf_map_create");
	return map;
}

static void
count_signal(int number)
{
	(void)number;
	signals++;
}

/* A call that took effect and was made again would give EEXIST. */
static void
insert_under_signals(int flags)
{
	const struct sigaction action = {.sa_handler = count_signal, .sa_flags = flags};
	const struct itimerval often = {{0, SIGNAL_INTERVAL_US}, {0, SIGNAL_INTERVAL_US}};
	int map = create_hash(), result;

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (uint32_t key = 0; key < ENTRIES; key++) {
		do
			result = bpf_map_update_elem(map, &key, &key, BPF_NOEXIST);
		while (result == -EINTR && flags != SA_RESTART);
		require(result == 0, "insert");
	}
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
	require(signals > 0, "no signal came");
	printf("%d inserted once\n", ENTRIES);
}

static void
restart(void)
{
	insert_under_signals(SA_RESTART);
}

static void
interrupt(void)
{
	insert_under_signals(0);
}

/* An answer or a descriptor that went to another thread would show. */
static void *
use_own_maps(void *rounds)
{
	uint32_t own = gettid(), found;

	for (uintptr_t round = 0; round < (uintptr_t)rounds; round++) {
		int map = create_hash();

		for (uint32_t key = 0; key < 10; key++)
			require(bpf_map_update_elem(map, &key, &own, BPF_NOEXIST) == 0 &&
					bpf_map_lookup_elem(map, &key, &found) == 0 && found == own,
				"own map");
		close(map);
	}
	return NULL;
}

static void
run_threads(uintptr_t rounds)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		require(pthread_create(&threads[i], NULL, use_own_maps, (void *)rounds) == 0,
			"thread");
	puts("ready");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void
crowd(void)
{
	run_threads(20);
}

static void
endless(void)
{
	run_threads(UINTPTR_MAX);
}

/* Stores wherever it can, and tries to take the file from under the application. */
static void
spoil(int map, size_t size)
{
	uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	uint8_t noise[3 * 4096];

	require(bytes != MAP_FAILED, "mmap");
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = random();
	for (size_t i = 0; i < size; i++)
		bytes[i] = random();
	require(ftruncate(map, 0) < 0, "the file can be cut");
	/* The kernel refuses both. Here either may work, and must do no harm. */
	if (pwrite(map, noise, sizeof(noise), 0) > 0 && random() % 4 == 0)
		fallocate(map, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, sizeof(noise));
	munmap(bytes, size);
}

/* Of the attached monitor.bpf.o. It leaves .data alone, which holds the verdict. */
static void
scribble(void)
{
	int ring = bpf_obj_get("/sys/fs/bpf/maps/records");
	int variables = bpf_obj_get("/sys/fs/bpf/maps/monitor_bss");

	require(ring >= 0 && variables >= 0, "bpf_obj_get");
	for (int round = 0; round < SCRIBBLES; round++) {
		spoil(ring, getpagesize());
		spoil(variables, getpagesize());
		usleep(1000);
	}
}

/* Makes one call for each line of input. */
static void
linger(void)
{
	int map = create_hash();
	uint32_t key = 0;
	char line[16];

	puts("ready");
	while (fgets(line, sizeof(line), stdin) != NULL && strcmp(line, "quit\n") != 0) {
		bool updated = bpf_map_update_elem(map, &key, &key, BPF_ANY) == 0;
		int file = open("/dev/null", O_RDONLY);

		printf("update %s, open %s\n", updated ? "works" : "fails",
		       file >= 0 ? "works" : "fails");
		close(file);
	}
}

static void
open_xsk(void)
{
	require(socket(AF_XDP, SOCK_RAW, 0) >= 0, "socket");
}

static void
enable_statistics(void)
{
	require(bpf_enable_stats(BPF_STATS_RUN_TIME) >= 0, "bpf_enable_stats");
}

/* Many loaders end if this fails, though it has had no bearing on maps since Linux 5.11. */
static void
unlimit(void)
{
	const struct rlimit none = {RLIM_INFINITY, RLIM_INFINITY};
	struct rlimit old;

	require(setrlimit(RLIMIT_MEMLOCK, &none) == 0, "setrlimit");
	require(prlimit(0, RLIMIT_MEMLOCK, &none, &old) == 0, "prlimit");
	require(setrlimit(RLIMIT_NOFILE, &none) < 0, "another limit");
}

int
main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{"crowd", crowd},
		{"endless", endless},
		{"interrupt", interrupt},
		{"linger", linger},
		{"restart", restart},
		{"scribble", scribble},
		{"statistics", enable_statistics},
		{"unlimit", unlimit},
		{"xsk", open_xsk},
	};

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	fputs("usage: unruly MODE\n", stderr);
	return 2;
}
