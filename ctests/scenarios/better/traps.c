/* A subscription on the mock, whose SA takes every Set and lists only the records of others. */
#include "scenario.h"

#include <infiniband/mad_ext.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SUBSCRIBE_BYTE = IB_SA_DATA_OFFS + 23 };
#define PORT_FOLDER "infiniband/mlx5_0/ports/1/"

static struct ibmad_port *port;
static struct mad_queue *queue;
static struct mad_subscription entry;

static void begin(unsigned check_ms)
{
	static const uint16_t traps[] = { 128, 65 };

	port = open_port(50, 2);
	script("records=2");
	entry = (struct mad_subscription){ .traps = traps, .trap_count = 2, .check_ms = check_ms };
	EXPECT((queue = mad_queue_new(port, 0)) && mad_queue_subscribe(queue, &entry, 0) == 0);
}

/* The next event, or 0 if none comes in `ms`. */
static int next_event(int ms)
{
	for (long end = now_ms() + ms, left;;) {
		if (mad_queue_next(queue))
			return entry.event;
		if ((left = end - now_ms()) <= 0)
			return 0;
		int timeout = mad_queue_timeout(queue);

		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, timeout < left ? timeout : left);
	}
}

static void subscribe(unsigned check_ms)
{
	begin(check_ms);
	EXPECT(next_event(5000) == MAD_TRAP_SUBSCRIBED && !entry.missed && !entry.error);
	EXPECT(!next_event(5));
}

/* Returns the agent that takes the report, or -1. */
static int report(int trap, uint64_t tid)
{
	uint8_t mad[IB_MAD_SIZE], *notice = mad + IB_SA_DATA_OFFS;

	make_mad(mad, IB_SA_CLASS, IB_MAD_METHOD_REPORT, NOTICE, tid);
	mad_set_field(notice, 0, IB_NOTICE_IS_GENERIC_F, 1);
	mad_set_field(notice, 0, IB_NOTICE_TRAP_NUMBER_F, trap);
	mad_set_field(notice, 0, IB_NOTICE_ISSUER_LID_F, 7);
	mad_set_field(notice, 0, IB_NOTICE_DATA_LID_F, 7);
	notice[79] = 0x77;
	return mock_hca_inject(mad_rpc_portid(port), mad, 1, 0, 0);
}

static bool has_unsubscribed(void)
{
	const uint8_t *mad = mock_hca_last_sent();

	return mad[3] == IB_MAD_METHOD_SET && mad[17] == INFORM_INFO && !mad[SUBSCRIBE_BYTE];
}

BETTER(trap_is_decoded, "single", "a report is answered each time, and returned once")
{
	subscribe(600000);
	long sent = count("sent");

	EXPECT(report(128, 0x500000001) >= 0 && report(128, 0x500000001) >= 0);
	EXPECT(next_event(1000) == MAD_TRAP_NOTICE && entry.notice.trap == 128);
	EXPECT(entry.notice.lid == 7 && entry.notice.issuer_lid == 7 && entry.notice.issuer_gid[15] == 0x77);
	EXPECT(!strcmp(entry.notice.name, "link state changed") && !entry.notice.port);
	EXPECT(!strcmp(entry.notice.text, "trap 128 (link state changed) from LID 7 about LID 7"));
	EXPECT(mad_get_field(entry.notice.data, 0, IB_NOTICE_TRAP_NUMBER_F) == 128);
	EXPECT(!next_event(20) && count("sent") == sent + 2);
	EXPECT(mock_hca_last_sent()[3] == 0x86 && mock_hca_last_sent()[11] == 5);
	EXPECT(mad_queue_timeout(queue) > 1000);
	mad_queue_free(queue);
}

BETTER(traps_cancelled, "single", "cancelling unsubscribes at once and frees the reports for others")
{
	subscribe(600000);
	long sent = count("sent");

	script("drop=-1");
	within(100);
	EXPECT(mad_queue_cancel(queue, &entry) == 0 && count("sent") == sent + 2 && has_unsubscribed());
	EXPECT(report(128, 1) == -1 && mad_queue_timeout(queue) == -1);
	within(1000);
	script("drop=0");
	EXPECT(mad_queue_subscribe(queue, &entry, 0) == 0 && next_event(500) == MAD_TRAP_SUBSCRIBED);
	mad_queue_free(queue);
	EXPECT(has_unsubscribed());
	/* Neither the answers nor the notices of their timeouts are the program's. */
	EXPECT_ERRNO(!mad_receive_via(NULL, 100, port), ETIMEDOUT);
	mad_rpc_close_port(port);
}

BETTER(traps_unread_at_the_end, "single", "mad_receive_via gets no report that a cancelled subscription has left unread")
{
	subscribe(600000);
	EXPECT(report(128, 1) >= 0 && report(128, 2) >= 0);
	EXPECT(mad_queue_cancel(queue, &entry) == 0);
	EXPECT_ERRNO(!mad_receive_via(NULL, 100, port), ETIMEDOUT);
	mad_queue_free(queue);
}

BETTER(traps_have_one_receiver, "single", "a second subscription on the adapter's port is refused, with the cause")
{
	struct mad_subscription second = { 0 };

	subscribe(600000);
	struct mad_queue *other = mad_queue_new(open_port(0, 0), 0);

	EXPECT_ERRNO(mad_queue_subscribe(queue, &entry, 0) == -1, EBUSY);
	EXPECT_ERRNO(mad_queue_subscribe(queue, &second, 0) == -1, EADDRINUSE);
	EXPECT_ERRNO(mad_queue_subscribe(other, &second, 0) == -1, EADDRINUSE);
	EXPECT(strstr(mad_last_error(), "one subscription") && all_bytes(&second, 0, sizeof(second)));
	EXPECT(report(128, 1) >= 0 && next_event(1000) == MAD_TRAP_NOTICE);
	mad_queue_free(queue);
	EXPECT(mad_queue_subscribe(other, &second, 0) == 0);
	mad_queue_free(other);
}

BETTER(traps_beside_a_server, "single", "mad_receive_via takes no report, and a flood that it reads is told as a gap")
{
	int notices = 0;

	subscribe(600000);
	for (int tid = 1; tid <= 1100; tid++)
		report(128, tid);
	within(5000);
	EXPECT_ERRNO(!mad_receive_via(NULL, 200, port), ETIMEDOUT);
	for (bool has_gap = false; !has_gap; has_gap = entry.missed)
		notices += next_event(1000) == MAD_TRAP_NOTICE;
	while (next_event(10) == MAD_TRAP_NOTICE)
		notices++;
	EXPECT(notices == 1024);
	mad_queue_free(queue);
}

BETTER(traps_outlast_the_manager, "live", "a silence, a link that flaps and a new manager are each told as a gap")
{
	subscribe(10);
	script("drop=-1");
	EXPECT(next_event(2000) == MAD_TRAP_INTERRUPTED && entry.error == ETIMEDOUT && !next_event(300));
	script("drop=0");
	EXPECT(next_event(2000) == MAD_TRAP_SUBSCRIBED && entry.missed && !entry.error);

	sysfs_write(PORT_FOLDER "state", "1: DOWN\n");
	EXPECT(next_event(1000) == MAD_TRAP_INTERRUPTED && entry.error == ENXIO);
	EXPECT(strstr(mad_last_error(), "is down"));
	sysfs_write(PORT_FOLDER "state", "4: ACTIVE\n");
	EXPECT(next_event(1000) == MAD_TRAP_SUBSCRIBED && entry.missed);

	sysfs_write(PORT_FOLDER "sm_lid", "0x63\n");
	EXPECT(next_event(1000) == MAD_TRAP_SUBSCRIBED && entry.missed);
	script("dead=0x63");
	EXPECT(next_event(2000) == MAD_TRAP_INTERRUPTED && strstr(mad_last_error(), "Lid 99"));
	mad_queue_free(queue);
}

BETTER(traps_with_a_lost_set, "single", "a subscription repeats its Sets, also under the default number of tries")
{
	script("drop=1");
	EXPECT((queue = mad_queue_new(open_port(50, 0), 0)) && mad_queue_subscribe(queue, &entry, 0) == 0);
	EXPECT(next_event(5000) == MAD_TRAP_SUBSCRIBED && !entry.missed);
	mad_queue_free(queue);
}

BETTER(traps_with_a_global_route, "single", "a port that needs a GRH subscribes and unsubscribes with one")
{
	script("needs_grh=1");
	subscribe(600000);
	mad_queue_free(queue);
	EXPECT(count("sent") == 5 && has_unsubscribed());
}

static void expect_end(int error)
{
	EXPECT(next_event(1000) == MAD_TRAP_ENDED && entry.error == error && mad_queue_timeout(queue) == -1);
	EXPECT_ERRNO(mad_queue_cancel(queue, &entry) == -1, ENOENT);
	mad_queue_free(queue);
}

BETTER(traps_refused, "single", "the SA's refusal ends a subscription, with its status")
{
	script("status=0x200");
	begin(0);
	expect_end(EIO);
	EXPECT(entry.status == 0x200 && report(128, 1) == -1);
}

BETTER(traps_when_the_device_goes, "single", "removal ends a subscription")
{
	subscribe(600000);
	script("unplug=10");
	expect_end(EIO);
}

BETTER(traps_when_the_port_closes, "single", "a close ends a subscription")
{
	subscribe(600000);
	mad_rpc_close_port(port);
	expect_end(EBADF);
}

BETTER(traps_and_fork, "single", "a child that frees the queue leaves its parent subscribed")
{
	int status;

	subscribe(600000);
	if (!fork()) {
		mad_queue_free(queue);
		_exit(has_unsubscribed() || report(128, 1) < 0);
	}
	EXPECT(wait(&status) > 0 && status == 0);
	mad_queue_free(queue);
}

BETTER(traps_with_mistakes, "single", "a bad subscription is refused at once, and nothing is sent")
{
	uint16_t traps[MAD_TRAPS_MAX + 1] = { 0 };
	struct ibmad_port *without_sa = mad_rpc_open_port(NULL, 0, (int[]){ IB_SMI_CLASS }, 1);

	queue = mad_queue_new(without_sa, 0);
	EXPECT_ERRNO(mad_queue_subscribe(queue, &entry, 0) == -1, EINVAL);
	EXPECT(strstr(mad_last_error(), "not registered"));
	EXPECT(mad_register_client_via(IB_SA_CLASS, 1, without_sa) == 0);
	EXPECT_ERRNO(mad_queue_subscribe(NULL, &entry, 0) == -1, EINVAL);
	EXPECT_ERRNO(mad_queue_subscribe(queue, NULL, 0) == -1, EINVAL);
	entry.trap_count = 1;
	EXPECT_ERRNO(mad_queue_subscribe(queue, &entry, 0) == -1, EINVAL);
	entry = (struct mad_subscription){ .traps = traps, .trap_count = LENGTH(traps) };
	EXPECT_ERRNO(mad_queue_subscribe(queue, &entry, 0) == -1, EINVAL);
	EXPECT(count("sent") == 0 && mad_queue_timeout(queue) == -1);
	mad_queue_free(queue);
	mad_rpc_close_port(without_sa);
}

static void subscribe_and_leave(int index)
{
	EXPECT(mad_queue_subscribe(queue, &entry, 0) == 0);
	for (int step = 0; step < index % 4; step++) {
		report(128, step);
		mad_queue_next(queue);
	}
	EXPECT(mad_queue_cancel(queue, &entry) == 0 && !mad_queue_next(queue));
}

BETTER(traps_leave_nothing, "single", "a subscription that is cancelled at any step leaks no memory and no agent")
{
	begin(0);
	mad_queue_cancel(queue, &entry);
	expect_no_growth(2000, subscribe_and_leave);
	mad_queue_free(queue);
}
