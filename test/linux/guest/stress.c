/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs in the guest: works the server's stress registers through vfio-platform. */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/vfio.h>

#include "../server/board.h"

#define READS 7000
#define WRITES 1000

static int
open_device(const char *group_path, const char *name)
{
	int container = open("/dev/vfio/vfio", O_RDWR);
	int group = open(group_path, O_RDWR);
	int device;

	if (container < 0 || group < 0 || ioctl(group, VFIO_GROUP_SET_CONTAINER, &container) < 0 ||
	    ioctl(container, VFIO_SET_IOMMU, VFIO_NOIOMMU_IOMMU) < 0)
		err(1, "%s", group_path);
	device = ioctl(group, VFIO_GROUP_GET_DEVICE_FD, name);
	if (device < 0)
		err(1, "%s", name);
	return device;
}

static uint32_t
read_register(int device, enum board_stress_register offset)
{
	uint32_t value;

	if (pread(device, &value, sizeof(value), offset) != sizeof(value))
		err(1, "pread");
	return value;
}

int
main(int argc, char **argv)
{
	static const uint32_t words[WRITES];
	unsigned int wrong = 0;
	int device;

	if (argc != 3)
		errx(2, "usage: %s GROUP DEVICE", argv[0]);
	device = open_device(argv[1], argv[2]);
	for (uint32_t i = 0; i < READS; i++)
		wrong += read_register(device, STRESS_SEQUENCE) != i;
	printf("wrong reads: %u of %u\n", wrong, READS);
	if (pwrite(device, words, sizeof(words), 0) != sizeof(words))
		err(1, "pwrite");
	printf("lost writes: %u of %u\n", WRITES - read_register(device, STRESS_WRITES), WRITES);
	return 0;
}
