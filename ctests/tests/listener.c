/*
 * Subscribes to the traps in its arguments, or to all, and prints each event until SIGTERM comes.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>

#include <infiniband/mad_ext.h>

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

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 3);
	struct mad_queue *queue = port ? mad_queue_new(port, 0) : NULL;
	uint16_t traps[MAD_TRAPS_MAX];
	struct mad_subscription entry = { .traps = traps, .trap_count = argc - 1, .check_ms = 100,
					  .sm_key = !!getenv("TRUSTED") };

	for (int i = 1; i < argc; i++)
		traps[i - 1] = atoi(argv[i]);
	signal(SIGTERM, stop);
	if (!queue || mad_queue_subscribe(queue, &entry, 0))
		errx(1, "%s", mad_last_error());
	while (!is_stopped && entry.event != MAD_TRAP_ENDED) {
		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, mad_queue_timeout(queue));
		while (mad_queue_next(queue))
			show(&entry);
	}
	mad_queue_free(queue);
	mad_rpc_close_port(port);
	/* An answer that came now would crash ibsim's preload. */
	poll(NULL, 0, 50);
	return 0;
}
