/* SPDX-License-Identifier: BSD-3-Clause */

#include "commands.h"

#include <string.h>

#define OFFLINE                                                                                    \
	(OPTION_BIT(OPTION_PROG) | OPTION_BIT(OPTION_MAPS) | OPTION_BIT(OPTION_INTERPRET) |        \
	 OPTION_BIT(OPTION_JSON))
#define LIVE (OPTION_BIT(OPTION_FILE_PREFIX) | OPTION_BIT(OPTION_JSON))
#define ON_MAPS (LIVE | OPTION_BIT(OPTION_PROG))

const struct option_spec option_specs[OPTIONS] = {
	[OPTION_PCAP] = {"pcap", "IN",
			 "the capture to read: pcap or pcapng, or - for standard input"},
	[OPTION_PROG] = {"prog", "NAME", "the program, where the file or the port has several"},
	[OPTION_MAPS] = {"maps", "FILE", "a maps file: entries, sizes, variables and routes"},
	[OPTION_OUT] = {"out", "OUT", "write the frames to a capture"},
	[OPTION_DUMP_MAPS] = {"dump-maps", NULL, "print the maps after the last frame"},
	[OPTION_EXPLAIN] = {"explain", NULL, "print each frame's source lines and helper results"},
	[OPTION_REPEAT] = {"repeat", "N", "run each frame N times, without restoring it", true, 1},
	[OPTION_ADDRESS] = {"address", "LIST",
			    "MAC addresses: MAC for all ports, PORT=MAC,... for some"},
	[OPTION_BUFFER_SIZE] = {"buffer-size", "N",
				"a frame can grow to N bytes in its buffer (3520)", true, 64},
	[OPTION_HEADROOM] = {"headroom", "N", "the buffer has N bytes before the frame (256)", true,
			     0},
	[OPTION_INTERPRET] = {"interpret", NULL, "use librte_bpf's interpreter, not its JIT"},
	[OPTION_FRESH_MAPS] = {"fresh-maps", NULL, "start with empty maps, pinned ones too"},
	[OPTION_KEEP_MAPS] = {"keep-maps", NULL, "refuse the load if any entry would be lost"},
	[OPTION_ADD] = {"add", NULL, "run it in a chain with the port's other programs"},
	[OPTION_PRIORITY] = {"priority", "N",
			     "its place in the chain, the lowest first (its own, or 50)", true, 0},
	[OPTION_INTO] = {"into", "MAP", "put it in a program array, DEVMAP or CPUMAP of the port"},
	[OPTION_KEY] = {"key", "KEY", "the slot for --into"},
	[OPTION_REPLACE] = {"replace", NULL,
			    "replace just the maps or the program that the file names"},
	[OPTION_SPARSE] = {"sparse", NULL, "leave out array slots that are all zeros"},
	[OPTION_SUM] = {"sum", NULL, "add up the numbers of all CPUs; this cannot be loaded"},
	[OPTION_GATEWAY] = {"gateway", "IP", "the next hop, unless the prefix is on the link"},
	[OPTION_METRIC] = {"metric", "N", "of the routes of a prefix, the lowest wins", true, 0},
	[OPTION_WEIGHT] = {"weight", "N", "its share of the flows, among those of its metric", true,
			   1, UINT16_MAX},
	[OPTION_SOURCE] = {"source", "IP", "what BPF_FIB_LOOKUP_SRC gives"},
	[OPTION_MTU] = {"mtu", "N", "the route's MTU, in the place of the port's", true, 1,
			UINT16_MAX},
	[OPTION_SKIP] = {"skip", "N", "for --out: the frame starts N bytes into a record", true, 0},
	[OPTION_TYPE] = {"type", "NAME",
			 "the type of a route, or the BTF type to show records through"},
	[OPTION_VERDICT] = {"verdict", "LIST",
			    "only drop, pass, tx, redirect or aborted; commas join"},
	[OPTION_FILTER] = {"filter", "EXPR", "only frames that match this tcpdump expression"},
	[OPTION_AFTER] = {"after", NULL, "frames as the program left them, for --filter too"},
	[OPTION_INTERVAL] = {"interval", "MS", "milliseconds between updates (1000)", true, 10},
	[OPTION_COUNT] = {"count", "N", "stop after N, rather than at Ctrl-C", true, 1},
	[OPTION_FILE_PREFIX] = {"file-prefix", "P",
				"the application's --file-prefix, where several run"},
	[OPTION_JSON] = {"json", NULL, "print JSON"},
	[OPTION_HELP] = {"help", NULL, "print help"},
	[OPTION_VERSION] = {"version", NULL, "print the version"},
};

const struct command commands[] = {
	{
		.name = "check",
		.operands = "OBJ",
		.operands_min = 1,
		.operands_max = 1,
		.options = OFFLINE,
		.run = command_check,
		.summary = "verify an object file, and say what it uses",
		.details = "Verifies and compiles as a port does, with no application, root or "
			   "hugepages.\n"
			   "Without --prog it covers every XDP program, and fails if any is "
			   "refused.\n",
		.examples = "  xdpmd check filter.o\n"
			    "  xdpmd check balancer.o --prog ingress --maps rules.json --json\n",
	},
	{
		.name = "run",
		.operands = "OBJ",
		.operands_min = 1,
		.operands_max = 1,
		.options = OFFLINE | OPTION_BIT(OPTION_PCAP) | OPTION_BIT(OPTION_OUT) |
			   OPTION_BIT(OPTION_DUMP_MAPS) | OPTION_BIT(OPTION_REPEAT) |
			   OPTION_BIT(OPTION_ADDRESS) | OPTION_BIT(OPTION_BUFFER_SIZE) |
			   OPTION_BIT(OPTION_HEADROOM) | OPTION_BIT(OPTION_EXPLAIN),
		.required_options = OPTION_BIT(OPTION_PCAP),
		.run = command_run,
		.summary = "run a program on the frames of a capture",
		.details = "Uses the runtime of the ports, with ifindex 1 and queue 0. Addresses "
			   "are 0 and\n"
			   "buffers are the kernel's, unless it is told a port's.\n"
			   "--out gets the frames that were passed, sent back or redirected.\n"
			   "--json prints a line for each frame, one for each map entry, and a "
			   "summary.\n",
		.examples =
			"  xdpmd run filter.o --pcap in.pcap --maps rules.json --out passed.pcap\n"
			"  xdpmd run count.o --pcap in.pcap --dump-maps --json\n"
			"  xdpmd run filter.o --pcap dropped.pcapng --maps rules.json --explain\n",
	},
	{
		.name = "status",
		.operands = "[PORT]",
		.operands_min = 0,
		.operands_max = 1,
		.options = LIVE,
		.run = command_status,
		.summary = "show the ports, their programs and counters",
		.details =
			"A port goes by its name or its id. --json has every counter.\n"
			"A port whose probe failed is listed with the cause and what it hides.\n",
		.examples = "  xdpmd status\n"
			    "  xdpmd status net_netsec0 --json --file-prefix edge\n",
	},
	{
		.name = "top",
		.operands = "[PORT]",
		.operands_min = 0,
		.operands_max = 1,
		.options = LIVE | OPTION_BIT(OPTION_INTERVAL) | OPTION_BIT(OPTION_COUNT),
		.run = command_top,
		.summary = "watch rates by port, verdict and target",
		.details = "It also samples each program's time per frame. Errors are listed by "
			   "cause once\n"
			   "there has been one. q quits.\n",
		.examples = "  xdpmd top\n"
			    "  xdpmd top --count 1 --json\n",
	},
	{
		.name = "load",
		.operands = "PORT OBJ",
		.operands_min = 2,
		.operands_max = 2,
		.options = LIVE | OPTION_BIT(OPTION_PROG) | OPTION_BIT(OPTION_MAPS) |
			   OPTION_BIT(OPTION_FRESH_MAPS) | OPTION_BIT(OPTION_KEEP_MAPS) |
			   OPTION_BIT(OPTION_ADD) | OPTION_BIT(OPTION_PRIORITY) |
			   OPTION_BIT(OPTION_REPLACE) | OPTION_BIT(OPTION_INTO) |
			   OPTION_BIT(OPTION_KEY),
		.run = command_load,
		.summary = "attach a program, or replace the port's",
		.details =
			"No frame is lost: each sees the old program or the new. Maps of the same\n"
			"name and attributes keep their contents, also in another size. It says "
			"what\n"
			"became of each map. A failed load changes nothing.\n"
			"A whole chain gives way, unless --add puts the program beside the "
			"others,\n"
			"or --replace in the place of the one of its name.\n",
		.examples = "  xdpmd load net_netsec0 filter.o --maps rules.json\n"
			    "  xdpmd load net_netsec0 filter-2.o --keep-maps\n"
			    "  xdpmd load 0 count.o --fresh-maps\n"
			    "  xdpmd load net_netsec0 count.o --add --priority 5\n"
			    "  xdpmd load net_netsec0 balancer.o --into root_array --key 2\n",
	},
	{
		.name = "unload",
		.operands = "PORT",
		.operands_min = 1,
		.operands_max = 1,
		.options = LIVE | OPTION_BIT(OPTION_PROG),
		.run = command_unload,
		.summary = "detach the port's programs, or one of them",
		.details = "A port without a program passes every frame. --prog takes one program "
			   "out\n"
			   "of a chain, and the others keep their maps. NAME#ID tells namesakes "
			   "apart.\n",
		.examples = "  xdpmd unload net_netsec0\n"
			    "  xdpmd unload net_netsec0 --prog count\n",
	},
	{
		.name = "map list",
		.operands = "[PORT]",
		.operands_min = 0,
		.operands_max = 1,
		.options = LIVE,
		.run = command_map_list,
		.summary = "list the maps of the attached programs",
		.details = "In --json, a map that several ports share has the same id on each.\n"
			   "Where programs of a port have maps of one name, other commands take\n"
			   "PROGRAM/MAP, or --prog.\n",
		.examples = "  xdpmd map list\n",
	},
	{
		.name = "map dump",
		.operands = "PORT [MAP]",
		.operands_min = 1,
		.operands_max = 2,
		.options = ON_MAPS | OPTION_BIT(OPTION_SPARSE) | OPTION_BIT(OPTION_SUM),
		.run = command_map_show,
		.summary = "print one map, or all, as a maps file",
		.details =
			"Keys and values are shown through BTF, and load back as the same bytes.\n",
		.examples = "  xdpmd map dump net_netsec0 flows\n"
			    "  xdpmd map dump net_netsec0 xdp_stats_map --sum\n"
			    "  xdpmd map dump net_netsec0 --sparse > saved.json\n",
	},
	{
		.name = "map load",
		.operands = "PORT FILE",
		.operands_min = 2,
		.operands_max = 2,
		.options = ON_MAPS | OPTION_BIT(OPTION_REPLACE),
		.run = command_map_load,
		.summary = "store the entries of a maps file",
		.details = "Entries that the file lacks stay, unless --replace is given. One that "
			   "is in\n"
			   "both holds throughout. If one fails, the others are taken back.\n",
		.examples = "  xdpmd map load net_netsec0 more.json\n"
			    "  xdpmd map load net_netsec0 rules.json --replace\n",
	},
	{
		.name = "map lookup",
		.operands = "PORT MAP KEY",
		.operands_min = 2,
		.operands_max = 3,
		.options = ON_MAPS | OPTION_BIT(OPTION_SUM),
		.run = command_map_show,
		.summary = "print one entry",
		.details = "KEY is as in a maps file, but a string needs no quotes. A queue or a "
			   "stack\n"
			   "has no KEY, and shows its next value. A Bloom filter takes a value as "
			   "KEY.\n",
		.examples = "  xdpmd map lookup net_netsec0 blocked 10.0.0.1\n"
			    "  xdpmd map lookup net_netsec0 filter_ports 'htons(53)'\n",
	},
	{
		.name = "map update",
		.operands = "PORT MAP KEY VALUE",
		.operands_min = 3,
		.operands_max = 4,
		.options = ON_MAPS,
		.run = command_map_change,
		.summary = "add or replace one entry",
		.details =
			"KEY and VALUE are as in a maps file, but a string needs no quotes. One\n"
			"value sets every CPU of a per-CPU map. A queue, a stack or a Bloom\n"
			"filter has no KEY.\n",
		.examples =
			"  xdpmd map update net_netsec0 prefixes 10.1.0.0/16 '{\"action\": 1}'\n"
			"  xdpmd map update net_netsec0 tx_port 0 net_netsec1\n",
	},
	{
		.name = "map delete",
		.operands = "PORT MAP KEY",
		.operands_min = 2,
		.operands_max = 3,
		.options = ON_MAPS,
		.run = command_map_change,
		.summary = "delete one entry",
		.details = "A queue or a stack has no KEY, and loses its next value.\n",
		.examples = "  xdpmd map delete net_netsec0 blocked 10.0.0.1\n",
	},
	{
		.name = "pin list",
		.operands = "",
		.operands_min = 0,
		.operands_max = 0,
		.options = LIVE,
		.run = command_pins,
		.summary = "list the pinned maps",
		.details =
			"A port keeps the pinned maps of its programs after a swap or an unload.\n",
		.examples = "  xdpmd pin list\n",
	},
	{
		.name = "pin delete",
		.operands = "PIN",
		.operands_min = 1,
		.operands_max = 1,
		.options = LIVE,
		.run = command_pins,
		.summary = "remove a pinned map that no program uses",
		.details = "Its entries go with it. The pins that are left are listed.\n",
		.examples = "  xdpmd pin delete filter_ipv4\n",
	},
	{
		.name = "capture",
		.operands = "PORT",
		.operands_min = 1,
		.operands_max = 1,
		.options = LIVE | OPTION_BIT(OPTION_VERDICT) | OPTION_BIT(OPTION_FILTER) |
			   OPTION_BIT(OPTION_AFTER) | OPTION_BIT(OPTION_OUT) |
			   OPTION_BIT(OPTION_COUNT),
		.run = command_capture,
		.summary = "follow a port's frames, each with its verdict",
		.details = "Dropped frames come too, and each names the source line that decided.\n"
			   "--out writes pcapng, and - is standard output. A reader that falls "
			   "behind\n"
			   "loses records, which are counted, but the port loses no frame.\n",
		.examples = "  xdpmd capture net_netsec0 --verdict drop --filter 'host 10.0.0.1'\n"
			    "  xdpmd capture net_netsec0 --count 1000 --out frames.pcapng\n"
			    "  xdpmd capture net_netsec0 --after --out - | tcpdump -n -r -\n",
	},
	{
		.name = "route list",
		.operands = "",
		.operands_min = 0,
		.operands_max = 0,
		.options = LIVE,
		.run = command_routing_list,
		.summary = "list the routes that bpf_fib_lookup() sees",
		.details = "Those of a prefix come best first. --json prints a maps file.\n",
		.examples = "  xdpmd route list\n",
	},
	{
		.name = "route add",
		.operands = "PREFIX [PORT]",
		.operands_min = 1,
		.operands_max = 2,
		.options = LIVE | OPTION_BIT(OPTION_GATEWAY) | OPTION_BIT(OPTION_METRIC) |
			   OPTION_BIT(OPTION_WEIGHT) | OPTION_BIT(OPTION_TYPE) |
			   OPTION_BIT(OPTION_SOURCE) | OPTION_BIT(OPTION_MTU),
		.run = command_route_change,
		.summary = "add a route, or a next hop",
		.details =
			"It replaces the prefix's route of the same metric, unless both have a "
			"weight.\n"
			"--type is unicast, which needs a PORT, blackhole, unreachable, prohibit\n"
			"or local.\n",
		.examples = "  xdpmd route add 10.2.0.0/16 net_netsec1 --gateway 10.0.0.254 "
			    "--metric 10\n"
			    "  xdpmd route add 2001:db8::/32 --type blackhole\n",
	},
	{
		.name = "route delete",
		.operands = "PREFIX [PORT]",
		.operands_min = 1,
		.operands_max = 2,
		.options = LIVE | OPTION_BIT(OPTION_GATEWAY) | OPTION_BIT(OPTION_METRIC),
		.run = command_route_change,
		.summary = "delete the routes of a prefix, or some",
		.details = "PORT, --gateway and --metric narrow it down. Followed routes stay.\n",
		.examples = "  xdpmd route delete 10.2.0.0/16 --metric 10\n",
	},
	{
		.name = "route follow",
		.operands = "PORT=INTERFACE...",
		.operands_min = 1,
		.operands_max = OPERANDS_MAX,
		.options = LIVE,
		.run = command_route_follow,
		.summary = "keep routes and neighbours equal to Linux's",
		.details = "It runs until Ctrl-C, and its routes end with it. What Linux would "
			   "send by any\n"
			   "other interface is not forwarded. Forwarding must be on for each "
			   "INTERFACE.\n",
		.examples = "  xdpmd route follow net_netsec0=lan net_netsec1=wan\n",
	},
	{
		.name = "neighbour list",
		.operands = "",
		.operands_min = 0,
		.operands_max = 0,
		.options = LIVE,
		.run = command_routing_list,
		.summary = "list the neighbours that bpf_fib_lookup() sees",
		.details = "--json prints a maps file.\n",
		.examples = "  xdpmd neighbour list\n",
	},
	{
		.name = "neighbour add",
		.operands = "IP PORT MAC",
		.operands_min = 3,
		.operands_max = 3,
		.options = LIVE,
		.run = command_neighbour_change,
		.summary = "add or replace a neighbour",
		.details = "It stays until it is deleted, and wins over one that is followed.\n",
		.examples = "  xdpmd neighbour add 10.0.0.254 net_netsec1 02:00:00:00:00:fe\n",
	},
	{
		.name = "neighbour delete",
		.operands = "IP PORT",
		.operands_min = 2,
		.operands_max = 2,
		.options = LIVE,
		.run = command_neighbour_change,
		.summary = "delete a neighbour",
		.details = "Followed neighbours stay.\n",
		.examples = "  xdpmd neighbour delete 10.0.0.254 net_netsec1\n",
	},
	{
		.name = "events",
		.operands = "PORT MAP",
		.operands_min = 2,
		.operands_max = 2,
		.options = ON_MAPS | OPTION_BIT(OPTION_OUT) | OPTION_BIT(OPTION_SKIP) |
			   OPTION_BIT(OPTION_TYPE) | OPTION_BIT(OPTION_COUNT),
		.run = command_events,
		.summary = "follow a ring buffer or perf event array",
		.details =
			"Each record goes to one reader, so the application will not see these.\n"
			"With --out, each becomes a frame of a capture.\n",
		.examples = "  xdpmd events net_netsec0 samples --type event --json\n"
			    "  xdpmd events net_netsec0 samples --out samples.pcap --skip 8 "
			    "--count 100\n",
	},
	{
		.name = "trace",
		.operands = "",
		.operands_min = 0,
		.operands_max = 0,
		.options = LIVE | OPTION_BIT(OPTION_COUNT),
		.run = command_trace,
		.summary = "follow the output of bpf_printk()",
		.details = "It starts with the messages that have not been read yet.\n",
		.examples = "  xdpmd trace\n",
	},
	{
		.name = "exec",
		.operands = "-- COMMAND...",
		.operands_min = 1,
		.operands_max = 1,
		.options = LIVE,
		.run = command_exec,
		.summary = "run an XDP control plane against the ports",
		.details = "COMMAND is unmodified, and needs no privileges. Its bpf() calls reach "
			   "the\n"
			   "application, whose ports it finds under their names, with pins in\n"
			   "/sys/fs/bpf. The output and the exit status are its own.\n",
		.examples = "  xdpmd exec -- ip link set dev net_xdp0 xdp obj filter.o sec xdp\n"
			    "  xdpmd exec -- bpftool map show\n",
	},
	{NULL},
};

void
print_overview(FILE *out, const char *prefix)
{
	fputs("usage: xdpmd COMMAND [OPERAND...] [OPTION...]\n\n", out);
	for (const struct command *command = commands; command->name != NULL; command++) {
		char synopsis[64];

		if (strncmp(command->name, prefix, strlen(prefix)) != 0)
			continue;
		snprintf(synopsis, sizeof(synopsis), "%s %s", command->name, command->operands);
		fprintf(out, "  %-30s %s\n", synopsis, command->summary);
	}
	fputs("\ncheck and run work on files; the others on a running DPDK application.\n"
	      "Every command takes --json. For options and examples: xdpmd COMMAND --help\n",
	      out);
}

static void
spell_option(char *text, size_t size, const struct option_spec *option)
{
	snprintf(text, size, "--%s%s%s", option->name, option->value != NULL ? " " : "",
		 option->value != NULL ? option->value : "");
}

void
print_usage(FILE *out, const struct command *command)
{
	/* What follows "--" is another program's, so our options stand before it. */
	bool takes_rest = strncmp(command->operands, "--", 2) == 0;
	char spelling[32];

	fprintf(out, "usage: xdpmd %s%s%s%s", command->name, takes_rest ? " [OPTION...]" : "",
		*command->operands != '\0' ? " " : "", command->operands);
	for (unsigned int id = 0; id < OPTIONS; id++) {
		spell_option(spelling, sizeof(spelling), &option_specs[id]);
		if (command->required_options & OPTION_BIT(id))
			fprintf(out, " %s", spelling);
	}
	fputs(takes_rest ? "\n" : " [OPTION...]\n", out);
}

void
print_help(const struct command *command)
{
	char spelling[32];

	print_usage(stdout, command);
	printf("\n%c%s.\n%s\noptions:\n", command->summary[0] - 'a' + 'A', command->summary + 1,
	       command->details);
	for (unsigned int id = 0; id < OPTIONS; id++) {
		spell_option(spelling, sizeof(spelling), &option_specs[id]);
		if (command->options & OPTION_BIT(id))
			printf("  %-16s %s\n", spelling, option_specs[id].help);
	}
	printf("\nexamples:\n%s", command->examples);
}
