/* Threads, forks and programs that run for a long time. */
#include "scenario.h"

#include <sys/wait.h>

#define THREADS 8

static struct ibmad_port *port;

static void query_200(int thread)
{
	for (int i = 0; i < 200; i++)
		EXPECT(i % 2 ? smp_ok(port, 10 + thread, i) : pma_ok(port, 10 + thread, i));
}

BETTER(threads_share_a_port, "single", "8 threads x 200 queries on one port each get their own reply, with no resend")
{
	port = open_port(1000, 3);
	script("latency=100 reorder=300");
	in_threads(THREADS, query_200);
	EXPECT(count("sent") == THREADS * 200);
}

static void query_5(int thread)
{
	for (int i = 0; i < 5; i++)
		EXPECT(smp_ok(port, 10 + thread, i));
}

BETTER(threads_overlap, "single", "8 threads on one port, 40 ms a reply: at least 6 requests are in flight at once")
{
	port = open_port(1000, 3);
	script("latency=40000");
	in_threads(THREADS, query_5);
	EXPECT(count("peak") >= 6);
}

static void one_waits_for_the_dead(int thread)
{
	if (thread == 0) {
		EXPECT_ERRNO(!smp_ok(port, 9, 0), ETIMEDOUT);
		return;
	}
	while (!count("sent"))
		usleep(100);
	query_5(thread);
	EXPECT(count("timeouts") == 0);
}

BETTER(dead_lid_stalls_one_thread, "single", "while one thread waits 1 s for a dead LID, the others on its port finish")
{
	port = open_port(1000, 1);
	script("dead=9 latency=200");
	in_threads(4, one_waits_for_the_dead);
}

static void own_port(int thread)
{
	for (int i = 0; i < 50; i++) {
		struct ibmad_port *own = open_port(1000, 3);

		EXPECT(smp_ok(own, 10 + thread, i) && pma_ok(own, 10 + thread, i));
		mad_rpc_close_port(own);
	}
}

BETTER(threads_with_own_ports, "single", "8 threads each open, query and close a port 50 times")
{
	script("latency=100");
	in_threads(THREADS, own_port);
}

static pthread_barrier_t all_formatted;

static void format_own_lid(int thread)
{
	char wanted[16], *text = portid2str(LID(100 + thread));

	sprintf(wanted, "Lid %d", 100 + thread);
	pthread_barrier_wait(&all_formatted);
	EXPECT(!strcmp(text, wanted));
}

BETTER(portid2str_from_threads, "single", "one thread's portid2str text is not changed by another's call")
{
	pthread_barrier_init(&all_formatted, NULL, THREADS);
	in_threads(THREADS, format_own_lid);
}

#define TIDS 200000
#define STRETCH 20000
static uint32_t tids[THREADS * TIDS];

/* The threads meet now and then, spinning, so that some of them really run at the same time. */
static void take_tids(int thread)
{
	static _Atomic int arrived;

	for (int i = 0; i < TIDS; i++) {
		uint64_t tid = mad_trid();

		EXPECT(tid >> 32 == 0);
		tids[thread * TIDS + i] = tid;
		if (i % STRETCH == 0)
			for (arrived++; arrived < THREADS * (i / STRETCH + 1);)
				;
	}
}

static int ascending(const void *a, const void *b)
{
	return (*(uint32_t *)a > *(uint32_t *)b) - (*(uint32_t *)a < *(uint32_t *)b);
}

BETTER(mad_trid_from_threads, "single", "8 threads x 200,000 TIDs are all different and fit 32 bits")
{
	in_threads(THREADS, take_tids);
	qsort(tids, LENGTH(tids), sizeof(*tids), ascending);
	for (int i = 1; i < LENGTH(tids); i++)
		EXPECT(tids[i] != tids[i - 1]);
}

BETTER(random_is_left_alone, "single", "an RPC does not reseed or advance the program's random()")
{
	long wanted = (srandom(42), random());

	srandom(42);
	EXPECT(smp_ok(open_port(0, 0), 5, 1));
	EXPECT(random() == wanted);
}

static void child_queries(bool inherited)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		EXPECT(!inherited || smp_ok(port, 6, 2));
		EXPECT(pma_ok(open_port(1000, 3), 7, 3) && *portid2str(LID(7)));
		/* What the parent's other thread was holding has no owner here, and is no leak. */
		if (!inherited)
			execlp("true", "true", NULL);
		_exit(!inherited);
	}
	EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

BETTER(fork_then_use, "single", "a child uses the inherited port and one of its own; then the parent uses its port")
{
	port = open_port(1000, 3);
	script("latency=500");
	within(100);
	EXPECT(smp_ok(port, 5, 1));
	child_queries(true);
	EXPECT(smp_ok(port, 8, 4));
}

static void fork_or_query(int thread)
{
	static _Atomic bool done;

	for (int i = 0; thread == 0 && i < 30; i++)
		child_queries(false);
	if (thread == 0)
		done = true;
	while (!done) {
		struct ibmad_port *own = open_port(1000, 3);

		EXPECT(smp_ok(own, 10 + thread, 1) && *portid2str(LID(7)));
		mad_rpc_close_port(own);
	}
}

BETTER(fork_while_a_thread_works, "single", "30 children, forked while a thread opens and queries, each open a port and query")
{
	EXPECT(smp_ok(open_port(0, 0), 5, 1));
	in_threads(2, fork_or_query);
}

static void open_query_close(int index)
{
	port = open_port(0, 0);
	EXPECT(smp_ok(port, 5, index));
	mad_rpc_close_port(port);
}

BETTER(no_growth_over_opens, "down", "10,000 cycles of open, query and close leak no fd or memory")
{
	expect_no_growth(10000, open_query_close);
}

static void fail_to_open(int index)
{
	int classes[] = { IB_SA_CLASS, IB_CM_CLASS };

	script(index % 2 ? "open_errno=13" : "open_errno=0");
	EXPECT(!mad_rpc_open_port("mlx5_0", 1, classes, 2));
}

BETTER(no_growth_over_failed_opens, "down", "5,000 failed opens leak no fd or memory")
{
	expect_no_growth(5000, fail_to_open);
}

static void enumerate(int index UNUSED)
{
	struct umad_device_node *head = umad_get_ca_device_list();
	umad_port_t one;
	umad_ca_t ca = { 0 };

	EXPECT(head != NULL);
	for (struct umad_device_node *node = head; node; node = node->next) {
		if (umad_get_ca(node->ca_name, &ca) == 0)
			umad_release_ca(&ca);
		if (umad_get_port(node->ca_name, 1, &one) == 0)
			umad_release_port(&one);
	}
	umad_free_ca_device_list(head);
}

BETTER(no_growth_over_enumeration, "missing", "1,000 walks over CAs, some unreadable, leak no fd or memory")
{
	expect_no_growth(1000, enumerate);
}
