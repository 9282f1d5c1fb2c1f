/*
 * Discovers the fabric by directed route, reads the counters of every linked port, and prints
 * them as Prometheus text. It only reads, and sends its performance requests on SL 0.
 *
 *   cc -o sweep sweep.c $(pkg-config --cflags --libs libibmad)
 *   sweep [-C adapter] [-P port] [-t timeout_ms] [-w window]
 *
 * Dead ports do not fail the sweep: they show as infiniband_port_up 0 or infiniband_port_peer_up 0.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

enum { PORT_DOWN = 1, PERMISSIVE_LID = 0xffff };
/* Of the performance agent's CapabilityMask and CapabilityMask2: which counters have 64 bits. */
enum { WIDE_TRAFFIC = 1 << 9 | 1 << 10, WIDE_ERRORS = 1 << 1 };

struct answer {
	uint8_t data[IB_PC_DATA_SZ]; /* First, so that a query's data leads back to its answer. */
	bool arrived;
};

struct node {
	uint64_t guid;
	bool is_switch;
	unsigned port_count;
	struct answer description;
	struct port *ports[]; /* By number; NULL for an adapter's port that no route led to. */
};

struct port {
	struct port *next;
	struct node *node;
	unsigned number;
	bool peer_met;
	ib_portid_t route, beyond; /* Directed routes to this port, and through it. */
	ib_portid_t agent;	   /* The performance agent; a switch has one, at port 0. */
	struct answer info, peer, abilities, basic, wide, discards;
};

static void *nodes_by_guid;
static struct port *ports, **ports_end = &ports;
static unsigned timeout_ms, window;
static struct mad_query *queries;
static size_t query_count, query_room;

#define EACH_PORT(port, first) for (struct port *port = (first); port; port = port->next)

static void *checked(void *memory)
{
	if (!memory)
		err(1, "cannot allocate");
	return memory;
}

static unsigned field(struct answer *answer, enum MAD_FIELDS which)
{
	return answer->arrived ? mad_get_field(answer->data, 0, which) : 0;
}

/* ---- Batches: ask() many times, then collect() once ---- */

static void ask(struct answer *answer, ib_portid_t *dest, unsigned attr, unsigned modifier)
{
	if (query_count == query_room) {
		query_room = 2 * query_room + 64;
		queries = checked(reallocarray(queries, query_room, sizeof(*queries)));
	}
	queries[query_count++] = (struct mad_query){ .dest = dest, .data = answer->data,
						     .attr = attr, .modifier = modifier };
}

static void collect(int failed)
{
	if (failed < 0)
		err(1, "cannot send a batch");
	for (size_t i = 0; i < query_count; i++)
		((struct answer *)queries[i].data)->arrived = !queries[i].error;
	query_count = 0;
}

/* SMPs keep the library's small window, since a switch drops those that it cannot buffer. */
static void collect_smps(const struct ibmad_port *via)
{
	collect(smp_query_batch(via, queries, query_count, 0, timeout_ms));
}

static void collect_counters(const struct ibmad_port *via)
{
	collect(pma_query_batch(via, queries, query_count, window, timeout_ms));
}

/* ---- Discovery: breadth first, with two batches for each hop ---- */

static int by_guid(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static void add_port(struct node *node, unsigned number, const ib_portid_t *route)
{
	struct port *port = node->ports[number] = checked(calloc(1, sizeof(*port)));

	port->node = node;
	port->number = number;
	port->route = *route;
	*ports_end = port;
	ports_end = &port->next;
	ask(&port->info, &port->route, IB_ATTR_PORT_INFO, number);
}

static struct node *add_node(struct answer *info, uint64_t guid, ib_portid_t *route)
{
	unsigned port_count = field(info, IB_NODE_NPORTS_F);
	struct node *node = checked(calloc(1, sizeof(*node) + (port_count + 1) * sizeof(*node->ports)));

	node->guid = guid;
	node->is_switch = field(info, IB_NODE_TYPE_F) == IB_NODE_SWITCH;
	node->port_count = port_count;
	checked(tsearch(node, &nodes_by_guid, by_guid));
	ask(&node->description, route, IB_ATTR_NODE_DESC, 0);
	for (unsigned number = 0; node->is_switch && number <= port_count; number++)
		add_port(node, number, route);
	return node;
}

/* Takes in the NodeInfo that came from the end of `route`. */
static void meet(struct answer *info, ib_portid_t *route)
{
	uint64_t guid = mad_get_field64(info->data, 0, IB_NODE_GUID_F);
	unsigned entry = field(info, IB_NODE_LOCAL_PORT_F);
	struct node **known = tfind(&guid, &nodes_by_guid, by_guid);
	struct node *node = known ? *known : add_node(info, guid, route);

	if (entry > node->port_count)
		return;
	if (!node->ports[entry])
		add_port(node, entry, route);
	if (route->drpath.cnt)
		node->ports[entry]->peer_met = true;
}

static bool is_linked(struct port *port)
{
	return port->number && field(&port->info, IB_PORT_STATE_F) > PORT_DOWN;
}

static void look_beyond(struct port *port)
{
	ib_dr_path_t *path = &port->beyond.drpath;

	port->beyond = port->route;
	if (!is_linked(port) || port->peer_met || path->cnt + 1 >= IB_SUBNET_PATH_HOPS_MAX)
		return;
	path->p[++path->cnt] = port->number;
	ask(&port->peer, &port->beyond, IB_ATTR_NODE_INFO, 0);
}

static void discover(const struct ibmad_port *via)
{
	ib_portid_t here = { .drpath = { .drslid = PERMISSIVE_LID, .drdlid = PERMISSIVE_LID } };
	struct answer info;

	info.arrived = smp_query_via(info.data, &here, IB_ATTR_NODE_INFO, 0, timeout_ms, via);
	if (!info.arrived)
		err(1, "the local port does not answer");
	meet(&info, &here);
	for (struct port **level = &ports; *level;) {
		struct port *first = *level;

		level = ports_end;
		collect_smps(via);
		EACH_PORT(port, first)
			look_beyond(port);
		collect_smps(via);
		for (struct port *port = first; port != *level; port = port->next)
			if (port->peer.arrived) {
				port->peer_met = true;
				meet(&port->peer, &port->beyond);
			}
	}
	collect_smps(via);
}

/* ---- Counters ---- */

static struct port *agent_port(struct port *port)
{
	return port->node->is_switch ? port->node->ports[0] : port;
}

static bool has_wide_traffic(struct port *port)
{
	return field(&agent_port(port)->abilities, IB_CPI_CAPMASK_F) & WIDE_TRAFFIC;
}

static bool has_wide_errors(struct port *port)
{
	return has_wide_traffic(port) &&
	       field(&agent_port(port)->abilities, IB_CPI_CAPMASK2_F) & WIDE_ERRORS;
}

static void ask_agent(struct port *port, struct answer *answer, unsigned attr)
{
	ask(answer, &agent_port(port)->agent, attr, port->number);
}

/* An agent that is silent in the first batch is left out of the others, so it costs one wait. */
static void read_counters(const struct ibmad_port *via)
{
	EACH_PORT(port, ports)
		if (port == agent_port(port) && (port->agent.lid = field(&port->info, IB_PORT_LID_F)))
			ask_agent(port, &port->abilities, CLASS_PORT_INFO);
	collect_counters(via);
	EACH_PORT(port, ports) {
		if (!is_linked(port) || !agent_port(port)->abilities.arrived)
			continue;
		ask_agent(port, &port->basic, IB_GSI_PORT_COUNTERS);
		if (has_wide_traffic(port))
			ask_agent(port, &port->wide, IB_GSI_PORT_COUNTERS_EXT);
	}
	collect_counters(via);
	EACH_PORT(port, ports)
		if (field(&port->basic, IB_PC_XMT_DISCARDS_F))
			ask_agent(port, &port->discards, IB_GSI_PORT_XMIT_DISCARD_DETAILS);
	collect_counters(via);
}

/* ---- Prometheus text ---- */

static const struct metric {
	const char *name;
	enum { OCTETS, PACKETS, ERRORS, DISCARD_DETAIL } kind;
	enum MAD_FIELDS field, wide;
} metrics[] = {
	{ "xmit_bytes", OCTETS, IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F },
	{ "rcv_bytes", OCTETS, IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F },
	{ "xmit_packets", PACKETS, IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F },
	{ "rcv_packets", PACKETS, IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F },
	{ "symbol_errors", ERRORS, IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F },
	{ "link_recoveries", ERRORS, IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F },
	{ "link_downed", ERRORS, IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F },
	{ "rcv_errors", ERRORS, IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F },
	{ "rcv_remote_physical_errors", ERRORS, IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F },
	{ "rcv_switch_relay_errors", ERRORS, IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F },
	{ "xmit_discards", ERRORS, IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F },
	{ "xmit_constraint_errors", ERRORS, IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F },
	{ "rcv_constraint_errors", ERRORS, IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F },
	{ "link_integrity_errors", ERRORS, IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F },
	{ "buffer_overruns", ERRORS, IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F },
	{ "vl15_dropped", ERRORS, IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F },
	{ "xmit_wait_ticks", ERRORS, IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F },
	{ "inactive_discards", DISCARD_DETAIL, IB_PC_XMT_INACT_DISC_F, IB_NO_FIELD },
	{ "neighbor_mtu_discards", DISCARD_DETAIL, IB_PC_XMT_NEIGH_MTU_DISC_F, IB_NO_FIELD },
	{ "switch_lifetime_discards", DISCARD_DETAIL, IB_PC_XMT_SW_LIFE_DISC_F, IB_NO_FIELD },
	{ "head_of_queue_discards", DISCARD_DETAIL, IB_PC_XMT_SW_HOL_DISC_F, IB_NO_FIELD },
};

/* Any host can write its own description, and one bad byte would spoil the whole scrape. */
static void print_escaped(const char *text, size_t size)
{
	for (size_t left = strnlen(text, size), used; left; text += used, left -= used) {
		wchar_t c;

		used = mbrtowc(&c, text, left, &(mbstate_t){ 0 });
		if (used > left || c > 0x10ffff || (c < ' ' && c != '\n')) {
			used = 1;
			putchar('?');
		} else if (c == '\n' || c == '"' || c == '\\') {
			printf("\\%c", c == '\n' ? 'n' : *text);
		} else {
			fwrite(text, 1, used, stdout);
		}
	}
}

static void print_sample(const char *name, struct port *port, uint64_t value)
{
	printf("%s{guid=\"0x%016" PRIx64 "\",node=\"", name, port->node->guid);
	print_escaped((char *)port->node->description.data, IB_SMP_DATA_SIZE);
	printf("\",port=\"%u\"} %" PRIu64 "\n", port->number, value);
}

/* A lost 64-bit answer leaves a gap. The 32-bit value in its place would look like a reset. */
static void print_counter(const struct metric *metric, const char *name, struct port *port)
{
	bool detail = metric->kind == DISCARD_DETAIL;
	bool wide = !detail && (metric->kind == ERRORS ? has_wide_errors(port) : has_wide_traffic(port));
	struct answer *source = detail ? &port->discards : wide ? &port->wide : &port->basic;

	if (!source->arrived)
		return;
	uint64_t value = wide ? mad_get_field64(source->data, 0, metric->wide) :
				field(source, metric->field);
	print_sample(name, port, metric->kind == OCTETS ? 4 * value : value);
}

static void print_metrics(void)
{
	puts("# HELP infiniband_port_up Whether the port's counters could be read.\n"
	     "# TYPE infiniband_port_up gauge");
	EACH_PORT(port, ports)
		if (is_linked(port) || (port->number && !port->info.arrived))
			print_sample("infiniband_port_up", port,
				     port->basic.arrived && port->wide.arrived == has_wide_traffic(port));
	puts("# HELP infiniband_port_peer_up Whether the node at the far end of the link answers.\n"
	     "# TYPE infiniband_port_peer_up gauge");
	EACH_PORT(port, ports)
		if (is_linked(port))
			print_sample("infiniband_port_peer_up", port, port->peer_met);
	for (const struct metric *m = metrics; m < metrics + sizeof metrics / sizeof *metrics; m++) {
		char name[64];

		snprintf(name, sizeof name, "infiniband_port_%s_total", m->name);
		printf("# HELP %s %s%s.\n# TYPE %s counter\n", name, mad_field_name(m->field),
		       m->kind == OCTETS ? ", times four" : "", name);
		EACH_PORT(port, ports)
			print_counter(m, name, port);
	}
}

static void usage(void)
{
	fputs("usage: sweep [-C adapter] [-P port] [-t timeout_ms] [-w window]\n"
	      "  -w  how many counter requests may be in flight\n", stderr);
	exit(2);
}

static int number_in(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0 || value > INT_MAX)
		usage();
	return value;
}

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_PERFORMANCE_CLASS }, number = 0;
	char *adapter = NULL;

	for (int option; (option = getopt(argc, argv, "C:P:t:w:")) != -1;)
		switch (option) {
		case 'C': adapter = optarg; break;
		case 'P': number = number_in(optarg); break;
		case 't': timeout_ms = number_in(optarg); break;
		case 'w': window = number_in(optarg); break;
		default: usage();
		}
	if (optind < argc)
		usage();
	setlocale(LC_CTYPE, "C.UTF-8"); /* Prometheus text is UTF-8, whatever the user's locale. */

	struct ibmad_ports_pair *pair = mad_rpc_open_port2(adapter, number, classes, 3, 1);
	if (!pair)
		errx(1, "cannot open a port: %s", mad_last_error());
	discover(pair->smi.port);
	read_counters(pair->gsi.port);
	mad_rpc_close_port2(pair);
	print_metrics();
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the metrics");
	return 0;
}
