/* SPDX-License-Identifier: BSD-3-Clause */

/* Macros of libraries. cppcheck reads no system header, and gives up on a file that it cannot
 * parse. */

#define SEC(name)
#define RTE_STR(text) "text"
#define RTE_ETHER_ADDR_PRT_FMT "%x"
#define XDPMD_VERSION "1"
#define __rte_cache_aligned
#define __rte_used
#define LIBBPF_OPTS(type, name, ...) struct type name = {__VA_ARGS__}
#define LIST_HEAD(name, type)                                                                      \
	struct name {                                                                              \
		struct type *first;                                                                \
	}
#define SLIST_HEAD LIST_HEAD
#define STAILQ_HEAD LIST_HEAD
#define TAILQ_HEAD LIST_HEAD
#define LIST_FOREACH(item, head, link)                                                             \
	for ((item) = (head)->first; (item); (item) = (item)->link.next)
#define SLIST_FOREACH LIST_FOREACH
#define STAILQ_FOREACH LIST_FOREACH
#define TAILQ_FOREACH LIST_FOREACH
#define TAILQ_FOREACH_REVERSE(item, head, name, link) LIST_FOREACH(item, head, link)
#define json_array_foreach(array, i, value)                                                        \
	for ((i) = 0; ((value) = json_array_get(array, i)); (i)++)
