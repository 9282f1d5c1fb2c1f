/*
 * Subscribes to the traps in its arguments, or to all, and prints each event until SIGTERM comes.
 * It also answers ibping, on the same port and queue.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>

#include <infiniband/mad_ext.h>
#include <infiniband/umad.h>

enum { PING_CLASS = IB_VENDOR_OPENIB_PING_CLASS };

static volatile sig_atomic_t is_stopped;

static void stop(int signal) { is_stopped = signal; }

static void show(const struct mad_subscription *entry)
{
	if (entry->event == MAD_TRAP_NOTICE)
		puts(entry->notice.text);
	else if (entry->event == MAD_TRAP_SUBSCRIBED)
		puts(entry->missed ? "missed" : "subscribed");
	else
		printf("%s: %s\n", entry->event == MAD_TRAP_ENDED ? "ended" : "interrupted", mad_last_error());
}

static void answer(struct mad_queue *queue, struct mad_incoming *ping, struct ibmad_port *port)
{
	uint8_t *mad = umad_get_mad(ping->umad);

	if (ping->error)
		errx(1, "%s", mad_last_error());
	if (mad[1] == PING_CLASS && !umad_status(ping->umad)) {
		strcpy((char *)mad + IB_VENDOR_RANGE2_DATA_OFFS, "listener");
		mad_respond_via(ping->umad, NULL, 0, port);
	}
	mad_queue_receive(queue, ping);
}

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 3);
	struct mad_queue *queue = port ? mad_queue_new(port, 0) : NULL;
	uint16_t traps[MAD_TRAPS_MAX];
	struct mad_subscription entry = { .traps = traps, .trap_count = argc - 1, .check_ms = 100,
					  .sm_key = !!getenv("TRUSTED") };
	struct mad_incoming ping = { .umad = mad_alloc() };

	for (int i = 1; i < argc; i++)
		traps[i - 1] = atoi(argv[i]);
	signal(SIGTERM, stop);
	if (!queue || mad_register_server_via(PING_CLASS, 0, NULL, IB_OPENIB_OUI, port) < 0 ||
	    mad_queue_receive(queue, &ping) || mad_queue_subscribe(queue, &entry, 0))
		errx(1, "%s", mad_last_error());
	while (!is_stopped && entry.event != MAD_TRAP_ENDED) {
		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, mad_queue_timeout(queue));
		for (void *ended; (ended = mad_queue_next(queue));)
			if (ended == &ping)
				answer(queue, &ping, port);
			else
				show(&entry);
	}
	mad_queue_free(queue);
	mad_rpc_close_port(port);
	mad_free(ping.umad);
	/* An answer that came now would crash ibsim's preload. */
	poll(NULL, 0, 50);
	return 0;
}
