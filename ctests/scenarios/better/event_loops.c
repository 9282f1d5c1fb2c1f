/* Queues that share their port with other queues and with threads that block. */
#include "scenario.h"

#include <infiniband/mad_ext.h>
#include <sys/epoll.h>

/* No try times out, so a wake-up that is lost shows as a hang. */
enum { FOR_EVER_MS = 600000, CHAINS = 3, LINKS = 100 };

static struct ibmad_port *port;
static uint32_t trigger;
static int queues_in_a_loop, loops;
static _Atomic int loops_ended;

/* Each reply gives rise to the next request, so the loop often sleeps with nothing else to wake it. */
static bool continue_chain(struct mad_queue *queue, struct mad_query *query)
{
	EXPECT(!query->error && has_counters_of(query->data, query->dest->lid, query->modifier));
	if (++query->modifier == LINKS)
		return false;
	EXPECT(mad_queue_pma(queue, query, 0) == 0);
	return true;
}

static void run_loop(int number)
{
	struct mad_queue *queues[queues_in_a_loop];
	struct mad_query queries[queues_in_a_loop][CHAINS];
	int loop = epoll_create1(0), running = queues_in_a_loop * CHAINS, lid = 100 * (1 + number);
	struct epoll_event event;

	for (int q = 0; q < queues_in_a_loop; q++) {
		EXPECT((queues[q] = mad_queue_new(port, 0)));
		event = (struct epoll_event){ .events = EPOLLIN | trigger, .data.u32 = q };
		EXPECT(!epoll_ctl(loop, EPOLL_CTL_ADD, mad_queue_fd(queues[q]), &event));
		EACH(query, queries[q]) {
			*query = (struct mad_query){ lid_at(lid++), filled(IB_PC_DATA_SZ), IB_GSI_PORT_COUNTERS, 0, 0, 0 };
			EXPECT(mad_queue_pma(queues[q], query, 0) == 0);
		}
	}
	for (long turns = 0; running; turns++) {
		int wait = FOR_EVER_MS, q = 0;

		for (int other = 0; other < queues_in_a_loop; other++) {
			int timeout = mad_queue_timeout(queues[other]);

			if (timeout >= 0 && timeout < wait)
				wait = timeout, q = other;
		}
		if (epoll_wait(loop, &event, 1, wait) == 1)
			q = event.data.u32;
		for (struct mad_query *query; (query = mad_queue_next(queues[q]));) {
			EXPECT(query >= queries[q] && query < queries[q] + CHAINS);
			running -= !continue_chain(queues[q], query);
		}
		/* A descriptor that stayed readable for another thread's sake would make the loop spin. */
		EXPECT(turns < 100 + 5 * count("sent"));
	}
	EACH(queue, queues)
		mad_queue_free(*queue);
	close(loop);
	loops_ended++;
}

static void loop_or_block(int thread)
{
	if (thread < loops)
		run_loop(thread);
	else
		for (int block = 0; loops_ended < loops; block++)
			EXPECT(smp_ok(port, 5 + thread, block));
}

static void share_a_port(uint32_t flags, int loop_count, int queue_count, int blocking_threads)
{
	trigger = flags, loops = loop_count, queues_in_a_loop = queue_count;
	port = open_port(FOR_EVER_MS, 1);
	script("latency=300 reorder=500");
	in_threads(loops + blocking_threads, loop_or_block);
	EXPECT(loops_ended == loops);
}

BETTER(level_triggered_beside_threads, "single", "a level-triggered loop gets every reply while two threads block on its port")
{
	share_a_port(0, 1, 1, 2);
}

BETTER(edge_triggered_beside_threads, "single", "an edge-triggered loop gets every reply while two threads block on its port")
{
	share_a_port(EPOLLET, 1, 1, 2);
}

BETTER(two_queues_in_one_loop, "single", "two queues of one port, in one loop, each return their own entries")
{
	share_a_port(EPOLLET, 1, 2, 0);
}

BETTER(two_queues_in_two_threads, "single", "two queues of one port, each in its own thread, lose no reply to each other")
{
	share_a_port(EPOLLET, 2, 1, 0);
}
