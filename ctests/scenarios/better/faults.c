/* A fabric that loses, cuts, floods and redirects, and a process that gets signals. */
#include "scenario.h"

static struct ibmad_port *port;
static uint8_t data[1024];

static bool query(int lid)
{
	return smp_query_via(data, LID(lid), IB_ATTR_NODE_INFO, 0, 0, port);
}

BETTER(signal_during_the_wait, "single", "with a signal every 2 ms, a reply that takes 50 ms arrives after one send")
{
	port = open_port(1000, 3);
	script("latency=50000");
	signal_every(2000);
	EXPECT(smp_ok(port, 5, 1));
	EXPECT(count("sent") == 1);
}

BETTER(eintr_is_not_a_retry, "single", "10 polls that fail with EINTR do not fail an RPC that has one try")
{
	port = open_port(1000, 1);
	script("eintr=10 latency=5000");
	EXPECT(pma_ok(port, 5, 1));
}

BETTER(signals_keep_the_deadline, "single", "with a signal every 2 ms, a dead LID gives ETIMEDOUT after 2 x 50 ms, not before")
{
	long start = now_ms();

	port = open_port(50, 2);
	script("dead=9 slack=-1");
	signal_every(2000);
	within(100);
	EXPECT_ERRNO(!query(9), ETIMEDOUT);
	EXPECT(now_ms() - start >= 99);
}

static void survives_two_losses(const char *settings)
{
	port = open_port(100, 3);
	script(settings);
	within(300);
	EXPECT(smp_ok(port, 5, 1));
	EXPECT(count("sent") == 3);
	EXPECT(smp_ok(port, 6, 2));
}

BETTER(loss_is_retried, "single", "two lost requests, three tries: success after three sends")
{
	survives_two_losses("drop=2");
}

BETTER(loss_is_retried_when_the_notice_is_late, "single",
       "two lost requests, three tries, the kernel's timeout notices 15 ms late: success after three sends")
{
	survives_two_losses("drop=2 slack=15");
}

BETTER(loss_is_retried_without_a_notice, "single",
       "two lost requests, three tries, no timeout notice at all: success after three sends")
{
	survives_two_losses("drop=2 slack=-1");
}

static void every_call_times_out(const char *settings)
{
	ib_sa_call_t sa = { .attrid = IB_SA_ATTR_NODERECORD, .method = IB_MAD_METHOD_GET };
	ib_vendor_call_t vendor = { .method = IB_MAD_METHOD_GET, .mgmt_class = VENDOR1, .attrid = 0x50 };
	ib_bm_call_t bm = { .method = IB_MAD_METHOD_GET, .attrid = IB_BM_ATTR_READ_VPD };
	ib_rpc_v1_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS | IB_MAD_RPC_VERSION1, .method = IB_MAD_METHOD_GET };

	port = open_port(20, 1);
	script(settings);
	EXPECT_ERRNO(!query(9), ETIMEDOUT);
	EXPECT_ERRNO(!pma_query_via(data, LID(9), 1, 0, IB_GSI_PORT_COUNTERS, port), ETIMEDOUT);
	EXPECT_ERRNO(!performance_reset_via(data, LID(9), 1, 0, 0, IB_GSI_PORT_COUNTERS, port), ETIMEDOUT);
	EXPECT_ERRNO(!sa_rpc_call(port, data, LID(9), &sa, 0), ETIMEDOUT);
	EXPECT_ERRNO(ib_node_query_via(port, 1, LID(9), data) < 0, ETIMEDOUT);
	EXPECT_ERRNO(!ib_vendor_call_via(data, LID(9), &vendor, port), ETIMEDOUT);
	EXPECT_ERRNO(!bm_call_via(data, LID(9), &bm, port), ETIMEDOUT);
	EXPECT_ERRNO(!cc_query_status_via(data, LID(9), IB_CC_ATTR_TIMESTAMP, 0, 0, NULL, port, 0), ETIMEDOUT);
	EXPECT(!mad_rpc(port, (ib_rpc_t *)&rpc, LID(9), NULL, data) && rpc.error == ETIMEDOUT);
}

BETTER(timeout_sets_errno, "single", "every class of call leaves ETIMEDOUT for a dead LID")
{
	every_call_times_out("dead=9");
}

BETTER(timeout_sets_errno_when_the_notice_is_late, "single",
       "every class of call leaves ETIMEDOUT for a dead LID when the kernel's notice is 15 ms late")
{
	every_call_times_out("dead=9 slack=15");
}

BETTER(error_status_sets_errno, "single", "an error status leaves EIO from PMA and vendor calls, as it does from SMP calls")
{
	ib_vendor_call_t vendor = { .method = IB_MAD_METHOD_GET, .mgmt_class = VENDOR1, .attrid = 0x50 };

	port = open_port(0, 0);
	script("status=0xc");
	EXPECT_ERRNO(!query(5), EIO);
	EXPECT_ERRNO(!pma_query_via(data, LID(5), 1, 0, IB_GSI_PORT_COUNTERS, port), EIO);
	EXPECT_ERRNO(!performance_reset_via(data, LID(5), 1, 0, 0, IB_GSI_PORT_COUNTERS, port), EIO);
	EXPECT_ERRNO(!ib_vendor_call_via(data, LID(5), &vendor, port), EIO);
}

BETTER(endless_redirects, "single", "endless redirects fail with errno set within 3 x 100 ms and 100 sends; the port works on")
{
	port = open_port(100, 3);
	script("redirect=-1 latency=200");
	within(300);
	EXPECT_ERROR(!pma_query_via(data, LID(5), 1, 0, IB_GSI_PORT_COUNTERS, port));
	EXPECT(count("sent") <= 100);
	script("redirect=0");
	EXPECT(pma_ok(port, 5, 1));
}

static void times_out_in_a_flood(const char *settings)
{
	port = open_port(50, 2);
	script(settings);
	within(100);
	EXPECT_ERRNO(!query(9), ETIMEDOUT);
}

BETTER(endless_traffic, "single", "amid endless unrelated MADs, a dead LID gives ETIMEDOUT within 2 x 50 ms")
{
	times_out_in_a_flood("dead=9 flood=-1");
}

BETTER(endless_traffic_without_a_notice, "single",
       "with an unrelated MAD every ms and no timeout notice, a dead LID gives ETIMEDOUT within 2 x 50 ms")
{
	times_out_in_a_flood("dead=9 flood=1000 slack=-1");
}

static void query_in_a_flood(int index)
{
	EXPECT(smp_ok(port, 5, index));
}

BETTER(replies_amid_traffic, "single", "100 replies are found amid endless unrelated MADs, and memory does not grow")
{
	port = open_port(1000, 3);
	script("flood=-1 latency=2000");
	expect_no_growth(100, query_in_a_flood);
}

BETTER(short_reply, "single", "a reply cut to 100 bytes fails with errno set and leaves the buffer alone")
{
	port = open_port(50, 2);
	EXPECT(smp_ok(port, 5, 1));
	script("short=100");
	memset(data, FILL, sizeof(data));
	EXPECT_ERROR(!query(6));
	EXPECT(all_bytes(data, FILL, sizeof(data)));
}

static ib_sa_call_t table = { .attrid = IB_SA_ATTR_NODERECORD, .method = IB_MAD_METHOD_GET_TABLE };

BETTER(short_table, "single", "an RMPP table of one record succeeds, with zeros after the record")
{
	port = open_port(0, 0);
	script("records=1");
	dirty_stack();
	EXPECT(sa_rpc_call(port, data, LID(1), &table, 0) && table.recsz == 8);
	EXPECT(!all_bytes(data, 0, 64) && all_bytes(data + 64, 0, IB_SA_DATA_SIZE - 64));
}

BETTER(large_table, "single", "an RMPP table too large for sa_rpc_call writes at most 200 bytes; the port works on")
{
	port = open_port(50, 2);
	script("records=500");
	sa_rpc_call(port, fenced(IB_SA_DATA_SIZE), LID(1), &table, 0);
	EXPECT(smp_ok(port, 5, 1));
}

BETTER(request_during_an_rpc, "single", "a request that arrives during an RPC is still there for mad_receive_via")
{
	void *umad;

	port = open_port(0, 0);
	EXPECT(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port) >= 0);
	make_mad(data, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, 77);
	EXPECT(mock_hca_inject(mad_rpc_portid(port), data, 12, 0, 0) >= 0);
	EXPECT(smp_ok(port, 5, 1));
	EXPECT((umad = keep(mad_receive_via(NULL, 50, port))) != NULL);
	EXPECT(!memcmp(umad_get_mad(umad), data, IB_MAD_SIZE));
}

BETTER(device_removed_during_the_wait, "single", "removal ends a wait of 3 x 5 s at once with errno set; a reopened port works")
{
	port = open_port(5000, 3);
	script("dead=9 unplug=30");
	within(30);
	EXPECT_ERROR(!query(9));
	mad_rpc_close_port(port);
	script("unplug=0");
	EXPECT(smp_ok(open_port(0, 0), 5, 1));
}

BETTER(waiting_sleeps, "single", "waiting 300 ms for a reply takes at most 20 polls and reads")
{
	port = open_port(1000, 1);
	script("latency=300000");
	EXPECT(smp_ok(port, 5, 1));
	EXPECT(count("poll") + count("read") <= 20);
}

BETTER(no_stack_on_the_wire, "single", "the SMP Gets that the ib_resolve calls make carry a payload of zeros")
{
	ib_portid_t id;

	port = open_port(0, 0);
	for (int i = 0; i < 4; i++) {	/* twice each: binding a symbol on first use clears the stack */
		dirty_stack();
		EXPECT((i % 2 ? ib_resolve_self_via(&id, NULL, NULL, port) : ib_resolve_smlid_via(&id, 0, port)) == 0);
		EXPECT(all_bytes(mock_hca_last_sent() + IB_SMP_DATA_OFFS, 0, IB_SMP_DATA_SIZE));
	}
}
