/*
 * Discovers the fabric, reads the counters of every linked port, and prints them as Prometheus
 * text. It only reads, and sends its performance requests on SL 0.
 *
 *   cc -o sweep sweep.c $(pkg-config --cflags --libs libibnetdisc)
 *   sweep [-C adapter] [-P port] [-t timeout_ms] [-w window] [-y m_key]
 *
 * Dead ports do not fail the sweep: they show as infiniband_port_up 0 or infiniband_port_peer_up 0.
 * A port whose LID is also another's is not asked, since either of them might answer.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include <infiniband/ibnetdisc_ext.h>
#include <infiniband/mad_ext.h>

enum { STATE_UNKNOWN, STATE_DOWN };

static struct port {
	const ibnd_port_t *peer;
	unsigned state;
	bool shares_lid;
	ib_portid_t agent;
	char *labels;
} *ports;
static struct mad_port_counters *counters; /* One for each of `ports`. */
static size_t port_count;

#define EACH_PORT(i) for (size_t i = 0; i < port_count; i++)

static void *checked(void *memory)
{
	if (!memory)
		err(1, "cannot allocate");
	return memory;
}

/* Any host can write its own description, and one bad byte would spoil the whole scrape. */
static char *escape(char *out, const char *text)
{
	char *end = out;

	for (size_t left = strlen(text), used; left; text += used, left -= used) {
		wchar_t c;

		used = mbrtowc(&c, text, left, &(mbstate_t){ 0 });
		if (used > left || c > 0x10ffff || (c < ' ' && c != '\n')) {
			used = 1;
			*end++ = '?';
		} else if (c == '\n' || c == '"' || c == '\\') {
			end += sprintf(end, "\\%c", c == '\n' ? 'n' : *text);
		} else {
			end = mempcpy(end, text, used);
		}
	}
	*end = '\0';
	return out;
}

/* The labels of a port, each with a prefix to its name. The caller frees them. */
static char *labels_of(const char *prefix, const ibnd_node_t *node, int number)
{
	char name[2 * sizeof(node->nodedesc)], *labels;

	if (asprintf(&labels, "%sguid=\"0x%016" PRIx64 "\",%snode=\"%s\",%sport=\"%d\"", prefix,
		     node->guid, prefix, escape(name, node->nodedesc), prefix, number) < 0)
		err(1, "cannot allocate");
	return labels;
}

/* The base LIDs that reach two ports. Where two ranges overlap, that is the higher one's. */
static const bool *shared_lids(ibnd_fabric_t *fabric)
{
	static bool is_shared[UINT16_MAX + 1];
	struct ibnd_problem *problems;

	if (ibnd_problems(fabric, &problems) < 0)
		err(1, "cannot check the LIDs");
	for (struct ibnd_problem *p = problems; p; p = p->next)
		if (p->kind == IBND_PROBLEM_DUPLICATE_LID)
			is_shared[MAX(p->port->base_lid, p->other->base_lid)] = true;
	free(problems);
	return is_shared;
}

/* Lists the ports that are linked, and those that did not tell whether they are. */
static void list_ports(ibnd_fabric_t *fabric)
{
	const bool *is_shared = shared_lids(fabric);
	size_t most = 1;

	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		most += node->numports;
	ports = checked(calloc(most, sizeof(*ports)));
	counters = checked(calloc(most, sizeof(*counters)));
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		for (int number = 1; number <= node->numports; number++) {
			ibnd_port_t *seen = node->ports[number];
			unsigned state = seen ? mad_get_field(seen->info, 0, IB_PORT_STATE_F) : STATE_UNKNOWN;
			uint16_t lid = seen && node->type != IB_NODE_SWITCH ? seen->base_lid : node->smalid;
			struct port *port = &ports[port_count];

			if (state == STATE_DOWN || (!seen && node->type != IB_NODE_SWITCH))
				continue;
			/* An entry without a LID fails, and sends nothing. */
			*port = (struct port){ .peer = seen ? seen->remoteport : NULL, .state = state,
					       .shares_lid = is_shared[lid], .agent.lid = is_shared[lid] ? 0 : lid,
					       .labels = labels_of("", node, number) };
			counters[port_count++] = (struct mad_port_counters){ .dest = &port->agent, .port = number };
		}
}

/* Few ports have discards, so only those are asked why, in a second call. */
static void read_counters(const struct ibmad_port *via, unsigned window)
{
	struct mad_port_counters *again = checked(calloc(port_count + 1, sizeof(*again)));
	size_t count = 0;

	if (mad_read_counters(via, counters, port_count, 0, window, 0) < 0)
		errx(1, "cannot read the counters: %s", mad_last_error());
	EACH_PORT(i)
		if (counters[i].value[MAD_COUNTER_XMIT_DISCARDS])
			again[count++] = counters[i];
	mad_read_counters(via, again, count, MAD_COUNTERS_DISCARD_DETAILS, window, 0);
	count = 0;
	EACH_PORT(i)
		if (counters[i].value[MAD_COUNTER_XMIT_DISCARDS] && !again[count++].error)
			counters[i] = again[count - 1];
	free(again);
}

static void declare(const char *name, const char *type, const char *help)
{
	printf("# HELP infiniband_port_%s %s\n# TYPE infiniband_port_%s %s\n", name, help, name, type);
}

static void print_metrics(void)
{
	declare("up", "gauge", "Whether the port's counters could be read.");
	EACH_PORT(i)
		printf("infiniband_port_up{%s} %d\n", ports[i].labels, !counters[i].error);
	declare("duplicate_lid", "gauge", "A port that was not asked, because another has its LID.");
	EACH_PORT(i)
		if (ports[i].shares_lid)
			printf("infiniband_port_duplicate_lid{%s} 1\n", ports[i].labels);
	declare("peer_up", "gauge", "Whether the node at the far end of the link answers.");
	EACH_PORT(i)
		if (ports[i].state != STATE_UNKNOWN)
			printf("infiniband_port_peer_up{%s} %d\n", ports[i].labels, !!ports[i].peer);
	declare("peer_info", "gauge", "The node and port at the far end of the link.");
	EACH_PORT(i)
		if (ports[i].peer) {
			char *peer = labels_of("peer_", ports[i].peer->node, ports[i].peer->portnum);

			printf("infiniband_port_peer_info{%s,%s} 1\n", ports[i].labels, peer);
			free(peer);
		}
	declare("saturated", "gauge", "A counter that is stuck at its highest value until it is reset.");
	EACH_PORT(i)
		for (unsigned c = 0; counters[i].saturated >> c; c++)
			if (counters[i].saturated >> c & 1)
				printf("infiniband_port_saturated{%s,counter=\"%s\"} 1\n", ports[i].labels,
				       mad_counter_name(c));
	for (unsigned c = 0; mad_counter_name(c); c++) {
		char name[64];

		snprintf(name, sizeof(name), "%s_total", mad_counter_name(c));
		declare(name, "counter", "What the port has counted since its last reset.");
		EACH_PORT(i)
			if (counters[i].present >> c & 1)
				printf("infiniband_port_%s{%s} %" PRIu64 "\n", name, ports[i].labels,
				       counters[i].value[c]);
	}
}

static void usage(void)
{
	fputs("usage: sweep [-C adapter] [-P port] [-t timeout_ms] [-w window] [-y m_key]\n"
	      "  -w  how many counter requests may be in flight\n"
	      "  -y  the subnet's M_Key, in decimal or after 0x\n", stderr);
	exit(2);
}

static uint64_t number_in(const char *text, uint64_t most)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, strcasestr(text, "0x") ? 16 : 10);
	if (errno || end == text || *end || strchr(text, '-') || value > most)
		usage();
	return value;
}

int main(int argc, char **argv)
{
	ibnd_config_t config = { 0 };
	char *adapter = NULL;
	int number = 0, window = 0;

	for (int option; (option = getopt(argc, argv, "C:P:t:w:y:")) != -1;)
		switch (option) {
		case 'C': adapter = optarg; break;
		case 'P': number = number_in(optarg, INT_MAX); break;
		case 't': config.timeout_ms = number_in(optarg, INT_MAX); break;
		case 'w': window = number_in(optarg, INT_MAX); break;
		case 'y': config.mkey = number_in(optarg, UINT64_MAX); break;
		default: usage();
		}
	if (optind < argc)
		usage();
	setlocale(LC_CTYPE, "C.UTF-8"); /* Prometheus text is UTF-8, whatever the user's locale. */

	struct ibmad_ports_pair *pair = mad_rpc_open_port2(adapter, number, (int[]){ IB_PERFORMANCE_CLASS }, 1, 1);
	if (!pair)
		errx(1, "cannot open a port: %s", mad_last_error());
	mad_rpc_set_timeout(pair->gsi.port, config.timeout_ms);
	/* libibnetdisc counts the tries after the first, and resends early only with its default, 0. */
	int tries = mad_get_retries(pair->gsi.port);
	if (tries != MAD_DEF_RETRIES)
		config.retries = tries > 1 ? tries - 1 : 1;
	ibnd_fabric_t *fabric = ibnd_discover_fabric(adapter, number, NULL, &config);
	if (!fabric)
		err(1, "cannot discover the fabric");
	list_ports(fabric);
	read_counters(pair->gsi.port, window);
	print_metrics();
	ibnd_destroy_fabric(fabric);
	mad_rpc_close_port2(pair);
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the metrics");
	return 0;
}
