/* SPDX-License-Identifier: BSD-3-Clause */

/* Keys and values, from JSON to bytes and back. */

#include "tests.h"
#include "xdp/values/layout.h"

#define VALUE_MAX 128

enum part {
	KEY,
	VALUE
};

struct sample {
	const char *map;
	enum part part;
	const char *text;
	const char *expected; /* the bytes in hex, less zeros at the end; or part of a message */
};

static struct xdpmd_object *object;

static int
open_forms(void **state __rte_unused)
{
	object = open_object("forms");
	return 0;
}

static int
close_forms(void **state __rte_unused)
{
	xdpmd_object_close(object);
	return 0;
}

static int
parse(const struct xdp_layout *layout, const char *text, uint8_t *bytes)
{
	struct xdp_json json = {text, 1};
	json_t *value = xdp_json_value(&json);
	int result = value != NULL ? xdp_layout_parse(layout, value, memset(bytes, 0, VALUE_MAX))
				   : -errno;

	json_decref(value);
	return result;
}

static int
parse_sample(const struct sample *sample, uint8_t *bytes)
{
	struct xdp_entry_layout layout = {0};
	char text[512];

	snprintf(text, sizeof(text), "%s", sample->text);
	for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
		*quote = '"';
	assert_ok(xdp_entry_layout_init(&layout, map_of(object, sample->map)));

	int result = parse(sample->part == KEY ? &layout.key : &layout.value, text, bytes);

	xdp_entry_layout_free(&layout);
	return result;
}

static void
test_reads_every_spelling(void **state __rte_unused)
{
	static const struct sample samples[] = {
		{"numbers", KEY, "['0x0a', '0X0B', 12, '0d']", "0a0b0c0d"},
		{"numbers", KEY, "258", "0201"},
		{"numbers", KEY, "1e3", "e803"},
		{"numbers", KEY, "'258'", "0201"},
		{"numbers", KEY, "'0xABCD'", "cdab"},
		{"numbers", KEY, "'0A000001'", "0a000001"},
		{"numbers", KEY, "'htons(53)'", "0035"},
		{"numbers", KEY, "'htonl(0x102)'", "00000102"},
		{"numbers", KEY, "' 10.0.0.1 '", "0a000001"},
		{"numbers", KEY, "'192.168.001.010'", "c0a8010a"},
		{"numbers", VALUE, "18446744073709551615", "ffffffffffffffff"},
		{"numbers", VALUE, "9223372036854775809", "0100000000000080"},
		{"numbers", VALUE, "true", "01"},
		{"a_rather_long_array_name", VALUE, "-2147483648", "00000080"},
		{"a_rather_long_array_name", VALUE, "'0xffffffff'", "ffffffff"},
		{"untyped", KEY, "-2", "feffff"},
		{"untyped", VALUE, "5", "05"},
		{"neighbours", KEY, "'2001:DB8::1'", "20010db8000000000000000000000001"},
		{"neighbours", KEY, "'2001:0db8:0:0:0:0:0:0001'",
		 "20010db8000000000000000000000001"},
		{"neighbours", KEY, "'[fe80::1%eth0]'", "fe800000000000000000000000000001"},
		{"neighbours", KEY, "'::ffff:10.0.0.1'", "00000000000000000000ffff0a000001"},
		{"neighbours", KEY, "{'in6_u': {'u6_addr16': [1, 2, 0, 0, 0, 0, 0, 0]}}", "010002"},
		{"neighbours", VALUE, "'02:AB:00:00:00:01'", "02ab00000001"},
		{"neighbours", VALUE, "'2:ab:0:0:0:1'", "02ab00000001"},
		{"neighbours", VALUE, "'02-ab-00-00-00-01'", "02ab00000001"},
		{"neighbours", VALUE, "'02ab.0000.0001'", "02ab00000001"},
		{"neighbours", VALUE, "'112233445566'", "112233445566"},
		{"prefixes4", KEY, "'10.1.0.0/16'", "100000000a01"},
		{"prefixes4", KEY, "'10.1.0.0/255.255.0.0'", "100000000a01"},
		{"prefixes4", KEY, "'10.1.2.3'", "200000000a010203"},
		{"prefixes4", KEY, "{'length': 8, 'address': '10.0.0.0'}", "080000000a"},
		{"prefixes6", KEY, "'2001:db8::/32'", "2000000020010db8"},
		{"rules", VALUE, "{'port': 80}", "0000000050"},
		{"rules", VALUE, "{'port': '8080'}", "00000000901f"},
		{"rules", VALUE, "{'low': 5, 'high': '0x11', 'active': true, 'offset': -2}",
		 "0000000000000000000000008d01feff"},
		{"rules", VALUE, "{'action': 'BROKEN', 'depth': -1}",
		 "00000000000000000000000000000000fdffffff0f"},
		{"rules", VALUE, "{'name': 'ab', '': {'halves': [1, 2]}, '': {}}",
		 "0000000000000000000000000000000000000000000000000000000000000000"
		 "6162000000000000010002"},
		{".data.home", VALUE, "{'.data.home': [{'home': '10.0.0.0/8'}]}", "080000000a"},
	};

	for (size_t i = 0; i < RTE_DIM(samples); i++) {
		uint8_t bytes[VALUE_MAX];
		char hex[2 * VALUE_MAX + 1] = "";
		size_t size = sizeof(bytes);

		if (parse_sample(&samples[i], bytes) < 0)
			fail_msg("%s: %s", samples[i].text, xdpmd_last_error());
		while (size > 0 && bytes[size - 1] == 0)
			size--;
		for (size_t j = 0; j < size; j++)
			sprintf(hex + 2 * j, "%02x", bytes[j]);
		assert_string_equal(hex, samples[i].expected);
	}
}

static void
test_refuses_what_it_would_have_to_guess(void **state __rte_unused)
{
	static const struct sample samples[] = {
		{"numbers", KEY, "4294967296", "4294967296 does not fit in 32 unsigned bits"},
		{"numbers", KEY, "-1", "-1 does not fit"},
		{"numbers", KEY, "1.5", "not an exact whole number"},
		{"numbers", KEY, "null", "null is not a value"},
		{"numbers", KEY, "[1, 2, 3]", "has 4 bytes, but the list has 3"},
		{"numbers", KEY, "[1, 2, 3, 256]", "[3]: 256 does not fit"},
		{"numbers", KEY, "[1, 2, 3, '10']", "could be a number or bytes"},
		{"numbers", KEY, "'10000000'", "could be a number or bytes"},
		{"numbers", KEY, "'010'", "could be decimal, octal or hex"},
		{"numbers", KEY, "'010.0.0.1'", "could be decimal or octal"},
		{"numbers", KEY, "'10.0.0.256'", "is not an IPv4, IPv6 or MAC address"},
		{"numbers", KEY, "'10.0.1'", "is not an IPv4, IPv6 or MAC address"},
		{"numbers", KEY, "'10.0.0.0/8'", "with a prefix length, which takes 8"},
		{"numbers", KEY, "'htons(65536)'", "too large"},
		{"numbers", KEY, "'eth0'", "is not a number, an address or 4 bytes in hex"},
		{"numbers", KEY, "{'a': 1}", "is not a structure"},
		{"numbers", KEY, "0x10", "needs double quotes"},
		{"numbers", VALUE, "18446744073709551616", "does not fit in 64 bits"},
		{"a_rather_long_array_name", VALUE, "2147483648", "32 signed bits"},
		{"untyped", VALUE, "{'a': 1}", "has no BTF type"},
		{"neighbours", KEY, "'10.0.0.1'",
		 "has 16 bytes, but \"10.0.0.1\" is an IPv4 address"},
		{"prefixes4", KEY, "'10.0.0.0/33'", "is not from 0 to 32"},
		{"prefixes4", KEY, "'10.0.0.0/255.0.255.0'", "is not from 0 to 32"},
		{"rules", VALUE, "1", "one number cannot set it"},
		{"rules", VALUE, "{'low': 8}", "low: 8 does not fit in 3 unsigned bits"},
		{"rules", VALUE, "{'adress': 1}", "did you mean \"address\"?"},
		{"rules", VALUE, "{'action': 'PERMIT'}", "there are: ALLOW, DENY, BROKEN"},
		{"rules", VALUE, "{'name': 'much-too-long'}", "longer than its 8 bytes"},
		{"rules", VALUE, "{'pairs': [{'a': 1}, {'c': 1}]}",
		 "pairs: [1]: there is no member \"c\""},
		{"rules", VALUE, "{'port': 1, 'port': 2}", "duplicate"},
	};

	for (size_t i = 0; i < RTE_DIM(samples); i++) {
		uint8_t bytes[VALUE_MAX];

		if (parse_sample(&samples[i], bytes) >= 0)
			fail_msg("%s is accepted", samples[i].text);
		assert_contains(xdpmd_last_error(), samples[i].expected);
	}
}

static char *
show(const struct xdp_layout *layout, const uint8_t *bytes)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_non_null(out);
	xdp_layout_show(layout, bytes, out);
	assert_int_equal(fclose(out), 0);
	return text;
}

static void
test_shows_members_as_people_write_them(void **state __rte_unused)
{
	static const char text[] =
		"{\"address\": \"10.0.0.1\", \"port\": \"htons(53)\", \"mac\": "
		"\"02:00:00:00:00:ab\", "
		"\"low\": 5, \"high\": 17, \"active\": true, \"offset\": -2, \"action\": \"DENY\", "
		"\"depth\": -8, \"bytes\": 18446744073709551615, \"name\": \"a\\\"b\", \"word\": "
		"131073, "
		"\"halves\": [1, 2], \"peer\": \"2001:db8::1\", "
		"\"pairs\": [{\"a\": 1, \"b\": 2}, {\"a\": 3, \"b\": 4}]}";
	struct xdp_entry_layout layout = {0};
	uint8_t bytes[VALUE_MAX];

	assert_ok(xdp_entry_layout_init(&layout, map_of(object, "rules")));
	assert_ok(parse(&layout.value, text, bytes));

	char *shown = show(&layout.value, bytes);

	assert_string_equal(shown, text);
	free(shown);
	xdp_entry_layout_free(&layout);
}

/* Sparse bytes make short texts and small numbers; some rounds also soil the padding. */
static void
check_round_trips(const struct xdp_layout *layout, uint64_t *seed)
{
	for (unsigned int round = 0; round < 300; round++) {
		uint8_t bytes[VALUE_MAX] = {0}, again[VALUE_MAX];

		for (size_t i = 0; i < layout->whole.bits / 8; i++) {
			if (test_random(seed) % 4 <= round % 4)
				bytes[i] = test_random(seed) % (round % 3 == 0 ? 0x40 : 0x100);
			if (layout->covered != NULL && round % 5 != 0)
				bytes[i] &= layout->covered[i];
		}

		char *text = show(layout, bytes);

		if (parse(layout, text, again) < 0 || memcmp(bytes, again, sizeof(bytes)) != 0)
			fail_msg("%s does not read back: %s", text, xdpmd_last_error());
		free(text);
	}
}

static void
test_any_bytes_read_back_the_same(void **state __rte_unused)
{
	uint64_t seed = 1;

	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;) {
		struct xdp_entry_layout layout = {0};

		assert_ok(xdp_entry_layout_init(&layout, map));
		check_round_trips(&layout.key, &seed);
		check_round_trips(&layout.value, &seed);
		xdp_entry_layout_free(&layout);
	}
}

int
test_values(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_reads_every_spelling),
		cmocka_unit_test(test_refuses_what_it_would_have_to_guess),
		cmocka_unit_test(test_shows_members_as_people_write_them),
		cmocka_unit_test(test_any_bytes_read_back_the_same),
	};

	return cmocka_run_group_tests_name("values", tests, open_forms, close_forms);
}
