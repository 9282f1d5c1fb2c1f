/*
 * Makes the calls that its arguments name, on the default port, and prints how many failed.
 *   LID      a PortCounters query        threads  4 threads of 200 queries
 *   batch    three queries of LID 9      fork     a query in a child
 *   table    an SA table                 chdir    leaves the current folder
 *   sl       a query on SL 3 and QP 7    forever  queries until it is killed
 */
#include <pthread.h>
#include <sys/wait.h>

#include <infiniband/mad_ext.h>

enum { THREADS = 4, TIMEOUT_MS = 10 };

static struct ibmad_port *port;
static _Atomic int failures;

static void query(ib_portid_t dest, unsigned timeout_ms)
{
	uint8_t data[IB_PC_DATA_SZ] = { 0 };

	failures += !pma_query_via(data, &dest, 1, timeout_ms, IB_GSI_PORT_COUNTERS, port);
}

static void *query_200(void *unused)
{
	for (int i = 0; i < 200; i++)
		query((ib_portid_t){ .lid = 5 }, 0);
	return unused;
}

static void in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, query_200, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void in_a_child(void)
{
	if (fork() == 0) {
		query((ib_portid_t){ .lid = 6 }, 0);
		_exit(0);
	}
	wait(NULL);
}

static void batch(void)
{
	uint8_t data[IB_PC_DATA_SZ];
	struct mad_query one = { &(ib_portid_t){ .lid = 9 }, data, IB_GSI_PORT_COUNTERS, 1, 0, 0 };

	failures += pma_query_batch(port, (struct mad_query[]){ one, one, one }, 3, 0, TIMEOUT_MS);
}

static void table(void)
{
	struct sa_table found;

	failures += sa_get_table(port, &(ib_portid_t){ .lid = 1 }, IB_SA_ATTR_PATHRECORD, 0, NULL, 0, 0, &found) < 0;
	free(found.records);
}

int main(int argc, char **argv)
{
	if (!(port = mad_rpc_open_port(NULL, 0, (int[]){ IB_PERFORMANCE_CLASS, IB_SA_CLASS }, 2)))
		return 1;
	for (char **word = argv + 1; word < argv + argc; word++)
		if (!strcmp(*word, "threads"))
			in_threads();
		else if (!strcmp(*word, "fork"))
			in_a_child();
		else if (!strcmp(*word, "batch"))
			batch();
		else if (!strcmp(*word, "table"))
			table();
		else if (!strcmp(*word, "chdir"))
			failures += chdir("/") < 0;
		else if (!strcmp(*word, "sl"))
			query((ib_portid_t){ .lid = 5, .qp = 7, .sl = 3 }, 0);
		else if (!strcmp(*word, "forever"))
			for (;;)
				in_threads();
		else
			query((ib_portid_t){ .lid = atoi(*word) }, TIMEOUT_MS);
	mad_rpc_close_port(port);
	printf("%d failed\n", failures);
	return 0;
}
