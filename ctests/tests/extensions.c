/*
 * Makes calls of mad_ext.h on the default port, and prints what they give.
 *   counters OPTIONS LID:PORT[:SL]...   a line for each port; a saturated counter ends in +
 *   table ATTRIBUTE SM_KEY [MASK PATTERN_IN_HEX]   each record in hexadecimal, or the failure
 *   join MGID_AND_GID_IN_HEX       joins a multicast group
 *   rate LID:PORT...               each link's rate
 *   queue LID...                   the description of each node, through a queue and poll
 *   threads LID...                 the same from a thread for each, which asks 50 times
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>

#include <infiniband/mad_ext.h>

static struct ibmad_port *port;

static struct target {
	ib_portid_t dest;
	unsigned number;
	char data[IB_SMP_DATA_SIZE + 1];
} targets[256];

static int read_targets(char **words)
{
	int count = 0;

	for (; *words; words++, count++)
		sscanf(*words, "%d:%u:%hhu", &targets[count].dest.lid, &targets[count].number,
		       &targets[count].dest.sl);
	return count;
}

static void counters(unsigned options, int count)
{
	struct mad_port_counters ports[count];

	for (int i = 0; i < count; i++)
		ports[i] = (struct mad_port_counters){ .dest = &targets[i].dest, .port = targets[i].number };
	printf("%d\n", mad_read_counters(port, ports, count, options, 0, 0));
	for (struct mad_port_counters *p = ports; p < ports + count; p++) {
		printf("error=%d reset_error=%d status=%u", p->error, p->reset_error, p->status);
		for (unsigned c = 0; mad_counter_name(c); c++)
			if (p->present >> c & 1)
				printf(" %s=%" PRIu64 "%s", mad_counter_name(c), p->value[c], p->saturated >> c & 1 ? "+" : "");
			else if (p->value[c] || p->saturated >> c & 1)
				errx(1, "%s is absent, but has a value", mad_counter_name(c));
		puts("");
	}
}

static void read_hex(uint8_t *bytes, const char *text)
{
	for (; *text; text += 2)
		sscanf(text, "%2hhx", bytes++);
}

static void join(const char *gids)
{
	enum { MGID = 1 << 0, PORT_GID = 1 << 1, JOIN_STATE = 1 << 16 };
	ib_sa_call_t call = { .attrid = IB_SA_ATTR_MCRECORD, .method = IB_MAD_METHOD_SET,
			      .mask = MGID | PORT_GID | JOIN_STATE };
	uint8_t record[IB_SA_DATA_SIZE] = { 0 };
	ib_portid_t sm = { 0 };

	read_hex(record, gids);
	mad_set_field(record, 0, IB_SA_MCM_JOIN_STATE_F, 1);
	if (ib_resolve_smlid_via(&sm, 0, port) || !sa_rpc_call(port, record, &sm, &call, 0))
		errx(1, "%s", mad_last_error());
}

static void table(char **words)
{
	uint64_t mask = words[2] ? strtoull(words[2], NULL, 0) : 0;
	uint8_t pattern[IB_SA_DATA_SIZE] = { 0 };
	struct sa_table found;
	ib_portid_t sm = { 0 };

	read_hex(pattern, mask ? words[3] : "");
	if (ib_resolve_smlid_via(&sm, 0, port) ||
	    sa_get_table_with_key(port, &sm, strtoull(words[1], NULL, 0), strtol(words[0], NULL, 0), mask, pattern,
				  sizeof(pattern), 0, &found))
		errx(1, "%s", mad_last_error());
	for (size_t i = 0; i < found.count * found.record_size; i++)
		printf("%02x%s", ((uint8_t *)found.records)[i], (i + 1) % found.record_size ? "" : "\n");
	free(found.records);
}

static void rates(int count)
{
	for (struct target *t = targets; t < targets + count; t++) {
		if (!smp_query_via(t->data, &t->dest, IB_ATTR_PORT_INFO, t->number, 0, port))
			errx(1, "%s", mad_last_error());
		printf("%" PRIu64 "\n", mad_link_rate(t->data));
	}
}

static void in_a_queue(int count)
{
	struct mad_queue *queue = mad_queue_new(port, 0);
	struct mad_query queries[count];

	for (int i = 0; i < count; i++) {
		queries[i] = (struct mad_query){ .dest = &targets[i].dest, .data = targets[i].data, .attr = IB_ATTR_NODE_DESC };
		if (mad_queue_smp(queue, &queries[i], 0))
			errx(1, "%s", mad_last_error());
	}
	for (int timeout; (timeout = mad_queue_timeout(queue)) >= 0;) {
		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, timeout);
		while (mad_queue_next(queue))
			;
	}
	for (int i = 0; i < count; i++)
		puts(queries[i].error ? strerror(queries[i].error) : targets[i].data);
	mad_queue_free(queue);
}

static void *ask_50_times(void *target)
{
	struct target *t = target;

	for (int i = 0; i < 50; i++) {
		char name[sizeof(t->data)] = "";

		if (!smp_query_via(name, &t->dest, IB_ATTR_NODE_DESC, 0, 0, port))
			errx(1, "%s", mad_last_error());
		if (i && strcmp(name, t->data))
			errx(1, "%s has answered for %s", name, t->data);
		strcpy(t->data, name);
	}
	return NULL;
}

static void in_threads(int count)
{
	pthread_t threads[count];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, ask_50_times, &targets[i]);
	for (int i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		puts(targets[i].data);
	}
}

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, IB_PERFORMANCE_CLASS };

	if (argc < 3 || !(port = mad_rpc_open_port(NULL, 0, classes, 4)))
		return 2;
	mad_rpc_set_timeout(port, atoi(getenv("TIMEOUT_MS") ?: "5000"));
	if (!strcmp(argv[1], "counters"))
		counters(atoi(argv[2]), read_targets(argv + 3));
	else if (!strcmp(argv[1], "table"))
		table(argv + 2);
	else if (!strcmp(argv[1], "join"))
		join(argv[2]);
	else if (!strcmp(argv[1], "rate"))
		rates(read_targets(argv + 2));
	else if (!strcmp(argv[1], "queue"))
		in_a_queue(read_targets(argv + 2));
	else
		in_threads(read_targets(argv + 2));
	mad_rpc_close_port(port);
	return 0;
}
