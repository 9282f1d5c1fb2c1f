/* Counters, SA tables and a server's requests as entries of a queue, and what a queue keeps. */
#include "scenario.h"

#include <infiniband/mad_ext.h>
#include <poll.h>

enum { RECORD = 64 };

static struct ibmad_port *port;
static struct mad_queue *queue;

static void begin(int timeout_ms, int tries, unsigned window, const char *settings)
{
	port = open_port(timeout_ms, tries);
	EXPECT((queue = keep(mad_queue_new(port, window))));
	script(settings);
}

static bool is_readable(int timeout_ms)
{
	return poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, timeout_ms) == 1;
}

/* The next entry to end, or NULL if the queue is empty. */
static void *await(void)
{
	void *entry;

	while (!(entry = mad_queue_next(queue)) && mad_queue_timeout(queue) >= 0)
		is_readable(mad_queue_timeout(queue));
	return entry;
}

static struct mad_sweep sweep_of(int nodes, int count)
{
	struct mad_port_counters *ports = fenced(count * sizeof(*ports));

	for (int i = 0; i < count; i++)
		ports[i].dest = lid_at(1 + i % nodes), ports[i].port = 1 + i / nodes;
	return (struct mad_sweep){ ports, count, 0, -1 };
}

static struct sa_table_query table_from(int lid)
{
	return (struct sa_table_query){ .sm = lid_at(lid), .attr = IB_SA_ATTR_NODERECORD, .error = -1 };
}

static void inject_request(uint64_t tid)
{
	uint8_t mad[IB_MAD_SIZE];

	make_mad(mad, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, tid);
	EXPECT(mock_hca_inject(mad_rpc_portid(port), mad, 12, 0, 0) >= 0);
}

static uint32_t tid_of(void *umad)
{
	return mad_get_field64(umad_get_mad(umad), 0, IB_MAD_TRID_F);
}

BETTER(queued_counters, "single", "a queued sweep gives what mad_read_counters does, failures included")
{
	struct mad_sweep queued = sweep_of(20, 100), called = sweep_of(20, 100);

	begin(100, 1, 0, "latency=500 dead=7");
	queued.ports[3].port = called.ports[3].port = 256;
	EXPECT(mad_queue_counters(queue, &queued, 0) == 0);
	EXPECT_ERRNO(mad_queue_counters(queue, &queued, 0) == -1, EBUSY);
	EXPECT(await() == &queued && queued.failed == 6 && !await());
	EXPECT(mad_read_counters(port, called.ports, called.count, 0, 0, 0) == 6);
	for (size_t i = 0; i < called.count; i++) {
		struct mad_port_counters *got = &queued.ports[i], *wanted = &called.ports[i];

		EXPECT(got->error == wanted->error && got->present == wanted->present);
		EXPECT(!memcmp(got->value, wanted->value, sizeof(got->value)));
	}
}

BETTER(queued_tables, "single", "a queued table arrives whole, or with its error and status")
{
	struct sa_table_query good = table_from(1), silent = table_from(9), refused = table_from(2);
	uint8_t *wanted = filled(500 * RECORD);

	begin(200, 1, 0, "latency=500 records=500 dead=9");
	EXPECT(!mad_queue_sa_table(queue, &silent, 0) && !mad_queue_sa_table(queue, &good, 0));
	EXPECT(await() == &good && good.error == 0 && good.table.count == 500);
	mock_hca_data(wanted, 500 * RECORD, IB_SA_CLASS, 1, IB_SA_ATTR_NODERECORD, 0);
	EXPECT(!memcmp(good.table.records, wanted, 500 * RECORD));
	free(good.table.records);
	EXPECT(await() == &silent && silent.error == ETIMEDOUT && !silent.table.records);
	script("status=0x200");
	EXPECT(!mad_queue_sa_table(queue, &refused, 0) && await() == &refused);
	EXPECT(refused.error == EIO && refused.table.status == 0x200 && !refused.table.count);
}

BETTER(queued_jobs_share_the_window, "single", "sweeps, tables and queries together never exceed the queue's window")
{
	struct mad_sweep first = sweep_of(30, 60), second = sweep_of(30, 60);
	struct mad_query query = { LID(5), filled(IB_SMP_DATA_SIZE), IB_ATTR_NODE_INFO, 0, -1, -1 };
	struct sa_table_query table = table_from(1);
	int ended = 0;

	begin(5000, 1, 5, "latency=500");
	EXPECT(!mad_queue_counters(queue, &first, 0) && !mad_queue_counters(queue, &second, 0));
	EXPECT(!mad_queue_sa_table(queue, &table, 0) && !mad_queue_smp(queue, &query, 0));
	while (await())
		ended++;
	EXPECT(ended == 4 && count("peak") == 5);
	EXPECT(!first.failed && !second.failed && !table.error && !query.error);
}

BETTER(queued_server, "single", "requests wake the loop and arrive in order, also those that a blocking call has read")
{
	struct mad_incoming incoming = { keep(mad_alloc()), -1 };

	begin(1000, 1, 0, "latency=500");
	EXPECT(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port) >= 0);
	EXPECT(mad_queue_receive(queue, &incoming) == 0);
	EXPECT_ERRNO(!mad_queue_next(queue), EAGAIN);
	EXPECT(!is_readable(0) && mad_queue_timeout(queue) > 1000);
	inject_request(1);
	EXPECT(is_readable(1000) && mad_queue_next(queue) == &incoming);
	EXPECT(incoming.error == 0 && tid_of(incoming.umad) == 1);
	EXPECT(mad_respond_via(incoming.umad, NULL, 0, port) == 0);

	EXPECT(mad_queue_receive(queue, &incoming) == 0 && !mad_queue_next(queue));
	inject_request(2);
	inject_request(3);
	EXPECT(smp_ok(port, 5, 1) && is_readable(0));
	EXPECT(await() == &incoming && tid_of(incoming.umad) == 2);
	EXPECT(mad_queue_receive(queue, &incoming) == 0);
	EXPECT(await() == &incoming && tid_of(incoming.umad) == 3);

	EXPECT(mad_queue_receive(queue, &incoming) == 0);
	mad_rpc_close_port(port);
	EXPECT(await() == &incoming && incoming.error == EBADF);
}

BETTER(queued_jobs_with_mistakes, "single", "a bad job is refused at once, and leaves the queue empty")
{
	struct mad_sweep odd = sweep_of(1, 1);
	struct sa_table_query unaddressed = table_from(0);

	begin(0, 0, 0, "");
	odd.options = 1 << 30;
	EXPECT_ERRNO(mad_queue_counters(NULL, &odd, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_counters(queue, NULL, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_counters(queue, &odd, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_counters(queue, &(struct mad_sweep){ .count = 1 }, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_sa_table(queue, NULL, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_sa_table(queue, &(struct sa_table_query){ 0 }, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_sa_table(queue, &unaddressed, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_receive(queue, NULL) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_receive(queue, &(struct mad_incoming){ 0 }) == -1, EINVAL);
	EXPECT(mad_queue_timeout(queue) == -1 && count("sent") == 0);
}

BETTER(queue_after_the_device_went, "single", "an empty queue tells that the device is gone, and does not wake the loop again")
{
	begin(0, 0, 0, "unplug=-1");
	EXPECT(is_readable(1000));
	for (int i = 0; i < 3; i++)
		EXPECT(!mad_queue_next(queue) && errno != EAGAIN && !is_readable(0));
	EXPECT(strstr(mad_last_error(), "removed"));
}

static void submit_and_cancel(int index UNUSED)
{
	static uint8_t data[IB_PC_DATA_SZ];
	struct mad_query query = { LID(9), data, IB_GSI_PORT_COUNTERS, 1, 0, 0 };

	EXPECT(mad_queue_pma(queue, &query, 0) == 0 && mad_queue_cancel(queue, &query) == 0);
}

BETTER(queue_keeps_nothing_cancelled, "single", "entries that are cancelled behind a dead node leave no memory")
{
	struct mad_query live[5];

	begin(600000, 1, 0, "dead=9");
	EACH(query, live) {
		*query = (struct mad_query){ lid_at(9), filled(IB_PC_DATA_SZ), IB_GSI_PORT_COUNTERS, 1, 0, 0 };
		EXPECT(mad_queue_pma(queue, query, 0) == 0);
	}
	expect_no_growth(50000, submit_and_cancel);
	mad_queue_free(queue);
}

BETTER(queue_cancels_what_has_finished, "single", "entries whose replies have been read are cancelled untouched, in linear time")
{
	int n = under_valgrind() ? 500 : 50000;
	struct mad_query *queries = filled(n * sizeof(*queries));
	ib_portid_t *nodes = keep(calloc(n, sizeof(*nodes)));
	uint8_t *data = filled(IB_PC_DATA_SZ);

	begin(600000, 1, n, "");
	for (int i = 0; i < n; i++) {
		nodes[i].lid = 1 + i / 4;
		queries[i] = (struct mad_query){ &nodes[i], data, IB_GSI_PORT_COUNTERS, 1, -1, -1 };
		EXPECT(mad_queue_pma(queue, &queries[i], 0) == 0);
	}
	EXPECT(smp_ok(port, 5, 1));
	within(1000);
	for (int i = n; i--;)
		EXPECT(mad_queue_cancel(queue, &queries[i]) == 0 && queries[i].error == -1);
	EXPECT(!await() && all_bytes(data, FILL, IB_PC_DATA_SZ));
}
