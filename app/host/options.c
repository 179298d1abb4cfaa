/* SPDX-License-Identifier: BSD-3-Clause */

#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

#define MTU_MAX 16000
#define MBUFS_MIN 1024
#define MBUFS_MAX (1 << 24)

#define refuse(...) (say(__VA_ARGS__), exit(EXIT_USAGE))

static const char usage[] =
	"Usage: xdpmd-host [EAL OPTION...] -- [OPTION...]\n"
	"\n"
	"Runs the XDP programs of every xdpmd port that EAL's options give, until SIGTERM\n"
	"or Ctrl-C. The options say where the frames go that a program passes.\n"
	"\n"
	"  --tap PORT=NAME   to Linux, through a new interface of that name, whose routes\n"
	"                    and neighbours bpf_fib_lookup() then sees\n"
	"  --join PORT,PORT  out of the other port, as a bump in the wire\n"
	"  --mtu N           the MTU of the ports; 1500 by default, and at most with --tap\n"
	"  --mbufs N         the size of the mempool, if CPUMAP queues need more\n"
	"  --help, --version\n"
	"\n"
	"PORT is a name or an id. --tap and --join may be repeated.\n"
	"\n"
	"  xdpmd-host -l 2-3 --vdev net_xdp0,port=0000:03:00.0,xdp=router.bpf.o \\\n"
	"      --vdev net_xdp1,port=0000:03:00.1,xdp=router.bpf.o \\\n"
	"      -- --tap net_xdp0=lan --tap net_xdp1=wan\n";

static const struct option table[] = {
	{"tap", required_argument, NULL, 't'},
	{"join", required_argument, NULL, 'j'},
	{"mtu", required_argument, NULL, 'm'},
	{"mbufs", required_argument, NULL, 'b'},
	{NULL},
};

/* Linux's rules, less what would be a pattern to it, or punctuation in net_tap's devargs. */
static bool
is_interface_name(const char *name)
{
	for (const char *c = name; *c != '\0'; c++)
		if (!isgraph((unsigned char)*c) || strchr("/:%,=[]", *c) != NULL)
			return false;
	return strlen(name) < IF_NAMESIZE && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static void
add_pairing(struct options *options, bool is_tap, char *text)
{
	char *separator = strchr(text, is_tap ? '=' : ',');

	if (separator == NULL || separator == text || separator[1] == '\0' ||
	    (!is_tap && strchr(separator + 1, ',') != NULL))
		refuse("%s, not \"%s\"",
		       is_tap ? "--tap takes PORT=NAME" : "--join takes PORT,PORT", text);
	if (is_tap && !is_interface_name(separator + 1))
		refuse("\"%s\" cannot name an interface: use up to %d letters, digits, - and _",
		       separator + 1, IF_NAMESIZE - 1);
	if (options->pairing_count == RTE_DIM(options->pairings))
		refuse("DPDK has room for %d ports", RTE_MAX_ETHPORTS);
	*separator = '\0';
	options->pairings[options->pairing_count++] = (struct pairing){is_tap, text, separator + 1};
}

static uint32_t
parse_number(const char *option, const char *text, uint32_t least, uint32_t most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)text[0]) || *end != '\0' || number < least || number > most)
		refuse("%s takes a number from %u to %u, not \"%s\"", option, least, most, text);
	return number;
}

static void
answer_questions(int argc, char **argv)
{
	if (argc < 2) {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
	for (int i = 1; i < argc; i++) {
		bool help = strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;

		if (help || strcmp(argv[i], "--version") == 0) {
			fputs(help ? usage : "xdpmd-host " XDPMD_VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		}
	}
}

/* EAL would answer one of our options with its own long help. */
static int
count_eal_words(int argc, char **argv)
{
	int count = 1;

	for (; count < argc && strcmp(argv[count], "--") != 0; count++) {
		const char *word = argv[count];

		for (const struct option *ours = table; ours->name != NULL; ours++)
			if (strncmp(word, "--", 2) == 0 &&
			    strcspn(word + 2, "=") == strlen(ours->name) &&
			    strncmp(word + 2, ours->name, strlen(ours->name)) == 0)
				refuse("--%s belongs after \"--\", which ends EAL's options",
				       ours->name);
	}
	return count;
}

static void
parse_ours(struct options *options, int argc, char **argv)
{
	for (int at = optind, key; (key = getopt_long(argc, argv, "+:", table, NULL)) != -1;
	     at = optind) {
		switch (key) {
		case 't':
		case 'j':
			add_pairing(options, key == 't', optarg);
			break;
		case 'm':
			options->mtu = parse_number("--mtu", optarg, RTE_ETHER_MIN_MTU, MTU_MAX);
			break;
		case 'b':
			options->mbufs = parse_number("--mbufs", optarg, MBUFS_MIN, MBUFS_MAX);
			break;
		case ':':
			refuse("%s needs a value", argv[at]);
		default:
			refuse("unknown option %s; EAL's go before \"--\"", argv[at]);
		}
	}
	if (optind < argc)
		refuse("\"%s\" is no option; see --help", argv[optind]);
}

void
options_parse(struct options *options, int argc, char **argv)
{
	answer_questions(argc, argv);
	*options = (struct options){.eal_count = count_eal_words(argc, argv), .mtu = RTE_ETHER_MTU};
	if (options->eal_count < argc)
		parse_ours(options, argc - options->eal_count, argv + options->eal_count);
	for (unsigned int i = 0; i < options->pairing_count; i++)
		if (options->pairings[i].is_tap && options->mtu > TAP_MTU_MAX)
			refuse("with --tap the MTU is at most %d, which is all that net_tap "
			       "carries",
			       TAP_MTU_MAX);
}
