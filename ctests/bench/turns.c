/*
 * How long a queue holds its event loop, in milliseconds of the thread's CPU time: the longest call
 * of each function, and the longest turn, which is mad_queue_next until it returns NULL.
 *
 *   turns site       a discovery, then a sweep of every linked port beside a second discovery
 *   turns entries    26,624 single queries, which are then submitted again and cancelled
 */
#include <err.h>
#include <poll.h>
#include <time.h>

#include <infiniband/ibnetdisc_ext.h>
#include <infiniband/mad_ext.h>

enum { ENTRIES = 26624 };
enum { SUBMIT, NEXT, TIMEOUT, CANCEL, FREE, TURN, KINDS };

static struct mad_queue *queue;
static double longest[KINDS];
static ib_portid_t agents[ENTRIES];

static double cpu_ms(void)
{
	struct timespec t;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

#define TIMED(kind, statement) do { \
	double start_##kind = cpu_ms(); \
	statement; \
	double taken = cpu_ms() - start_##kind; \
	longest[kind] = taken > longest[kind] ? taken : longest[kind]; \
} while (0)
#define SUBMITTED(call) TIMED(SUBMIT, if (call) errx(1, "%s", mad_last_error()))

static int turn(void)
{
	for (int ended = 0;; ended++) {
		void *entry;

		TIMED(NEXT, entry = mad_queue_next(queue));
		if (!entry)
			return ended;
	}
}

/* Runs the loop until `count` entries have been returned. */
static void finish(int count)
{
	for (int timeout; count > 0;) {
		TIMED(TIMEOUT, timeout = mad_queue_timeout(queue));
		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, timeout);
		TIMED(TURN, count -= turn());
	}
}

static int sweep_site(void)
{
	static struct mad_port_counters ports[ENTRIES];
	struct ibnd_discovery discovery = { 0 };
	struct mad_sweep sweep = { .ports = ports };

	SUBMITTED(ibnd_queue_discover(queue, &discovery));
	finish(1);
	for (ibnd_node_t *node = discovery.fabric->nodes; node; node = node->next)
		for (int n = 1; n <= node->numports; n++)
			if (node->ports[n] && node->ports[n]->remoteport) {
				agents[sweep.count].lid = node->ports[n]->base_lid;
				ports[sweep.count] = (struct mad_port_counters){ .dest = &agents[sweep.count], .port = n };
				sweep.count++;
			}
	SUBMITTED(mad_queue_counters(queue, &sweep, 0));
	SUBMITTED(ibnd_queue_discover(queue, &discovery));
	finish(2);
	int read = sweep.count - sweep.failed;

	SUBMITTED(mad_queue_counters(queue, &sweep, 0));
	TIMED(TURN, turn());
	TIMED(CANCEL, mad_queue_cancel(queue, &sweep));
	SUBMITTED(mad_queue_counters(queue, &sweep, 0));
	TIMED(TURN, turn());
	TIMED(FREE, mad_queue_free(queue));
	return read;
}

static int ask_singly(void)
{
	static struct mad_query queries[ENTRIES];
	static uint8_t data[ENTRIES][IB_PC_DATA_SZ];
	int read = 0;

	for (int i = 0; i < ENTRIES; i++) {
		agents[i].lid = 1 + i / 26;
		queries[i] = (struct mad_query){ .dest = &agents[i], .data = data[i],
						 .attr = IB_GSI_PORT_COUNTERS, .modifier = 1 + i % 26 };
		SUBMITTED(mad_queue_pma(queue, &queries[i], 0));
	}
	finish(ENTRIES);
	for (int i = 0; i < ENTRIES; i++) {
		read += !queries[i].error;
		SUBMITTED(mad_queue_pma(queue, &queries[i], 0));
	}
	for (int i = 0; i < ENTRIES; i += 100)
		TIMED(CANCEL, mad_queue_cancel(queue, &queries[i]));
	TIMED(FREE, mad_queue_free(queue));
	return read;
}

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_PERFORMANCE_CLASS };
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 3);

	if (argc != 2 || !port || !(queue = mad_queue_new(port, 0)))
		errx(1, "cannot start");
	int read = strcmp(argv[1], "site") ? ask_singly() : sweep_site();

	printf("read=%d submit=%f next=%f timeout=%f cancel=%f free=%f turn=%f\n", read, longest[SUBMIT],
	       longest[NEXT], longest[TIMEOUT], longest[CANCEL], longest[FREE], longest[TURN]);
	return 0;
}
