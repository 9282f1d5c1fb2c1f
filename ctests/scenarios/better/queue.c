/* The calls of mad_ext.h that never block. */
#include "scenario.h"

#include <infiniband/mad_ext.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

static struct ibmad_port *port;
static struct mad_queue *queue;
static int turns;

static struct mad_query *submit(int lid)
{
	struct mad_query *query = keep(malloc(sizeof(*query)));

	*query = (struct mad_query){ lid_at(lid), filled(IB_PC_DATA_SZ), IB_GSI_PORT_COUNTERS, 1, -1, -1 };
	EXPECT(mad_queue_pma(queue, query, 0) == 0);
	return query;
}

/* An edge-triggered event loop, until the queue is idle. Returns how many queries were answered. */
static int run_loop(void (*on_end)(struct mad_query *))
{
	int loop = epoll_create1(0), good = 0;
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	EXPECT(!epoll_ctl(loop, EPOLL_CTL_ADD, mad_queue_fd(queue), &event));
	for (int wait; (wait = mad_queue_timeout(queue)) >= 0; turns++) {
		epoll_wait(loop, &event, 1, wait);
		for (struct mad_query *query; (query = mad_queue_next(queue));) {
			good += !query->error && has_counters_of(query->data, query->dest->lid, 1);
			if (on_end)
				on_end(query);
		}
	}
	close(loop);
	return good;
}

static void begin(int timeout_ms, int tries, unsigned window, const char *settings)
{
	port = open_port(timeout_ms, tries);
	EXPECT((queue = mad_queue_new(port, window)));
	script(settings);
}

BETTER(queue_on_a_bad_fabric, "single", "losses, redirects and missing notices cost no query, and the window is kept")
{
	begin(50, 8, 16, "latency=300 reorder=500 loss=10 redirect=5 duplicate=20 slack=-1");
	for (int lid = 1; lid <= 300; lid++)
		submit(lid);
	within(2000);
	EXPECT(run_loop(NULL) == 300 && count("peak") == 16);
}

BETTER(queue_never_waits, "single", "no call blocks while a node is silent")
{
	begin(600000, 1, 0, "dead=9");
	within(100);
	EXPECT(mad_queue_timeout(queue) == -1);
	submit(9);
	EXPECT_ERRNO(!mad_queue_next(queue), EAGAIN);
	EXPECT(mad_queue_timeout(queue) >= 0 && count("sent") == 1);
	mad_queue_free(queue);
}

BETTER(queue_does_not_spin, "single", "the loop sleeps while a node is silent, and its query times out untouched")
{
	struct mad_query *query;

	begin(200, 2, 0, "dead=9 slack=5");
	query = submit(9);
	EXPECT(run_loop(NULL) == 0 && query->error == ETIMEDOUT && turns < 20);
	EXPECT(all_bytes(query->data, FILL, IB_PC_DATA_SZ) && count("sent") == 2);
}

static void spawn_two(struct mad_query *ended)
{
	for (int child = 0; child < 2 && ended->dest->lid < 256; child++)
		submit(2 * ended->dest->lid + child);
}

BETTER(queue_grows_from_replies, "single", "work that replies give rise to fills the window")
{
	begin(0, 0, 16, "latency=10000");
	submit(1);
	EXPECT(run_loop(spawn_two) == 511 && count("peak") == 16);
}

BETTER(queue_beside_blocking_calls, "single", "replies that a blocking call has read are not stranded")
{
	begin(5000, 1, 0, "latency=1000");
	for (int lid = 1; lid <= 50; lid++)
		submit(lid);
	script("latency=20000");
	EXPECT(smp_ok(port, 900, 1));
	within(100);
	EXPECT(run_loop(NULL) == 50);
}

BETTER(queue_forgets_what_is_cancelled, "single", "a cancelled query, sent or waiting, is never touched or returned")
{
	struct mad_query *queries[6];

	begin(0, 0, 2, "latency=5000");
	EACH(query, queries)
		*query = submit(1 + (query - queries));
	for (int i = 0; i < 6; i += 5) {
		EXPECT(mad_queue_cancel(queue, queries[i]) == 0);
		EXPECT_ERRNO(mad_queue_cancel(queue, queries[i]) == -1, ENOENT);
		memset(queries[i], FILL, sizeof(**queries));
	}
	EXPECT(run_loop(NULL) == 4 && count("sent") <= 5);
	EXPECT(all_bytes(queries[0], FILL, sizeof(**queries)) && all_bytes(queries[5], FILL, sizeof(**queries)));
}

static void abandon_a_queue(int index UNUSED)
{
	static uint8_t data[IB_SMP_DATA_SIZE];
	struct mad_query query = { .dest = LID(5), .data = data, .attr = IB_ATTR_NODE_INFO };

	queue = mad_queue_new(port, 0);
	EXPECT(mad_queue_smp(queue, &query, 0) == 0);
	mad_queue_free(queue);
	EXPECT(pma_ok(port, 6, 1) && all_bytes(data, 0, sizeof(data)));
}

BETTER(queue_freed_while_busy, "single", "freeing a busy queue writes nothing, leaks nothing and leaves the port usable")
{
	port = open_port(0, 0);
	script("latency=50");
	expect_no_growth(2000, abandon_a_queue);
}

BETTER(queue_when_the_device_goes, "single", "removal ends every query with an error")
{
	struct mad_query *queries[200];

	begin(5000, 3, 0, "dead=1 dead_to=200");
	EACH(query, queries)
		*query = submit(1 + (query - queries));
	script("unplug=30");
	within(100);
	EXPECT(run_loop(NULL) == 0);
	EACH(query, queries)
		EXPECT((*query)->error > 0);
}

BETTER(queue_with_mistakes, "single", "a bad entry is refused at once; a general call comes back as itself")
{
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_SET,
			 .attr.id = IB_GSI_PORT_COUNTERS, .dataoffs = IB_PC_DATA_OFFS,
			 .datasz = IB_PC_DATA_SZ };
	struct mad_call call = { .rpc = &rpc, .dest = &(ib_portid_t){ .lid = 5, .qp = 1 }, .error = -1 };

	begin(0, 0, 0, "latency=1000");
	EXPECT_ERRNO(!mad_queue_new(NULL, 0), EINVAL);
	EXPECT_ERRNO(mad_queue_pma(queue, NULL, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_smp(queue, &(struct mad_query){ 0 }, 0) == -1, EINVAL);
	mad_queue_free(NULL);
	EXPECT(mad_queue_rpc(queue, &call, 0) == 0);
	EXPECT_ERRNO(mad_queue_rpc(queue, &call, 0) == -1, EBUSY);
	poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, 1000);
	EXPECT(mad_queue_next(queue) == &call && call.error == 0);
}
