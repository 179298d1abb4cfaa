/* SPDX-License-Identifier: BSD-3-Clause */

/* Text, clocks, random numbers and SYN cookies: what the two sides must have in common. */

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>

#include "probe.h"

char text[6][160];

PROBE(formats)
{
	char word[8] = {'a' + in[0] % 26, 'b', in[1] % 2 ? 'c' : 0, 'd'};

	RECORD(BPF_SNPRINTF(text[0], sizeof(text[0]), "%d %i %u %x %X %ld %llu %llx %%", in[0],
			    in[1], in[2], in[3], in[4], in[5], in[6], in[7]));
	RECORD(BPF_SNPRINTF(text[1], sizeof(text[1]),
			    "[%5d] [%-5d] [%05d] [%+d] [% d] [%-08x] [%+04u]", in[0], in[1], in[2],
			    in[3], in[4], in[5], in[6]));
	RECORD(BPF_SNPRINTF(text[2], sizeof(text[2]), "%s, %8s, %-8s, %s, %c%3c", word, word, word,
			    "constant", 'A' + in[2] % 26, 'z'));
	RECORD(BPF_SNPRINTF(text[3], sizeof(text[3]), "%pI4 %pi4 %pI6 %pi6 %20pI4", &in[0], &in[1],
			    &in[2], &in[4], &in[6]));
	RECORD(BPF_SNPRINTF(text[4], in[0] % 16, "%llu", in[1]));
	RECORD(BPF_SNPRINTF(text[5], sizeof(text[5]), "%px <%s>", in[0], 1));
}

PROBE(numbers_from_text)
{
	static const char letters[] = " -0x0123456789aF";
	char digits[24];
	long value = 1;
	unsigned long magnitude = 1;

	for (int i = 0; i < sizeof(digits); i++)
		digits[i] = i < 3 || in[2] % 4 == 0 ? letters[in[i / 8] >> i % 8 * 8 & 15]
						    : letters[4 + (in[3 + i / 8] >> i % 8 * 8 & 7)];
	RECORD(bpf_strtol(digits, 1 + in[6] % 16 + (in[7] & 8), in[7] % 4 == 0 ? 0 : 10, &value));
	RECORD(value);
	RECORD(bpf_strtoul(digits, sizeof(digits), in[6] % 5 * 4, &magnitude));
	RECORD(magnitude);
	RECORD(bpf_strncmp(digits, 1 + in[7] % 4, "0x0"));
}

PROBE(probes_of_own_memory)
{
	char copy[16] = {0};
	__u64 word = 1;

	in[7] = 0;
	RECORD(bpf_probe_read_kernel(&word, sizeof(word), &in[in[0] % 8]));
	RECORD(word);
	RECORD(bpf_probe_read_kernel(&word, sizeof(word), NULL) < 0);
	RECORD(word);
	RECORD(bpf_probe_read_kernel_str(copy, in[1] % 16, &in[2]));
	RECORD(copy[0]);
}

/* These print nothing, which leaves the host's trace buffer alone. */
PROBE(bad_formats)
{
	static const char unterminated[2] = "ab";

	RECORD(bpf_trace_printk("%f", 3, 0));
	RECORD(bpf_trace_printk("%", 2, 0));
	RECORD(bpf_trace_printk("%sx", 4, 0));
	RECORD(bpf_trace_printk("%pM", 4, 0));
	RECORD(bpf_trace_printk("%.3d", 5, 0));
	RECORD(bpf_trace_printk("\033[2J", 5));
	RECORD(bpf_trace_printk("%d %d %d %d", 12, 1, 2, 3));
	RECORD(bpf_trace_printk(unterminated, sizeof(unterminated)));
	RECORD(bpf_trace_vprintk("%d", 3, in, 4));
	RECORD(bpf_trace_vprintk("%d %d", 6, in, 8));
}

PROBE(clocks_and_chance)
{
	__u64 before = bpf_ktime_get_ns(), coarse = bpf_ktime_get_coarse_ns();
	__u64 jiffies = bpf_jiffies64(), draws = 0;

	RECORD(before > 0 && bpf_ktime_get_ns() >= before);
	RECORD(coarse > 0 && coarse <= bpf_ktime_get_ns());
	RECORD(bpf_ktime_get_boot_ns() >= before);
	RECORD(bpf_ktime_get_tai_ns() > before);
	RECORD(jiffies > 0 && bpf_jiffies64() >= jiffies);
	RECORD(bpf_get_numa_node_id() >= 0);
	for (int i = 0; i < 64; i++)
		draws |= bpf_get_prandom_u32();
	RECORD(draws);
}

struct syn {
	struct tcphdr tcp;
	__u8 options[8];
};

#define COOKIES(ip, generate, check)                                                               \
	do {                                                                                       \
		struct syn syn = {.tcp = {.source = in[5], .seq = 0x01020304, .doff = 7},          \
				  .options = {1, in[6] % 4, in[6] % 8 < 6 ? 4 : in[7] % 12,        \
					      in[7] >> 8 & 0x27, in[7] >> 16}};                    \
		__s64 cookie = generate(ip, &syn.tcp, in[4] % 8 == 0 ? 24 : sizeof(syn));          \
                                                                                                   \
		RECORD(cookie < 0 ? cookie : cookie >> 32);                                        \
		syn.tcp.seq = 0x02020304;                                                          \
		syn.tcp.ack_seq = __builtin_bswap32(cookie + 1);                                   \
		RECORD(cookie < 0 ? 0 : check(ip, &syn.tcp));                                      \
		syn.tcp.ack_seq = __builtin_bswap32(cookie + 1 + (1 << 30));                       \
		RECORD(cookie < 0 ? 0 : check(ip, &syn.tcp));                                      \
	} while (0)

PROBE(syn_cookies)
{
	COOKIES((struct iphdr *)in, bpf_tcp_raw_gen_syncookie_ipv4,
		bpf_tcp_raw_check_syncookie_ipv4);
	COOKIES((struct ipv6hdr *)in, bpf_tcp_raw_gen_syncookie_ipv6,
		bpf_tcp_raw_check_syncookie_ipv6);
}
