/*
 * What our calls must do on a multi-plane adapter. fake0 has no QP0 and smi0 has no QP1, so an
 * answer from the peer proves that its class went the right way.
 */
#include "guest.h"

#include <infiniband/mad_ext.h>

static ib_portid_t by_lid = { .lid = PEER_LID };
static ib_portid_t by_route = { .drpath = { .cnt = 1, .p = { 0, 1 } } };
static uint8_t data[1024];

static void *cleared(void)
{
	return memset(data, 0, sizeof data);
}

static int describes_peer(const void *reply)
{
	return reply && !strcmp(reply, "fake adapter 1");
}

static int counts_for_peer(void *reply)
{
	return reply && mad_get_field(reply, 0, IB_PC_ERR_SYM_F) == PEER_SYMBOL_ERRORS;
}

static void expect_every_class(struct ibmad_port *port)
{
	uint64_t peer_guid = 0x0002c90300000020;
	struct sa_table table = { 0 };
	ib_portid_t found = { 0 };

	CLAIM(port);
	if (!port) {
		say("# %s", mad_last_error());
		return;
	}
	CLAIM(describes_peer(smp_query_via(cleared(), &by_route, IB_ATTR_NODE_DESC, 0, 0, port)));
	CLAIM(counts_for_peer(pma_query_via(cleared(), &by_lid, 1, 0, IB_GSI_PORT_COUNTERS, port)));
	CLAIM(describes_peer(smp_query_via(cleared(), &by_lid, IB_ATTR_NODE_DESC, 0, 0, port)));
	CLAIM(sa_get_table(port, &by_lid, IB_SA_ATTR_NODERECORD, 0, NULL, 0, 0, &table) == 0);
	CLAIM(table.count == 2);
	free(table.records);
	/* This one call needs an SMP and then the SA. */
	CLAIM(ib_resolve_guid_via(&found, &peer_guid, NULL, 0, port) == 0 && found.lid == PEER_LID);
	mad_rpc_close_port(port);
}

static void opened_by_gsi_name(void)
{
	expect_every_class(open_for_all_classes("fake0"));
}

static void opened_by_smi_name(void)
{
	expect_every_class(open_for_all_classes("smi0"));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void global_port(void)
{
	madrpc_init("fake0", 1, (int[]){ IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, PERF, SA }, 4);
	CLAIM(describes_peer(smp_query(cleared(), &by_route, IB_ATTR_NODE_DESC, 0, 0)));
	CLAIM(counts_for_peer(port_performance_query(cleared(), &by_lid, 1, 0)));
	CLAIM(describes_peer(smp_query(cleared(), &by_lid, IB_ATTR_NODE_DESC, 0, 0)));
}

/* One batch must wait on both devices. */
static void mixed_batch(void)
{
	enum { COUNT = 8 };
	ib_rpc_t smp = { .mgtclass = IB_SMI_CLASS, .method = GET, .attr.id = IB_ATTR_NODE_DESC,
			 .dataoffs = IB_SMP_DATA_OFFS, .datasz = IB_SMP_DATA_SIZE };
	ib_rpc_t pma = { .mgtclass = PERF, .method = GET, .attr.id = IB_GSI_PORT_COUNTERS,
			 .dataoffs = IB_PC_DATA_OFFS, .datasz = IB_PC_DATA_SZ };
	ib_portid_t qp0 = { .lid = PEER_LID };
	ib_portid_t qp1 = { .lid = PEER_LID, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY };
	struct ibmad_port *port = open_for_all_classes("fake0");
	uint8_t replies[COUNT][IB_PC_DATA_SZ] = { 0 };
	struct mad_call calls[COUNT];

	for (int i = 0; i < COUNT; i++)
		calls[i] = (struct mad_call){ .rpc = i % 2 ? &pma : &smp, .dest = i % 2 ? &qp1 : &qp0,
					      .data = replies[i] };
	CLAIM(port && mad_rpc_batch(port, calls, COUNT, 0, 0) == 0);
	for (int i = 0; i < COUNT; i++)
		CLAIM(i % 2 ? counts_for_peer(replies[i]) : describes_peer(replies[i]));
}

static void other_class_on_smi_device(void)
{
	struct ibmad_port *port = mad_rpc_open_port("smi0", 1, (int[]){ IB_SMI_CLASS }, 1);
	struct umad_reg_attr counters = { .mgmt_class = PERF, .mgmt_class_version = 1 };
	uint32_t agent;

	CLAIM(umad_register2(umad_open_port("smi0", 1), &counters, &agent) == EPROTONOSUPPORT);
	CLAIM(port && mad_register_client_via(PERF, 0, port) < 0);
	say("# %s", mad_last_error());
	CLAIM(strcasestr(mad_last_error(), "only SMPs") && strstr(mad_last_error(), "fake0"));
}

int main(void)
{
	static const struct topic topics[] = {
		{ "opened by the GSI name", opened_by_gsi_name },
		{ "opened by the SMI name", opened_by_smi_name },
		{ "global port", global_port },
		{ "mixed batch", mixed_batch },
		{ "other class on the SMI device", other_class_on_smi_device },
	};

	run_topics(topics, sizeof topics / sizeof *topics);
	return 0;
}
