/* Which requests go out, and which reply each gets. */
#include "scenario.h"

#include <infiniband/mad_ext.h>

static struct ibmad_port *port;

/* Queries of one attribute, for `n` LIDs from `first` on. They share one buffer. */
static struct mad_query *one_for_each_lid(int first, int n, unsigned attr)
{
	static uint8_t data[IB_PC_DATA_SZ];
	struct mad_query *queries = keep(calloc(n, sizeof(*queries)));

	for (int i = 0; i < n; i++)
		queries[i] = (struct mad_query){ .dest = lid_at(first + i), .data = data, .attr = attr };
	return queries;
}

static ib_rpc_t counters_rpc(void)
{
	return (ib_rpc_t){ .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET,
			   .attr.id = IB_GSI_PORT_COUNTERS, .dataoffs = IB_PC_DATA_OFFS,
			   .datasz = IB_PC_DATA_SZ };
}

#define GSI(number) (&(ib_portid_t){ .lid = (number), .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY })

BETTER(shared_rpc_late_reply, "single", "with a shared rpc that mad_rpc has used, a late reply is not taken for the next node's")
{
	ib_rpc_t rpc = counters_rpc();
	uint8_t data[2][IB_PC_DATA_SZ];
	struct mad_call calls[] = { { .rpc = &rpc, .dest = GSI(5), .data = data[0] },
				    { .rpc = &rpc, .dest = GSI(6), .data = data[1] } };

	port = open_port(200, 1);
	EXPECT(mad_rpc(port, &rpc, GSI(5), NULL, data[0]) && rpc.trid);
	script("latency=100000 late=1 late_ms=150");
	mad_rpc_batch(port, calls, LENGTH(calls), 1, 0);
	EXPECT(calls[0].error == ETIMEDOUT);
	EXPECT(calls[1].error == 0 && has_counters_of(data[1], 6, 0));
}

BETTER(late_replies_spare_the_inbox, "single", "late notices for 1,000 abandoned queries do not push out the reply to mad_send_via")
{
	enum { N = 1000 };
	ib_rpc_t rpc = counters_rpc();
	void *umad;

	port = open_port(100, 1);
	script("dead=1000 dead_to=2000 slack=300");
	EXPECT(pma_query_batch(port, one_for_each_lid(1000, N, IB_GSI_PORT_COUNTERS), N, N, 0) == N);
	sleep_ms(400);
	EXPECT(mad_send_via(&rpc, GSI(7), NULL, NULL, port) == 0);
	EXPECT(pma_ok(port, 5, 1));
	EXPECT((umad = keep(mad_receive_via(NULL, 0, port))) && !umad_status(umad));
}

BETTER(wide_window_on_a_healthy_fabric, "single", "a window that takes longer to read than the timeout fails no live node")
{
	int n = under_valgrind() ? 3000 : 30000;

	/* This makes each MAD cost about 10 us. */
	setenv("LIBIBUMAD_CAPTURE", "/dev/null", 1);
	port = open_port(10, 3);
	EXPECT(pma_query_batch(port, one_for_each_lid(1, n, IB_GSI_PORT_COUNTERS), n, 8192, 0) == 0);
}

BETTER(chosen_tries_are_all_made, "single", "a number of tries that the program chose is kept for a silent agent")
{
	port = open_port(20, 2);
	script("dead=9 slack=5");
	for (int number = 1; number <= 4; number++)
		EXPECT(!pma_ok(port, 9, number));
	EXPECT(count("sent") == 8);
}

BETTER(kernel_limit_for_the_sa, "single", "at most 16 SA requests are in flight, whatever the window")
{
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS, .method = IB_MAD_METHOD_GET,
			 .attr.id = IB_SA_ATTR_PATHRECORD, .dataoffs = IB_SA_DATA_OFFS,
			 .datasz = IB_SA_DATA_SIZE };
	ib_portid_t *manager = GSI(1);
	struct mad_call calls[160];

	/* A call that waited its turn with its clock running would time out. */
	port = open_port(100, 1);
	script("latency=40000");
	EACH(call, calls)
		*call = (struct mad_call){ .rpc = &rpc, .dest = manager };
	EXPECT(mad_rpc_batch(port, calls, LENGTH(calls), 100, 0) == 0);
	EXPECT(count("peak") == 16 && count("sent") == LENGTH(calls));
}

BETTER(kernel_limit_for_smps, "single", "at most 128 SMPs of a class are in flight, even to silent nodes")
{
	enum { N = 400 };

	port = open_port(100, 1);
	script("dead=1 dead_to=400");
	EXPECT(smp_query_batch(port, one_for_each_lid(1, N, IB_ATTR_NODE_INFO), N, N, 0) == N);
	EXPECT(count("peak") == 128);
}

BETTER(window_of_one_keeps_the_order, "single", "with a window of 1, calls go out in the order of the array")
{
	const int lids[] = { 5, 6, 6, 7, 5, 5, 6 };
	struct mad_query *queries = one_for_each_lid(1, LENGTH(lids), IB_GSI_PORT_COUNTERS);

	port = open_port(0, 0);
	script("latency=1000");
	for (int n = 1; n <= LENGTH(lids); n++) {
		queries[n - 1].dest = lid_at(lids[n - 1]);
		queries[n - 1].modifier = n;
		EXPECT(pma_query_batch(port, queries, n, 1, 0) == 0);
		EXPECT(count("peak") == 1 && mock_hca_last_sent()[IB_PC_DATA_OFFS + 1] == n);
	}
}
