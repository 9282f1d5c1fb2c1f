/* Closing, cancelling, forking and pausing while threads use a port. */
#include "scenario.h"

#include <fcntl.h>
#include <infiniband/mad_ext.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SILENT = 9, LONG_MS = 600000 };

static struct ibmad_port *port;

static pthread_t start(void *(*run)(void *), intptr_t argument)
{
	pthread_t thread;

	EXPECT(!pthread_create(&thread, NULL, run, (void *)argument));
	return thread;
}

/* Returns once the new thread has sent a request. */
static pthread_t start_sending(void *(*run)(void *), intptr_t argument)
{
	long before = count("sent");
	pthread_t thread = start(run, argument);

	while (count("sent") == before)
		usleep(100);
	return thread;
}

static intptr_t result_of(pthread_t thread)
{
	void *result;

	EXPECT(!pthread_join(thread, &result));
	return (intptr_t)result;
}

static bool cancelled(pthread_t thread)
{
	return !pthread_cancel(thread) && result_of(thread) == (intptr_t)PTHREAD_CANCELED;
}

static void *listen_for_ever(void *unused UNUSED)
{
	return mad_receive_via(NULL, -1, port);
}

/* Gives 0, or the errno of the failure. */
static void *ask(void *lid)
{
	return (void *)(intptr_t)(pma_ok(port, (intptr_t)lid, 1) ? 0 : errno);
}

/* Asks LIDs 1 to `n`, and counts the failures. */
static intptr_t sweep(int n, unsigned window)
{
	static struct mad_query queries[40000];
	static uint8_t data[IB_PC_DATA_SZ];

	for (int i = 0; i < n; i++)
		queries[i] = (struct mad_query){ .dest = lid_at(1 + i), .data = data,
						 .attr = IB_GSI_PORT_COUNTERS };
	return pma_query_batch(port, queries, n, window, 0);
}

static void *sweep_gently(void *n) { return (void *)sweep((intptr_t)n, 0); }
static void *sweep_at_once(void *n) { return (void *)sweep((intptr_t)n, (intptr_t)n); }

BETTER(cancel_second_listener, "single", "each of two threads in mad_receive_via can be cancelled")
{
	pthread_t listeners[2];

	port = open_port(1000, 1);
	EACH(listener, listeners) {
		*listener = start(listen_for_ever, 0);
		sleep_ms(50);
	}
	within(1500);
	EXPECT(cancelled(listeners[1]) && cancelled(listeners[0]));
}

BETTER(cancel_in_a_request, "single", "threads in single calls can be cancelled, and leave the port usable")
{
	pthread_t first, second;

	port = open_port(LONG_MS, 1);
	script("dead=9");
	first = start_sending(ask, SILENT);
	sleep_ms(50);
	second = start_sending(ask, SILENT);
	within(2000);
	EXPECT(cancelled(second) && cancelled(first) && pma_ok(port, 5, 1));
}

BETTER(close_during_request_spares_next_file, "single", "a request whose port is closed ends with EBADF, and writes to no file that gets its descriptor")
{
	int pair[2];
	pthread_t asker;

	port = open_port(200, 100);
	script("dead=9 slack=10");
	asker = start_sending(ask, SILENT);
	mad_rpc_close_port(port);
	EXPECT(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	within(3000);
	EXPECT(result_of(asker) == EBADF);
	EACH(end, pair)
		EXPECT_ERRNO(read(*end, &(char){ 0 }, 1) == -1, EAGAIN);
}

BETTER(close_while_a_batch_sends, "single", "closing a port does not free it under a batch that is sending")
{
	pthread_t sweeper;

	mallopt(M_PERTURB, FILL);
	port = open_port(100, 1);
	sweeper = start_sending(sweep_at_once, under_valgrind() ? 4000 : 40000);
	mad_rpc_close_port(port);
	within(3000);
	result_of(sweeper);
	EXPECT(count("close") == count("open"));
}

static void cancel_a_batch(int index UNUSED)
{
	script("latency=20000");
	pthread_t sweeper = start_sending(sweep_gently, under_valgrind() ? 200 : 2000);

	pthread_cancel(sweeper);
	result_of(sweeper);
	/* The replies that are still on their way would count as growth. */
	sleep_ms(20);
	script("latency=0");
	EXPECT(pma_ok(port, 5, 1));
}

BETTER(cancel_in_a_batch, "single", "cancelling a batch leaks nothing and leaves the port usable")
{
	port = open_port(100, 3);
	expect_no_growth(20, cancel_a_batch);
}

BETTER(blocked_stderr_spares_others, "single", "a thread that is stuck printing its warning does not fail other threads' requests")
{
	int ends[2];
	pthread_t stuck;

	port = open_port(100, 3);
	script("dead=9 latency=200");
	EXPECT(!pipe2(ends, O_NONBLOCK));
	while (write(ends[1], "full", 4) > 0)
		;
	fcntl(ends[1], F_SETFL, 0);
	dup2(ends[1], STDERR_FILENO);
	stuck = start_sending(ask, SILENT);
	sleep_ms(500);
	within(1000);
	EXPECT(sweep(5, 0) == 0);
	while (read(ends[0], (char[4096]){ 0 }, 4096) > 0)
		;
	EXPECT(result_of(stuck) == ETIMEDOUT);
}

static void ask_twenty_times(int index)
{
	for (int i = 0; i < 20; i++)
		EXPECT(pma_ok(port, 20 + index, 1));
}

BETTER(threads_in_a_forked_child, "single", "a child forked while threads wait on a port may use its own port from threads")
{
	pthread_t waiters[8];
	int status;

	port = open_port(LONG_MS, 1);
	script("dead=9");
	EACH(waiter, waiters)
		*waiter = start_sending(ask, SILENT);
	sleep_ms(50);
	within(3000);
	for (int i = 0; i < 3; i++) {
		if (!fork()) {
			port = open_port(200, 3);
			script("latency=300");
			in_threads(4, ask_twenty_times);
			/* What the parent's threads were holding has no owner here, and is no leak. */
			execlp("true", "true", NULL);
			_exit(1);
		}
		EXPECT(wait(&status) > 0 && status == 0);
	}
	EACH(waiter, waiters)
		EXPECT(cancelled(*waiter));
}

static pid_t pauser;

static void ask_until_the_pauses_end(int index)
{
	static _Atomic bool ended;

	while (!ended) {
		EXPECT(pma_ok(port, 20 + index, 1));
		if (index == 0)
			ended = waitpid(pauser, NULL, WNOHANG) == pauser;
	}
}

BETTER(paused_threads_keep_their_replies, "single", "replies that came in time while the process was stopped count for every thread")
{
	pid_t self = getpid();

	if (!(pauser = fork())) {
		for (int i = 0; i < (under_valgrind() ? 2 : 5); i++) {
			sleep_ms(100);
			kill(self, SIGSTOP);
			sleep_ms(200);
			kill(self, SIGCONT);
		}
		_exit(0);
	}
	port = open_port(100, 1);
	script("latency=2000");
	in_threads(8, ask_until_the_pauses_end);
}

BETTER(a_reply_wakes_few_of_500_threads, "single", "with 500 threads on one port, a call costs under 4 context switches")
{
	enum { THREADS = 500, CALLS = 20 * THREADS };
	struct rusage used;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_setattr_default_np(&small);
	port = open_port(2000, 3);
	script("latency=200");
	in_threads(THREADS, ask_twenty_times);
	getrusage(RUSAGE_SELF, &used);
	printf("%ld switches in %d calls\n", used.ru_nvcsw, CALLS);
	EXPECT(used.ru_nvcsw < 4 * CALLS);
}
