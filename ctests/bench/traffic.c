/* Times opens, round trips and sweeps on the mock host. usage: traffic CASE; prints nanoseconds.
 * A sweep uses pma_query_batch where the library has it, and otherwise one query at a time. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/mad_ext.h>
#include <infiniband/umad.h>

#include "clock.h"

enum { QUERIES = 2000, WINDOW = 64, TIMEOUT_MS = 20 };

static int classes[] = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, IB_PERFORMANCE_CLASS};
static struct ibmad_port *port;
static ib_portid_t nodes[QUERIES];
static uint8_t data[QUERIES][IB_MAD_SIZE];

static void require(int holds)
{
	if (!holds)
		IBPANIC("the work failed");
}

static void open_named(void)
{
	struct ibmad_port *opened = mad_rpc_open_port("mlx5_4", 0, classes, 4);

	require(!!opened);
	mad_rpc_close_port(opened);
}

static void open_pair(void)
{
	struct ibmad_ports_pair *opened = mad_rpc_open_port2(NULL, 0, classes, 4, 1);

	require(!!opened);
	mad_rpc_close_port2(opened);
}

static void round_trip(void)
{
	require(!!pma_query_via(data, nodes, 1, 0, IB_GSI_PORT_COUNTERS, port));
}

static void sweep(void)
{
	static struct mad_query queries[QUERIES];
	__typeof__(&pma_query_batch) batch = dlvsym(RTLD_DEFAULT, "pma_query_batch", "IBMAD_EXT_1.0");
	int failed = 0;

	for (int i = 0; i < QUERIES; i++)
		if (batch)
			queries[i] = (struct mad_query){&nodes[i], data[i], IB_GSI_PORT_COUNTERS, 1, 0, 0};
		else
			failed += !pma_query_via(data[i], &nodes[i], 1, TIMEOUT_MS, IB_GSI_PORT_COUNTERS, port);
	if (batch)
		failed = batch(port, queries, QUERIES, WINDOW, TIMEOUT_MS);
	require(failed <= QUERIES / 40);
}

/* The least that a window can cost: bare sends and receives, with no matching and no retries. */
static void bare_window(void)
{
	uint8_t umad[512] __attribute__((aligned(8))) = {0};
	int fd = mad_rpc_portid(port), agent = mad_rpc_class_agent(port, IB_PERFORMANCE_CLASS);

	for (int sent = 0, done = 0; done < QUERIES; done++) {
		for (; sent < QUERIES && sent < done + WINDOW; sent++) {
			ib_rpc_t rpc = {.mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET,
					.attr.id = IB_GSI_PORT_COUNTERS};

			mad_build_pkt(umad, &rpc, &nodes[sent], NULL, NULL);
			require(!umad_send(fd, agent, umad, IB_MAD_SIZE, 1000, 0));
		}
		require(umad_recv(fd, umad, &(int){IB_MAD_SIZE}, 1000) >= 0);
	}
}

int main(int argc, char **argv)
{
	const struct { const char *name; void (*work)(void); int repeats; } cases[] = {
		{"open_named", open_named, 20}, {"open_pair", open_pair, 5}, {"round_trip", round_trip, 20000},
		{"sweep", sweep, 1}, {"bare_window", bare_window, 1}};

	port = mad_rpc_open_port("mlx5_1", 1, classes, 4);
	require(port && argc == 2);
	for (int i = 0; i < QUERIES; i++)
		ib_portid_set(&nodes[i], 1 + i, 1, IB_DEFAULT_QP1_QKEY);
	for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
		if (strcmp(cases[c].name, argv[1]))
			continue;
		double start = now();
		for (int i = 0; i < cases[c].repeats; i++)
			cases[c].work();
		printf("%s %.0f\n", argv[1], (now() - start) / cases[c].repeats);
	}
	return 0;
}
