/* SPDX-License-Identifier: BSD-3-Clause */

/* Not XDP: a filter for testpmd's bpf-load, which gets the frame and keeps only UDP over IPv4. */

#define IP_PROTOCOL 23
#define UDP 17

unsigned long
entry(const unsigned char *frame)
{
	return frame[IP_PROTOCOL] == UDP;
}
