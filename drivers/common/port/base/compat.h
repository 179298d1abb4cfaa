/* SPDX-License-Identifier: BSD-3-Clause */

/* Every difference between the DPDK releases that xdpmd builds on. */

#ifndef PORT_BASE_COMPAT_H
#define PORT_BASE_COMPAT_H

#include <stdint.h>

#include <rte_thread.h>
#include <rte_version.h>

#define COMPAT_SINCE(year, month) (RTE_VERSION >= RTE_VERSION_NUM(year, month, 0, 0))

/* The last parameter of dev_supported_ptypes_get. Before it, the list ends in RTE_PTYPE_UNKNOWN. */
#if COMPAT_SINCE(24, 3)
#define COMPAT_PTYPES_COUNT_PARAMETER , size_t *compat_count
#define COMPAT_PTYPES_COUNT_ARGUMENT , compat_count
#define COMPAT_SET_PTYPES_COUNT(count) (*compat_count = (count))
#else
#define COMPAT_PTYPES_COUNT_PARAMETER
#define COMPAT_PTYPES_COUNT_ARGUMENT
#define COMPAT_SET_PTYPES_COUNT(count) ((void)0)
#endif

/* The last parameter of stats_get, and where the counters per queue go, which may be NULL. */
#if COMPAT_SINCE(25, 11)
#define COMPAT_QUEUE_STATS_PARAMETER , struct eth_queue_stats *compat_queue_stats
#define COMPAT_QUEUE_STATS(stats) compat_queue_stats
typedef struct eth_queue_stats compat_queue_stats_t;
typedef int compat_queue_count_t;
#else
#define COMPAT_QUEUE_STATS_PARAMETER
#define COMPAT_QUEUE_STATS(stats) (stats)
typedef struct rte_eth_stats compat_queue_stats_t;
typedef uint32_t compat_queue_count_t;
#endif

/* Whether there is rte_eth_timesync_adjust_freq(). */
#define COMPAT_HAS_ADJUST_FREQUENCY COMPAT_SINCE(24, 11)

#if COMPAT_SINCE(23, 3)
#define compat_tel_add_dict_uint rte_tel_data_add_dict_uint
#else
#define compat_tel_add_dict_uint rte_tel_data_add_dict_u64
#endif

/* Starts a thread on the CPUs that no lcore has, for rte_thread_join(). */
#if COMPAT_SINCE(23, 11)
typedef uint32_t compat_thread_result_t;
#define compat_start_control_thread(thread, name, function, argument)                              \
	rte_thread_create_control(thread, name, function, argument)
#else
typedef void *compat_thread_result_t;
#define compat_start_control_thread(thread, name, function, argument)                              \
	rte_ctrl_thread_create((pthread_t *)&(thread)->opaque_id, name, NULL, function, argument)
#endif

#endif
