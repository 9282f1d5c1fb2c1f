/*
 * Reads one attribute of every linked port of the modelled subnet, node by node and port by port,
 * as a program naturally lists them. It makes a batch where the library has the calls.
 *
 *   ports pma|smp TIMEOUT_MS    prints how many failed
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/mad_ext.h>
#include <stdbool.h>
#include <stdlib.h>

enum { NODES = 0xc000, PORTS = 1 << 19 };

static ib_portid_t dests[NODES];
static bool is_linked[NODES][256];
static struct mad_query queries[PORTS];

/* Fills `queries` from the subnet's file, and counts them. */
static int plan(unsigned attribute)
{
	FILE *in = fopen(getenv("MOCK_HCA_SUBNET"), "r");
	int nodes = 0, total = 0, a, a_port, b, b_port;

	for (char line[400]; fgets(line, sizeof(line), in);)
		if (sscanf(line, "link %d %d %d %d", &a, &a_port, &b, &b_port) == 4)
			is_linked[a][a_port] = is_linked[b][b_port] = true;
		else
			sscanf(line, "node %*d %*x %*x %d", &dests[nodes++].lid);
	fclose(in);
	for (int node = 0; node < nodes; node++)
		for (int number = 1; number < 256; number++)
			if (is_linked[node][number])
				queries[total++] = (struct mad_query){ .dest = &dests[node],
					.data = calloc(1, IB_PC_DATA_SZ), .attr = attribute, .modifier = number };
	return total;
}

int main(int count, char **words)
{
	int classes[] = { IB_SMI_CLASS, IB_PERFORMANCE_CLASS };
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 2);

	if (count != 3 || !port)
		return 2;
	bool is_pma = !strcmp(words[1], "pma");
	int timeout = atoi(words[2]), failed = 0;
	int total = plan(is_pma ? IB_GSI_PORT_COUNTERS_EXT : IB_ATTR_PORT_INFO);
	__typeof__(&pma_query_batch) batch =
		dlvsym(RTLD_DEFAULT, is_pma ? "pma_query_batch" : "smp_query_batch", "IBMAD_EXT_1.0");

	if (batch)
		failed = batch(port, queries, total, 0, timeout);
	for (struct mad_query *q = queries; !batch && q < queries + total; q++)
		failed += !(is_pma ? pma_query_via(q->data, q->dest, q->modifier, timeout, q->attr, port) :
				     smp_query_via(q->data, q->dest, q->attr, q->modifier, timeout, port));
	printf("%d of %d failed\n", failed, total);
	return 0;
}
