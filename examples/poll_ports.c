/*
 * Reads the error counters of some ports at a fixed interval, from an epoll loop that never blocks
 * in libibmad. A silent port holds up no other. A daemon would add its sockets to the same loop.
 *
 *   cc -o poll_ports poll_ports.c $(pkg-config --cflags --libs libibmad)
 *   poll_ports INTERVAL_MS ROUNDS LID:PORT...
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <infiniband/mad_ext.h>

struct port {
	struct mad_query query;
	ib_portid_t agent;
	int lid; /* As it was given: a redirect changes `agent`. */
	uint8_t counters[IB_PC_DATA_SZ];
};

/* Reads a number from 1 to `most` that ends in `last`, and moves `*text` past both. */
static int number(char **text, long most, char last)
{
	long value = strtol(*text, text, 10);

	if (value < 1 || value > most || *(*text)++ != last)
		errx(2, "usage: poll_ports INTERVAL_MS ROUNDS LID:PORT...");
	return value;
}

static void watch(int loop, int fd)
{
	if (fd < 0 || epoll_ctl(loop, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }))
		err(1, "cannot watch a descriptor");
}

static void report(struct port *port)
{
	printf("lid %d port %u: ", port->lid, port->query.modifier);
	if (port->query.error)
		puts(mad_last_error());
	else
		printf("%u symbol errors, %u times down, %u discards\n",
		       mad_get_field(port->counters, 0, IB_PC_ERR_SYM_F),
		       mad_get_field(port->counters, 0, IB_PC_LINK_DOWNED_F),
		       mad_get_field(port->counters, 0, IB_PC_XMT_DISCARDS_F));
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: poll_ports INTERVAL_MS ROUNDS LID:PORT...");
	int interval = number(&argv[1], 86400000, '\0'), rounds = number(&argv[2], 1000000000, '\0');
	int count = argc - 3;
	struct port *ports = calloc(count, sizeof(*ports));
	if (!ports)
		err(1, "cannot allocate");
	for (int i = 0; i < count; i++) {
		ports[i].lid = ports[i].agent.lid = number(&argv[3 + i], 0xbfff, ':');
		ports[i].query = (struct mad_query){ .dest = &ports[i].agent, .data = ports[i].counters,
						     .attr = IB_GSI_PORT_COUNTERS,
						     .modifier = number(&argv[3 + i], 255, '\0') };
	}

	struct ibmad_port *via = mad_rpc_open_port(NULL, 0, (int[]){ IB_PERFORMANCE_CLASS }, 1);
	struct mad_queue *queue = via ? mad_queue_new(via, 0) : NULL;
	if (!queue)
		errx(1, "cannot open a port: %s", mad_last_error());
	int loop = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	watch(loop, mad_queue_fd(queue));
	watch(loop, timer);
	timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1,
			.it_interval = { interval / 1000, interval % 1000 * 1000000L } }, NULL);

	/* The timeout is -1 once the queue is idle. */
	for (int timeout; (timeout = mad_queue_timeout(queue)) >= 0 || rounds > 0;) {
		uint64_t ticks;

		epoll_wait(loop, &(struct epoll_event){ 0 }, 1, timeout);
		/* The query comes first in its port, so an entry leads back to that. */
		for (struct port *port; (port = mad_queue_next(queue));)
			report(port);
		if (read(timer, &ticks, sizeof(ticks)) < 0 || rounds == 0)
			continue;
		rounds--;
		/* EBUSY: the port has yet to answer an earlier round, and sits this one out. */
		for (int i = 0; i < count; i++)
			if (mad_queue_pma(queue, &ports[i].query, 0) < 0 && errno != EBUSY)
				errx(1, "%s", mad_last_error());
	}
	mad_queue_free(queue);
	mad_rpc_close_port(via);
	free(ports);
	return 0;
}
