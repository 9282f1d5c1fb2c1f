/* Every kind of call on a port, when its thread is cancelled or its port is closed at a bad moment. */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/mad_ext.h>
#include <malloc.h>
#include <stdarg.h>

static struct ibmad_port *port;
static uint8_t data[IB_MAD_SIZE];

static bool listen_briefly(void) { return keep(mad_receive_via(NULL, 50, port)); }
static bool query_smp(void) { return smp_query_via(data, LID(5), IB_ATTR_NODE_INFO, 0, 0, port); }
static bool query_pma(void) { return pma_query_via(data, LID(5), 1, 0, IB_GSI_PORT_COUNTERS, port); }
static bool reset_pma(void) { return performance_reset_via(data, LID(5), 1, 0, 0, IB_GSI_PORT_COUNTERS, port); }
static bool query_cc(void) { return cc_query_status_via(data, LID(5), IB_CC_ATTR_CONGESTION_INFO, 0, 0, NULL, port, 0); }
static bool query_sa(void) { return ib_node_query_via(port, 1, LID(1), data) == 0; }
static bool query_bm(void) { return bm_call_via(data, LID(5), &(ib_bm_call_t){ .method = IB_MAD_METHOD_GET }, port); }
static bool resolve(void) { return ib_resolve_portid_str_via(LID(0), "6,0,3", IB_DEST_DRSLID, NULL, port) == 0; }
static bool add_client(void) { return mad_register_client_via(IB_DEVICE_MGMT_CLASS, 0, port) == 0; }
static bool add_server(void) { return mad_register_server_via(VENDOR1 + 1, 0, NULL, 0, port) >= 0; }

static bool query_vendor(void)
{
	return ib_vendor_call_via(data, LID(5), &(ib_vendor_call_t){ .method = IB_MAD_METHOD_GET, .mgmt_class = VENDOR1 }, port);
}

static bool send_once(void)
{
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET };

	return mad_send_via(&rpc, &(ib_portid_t){ .lid = 5, .qp = 1 }, NULL, NULL, port) == 0;
}

static bool respond(void)
{
	return mad_respond_via(umad_request(5, IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, 1, 7), NULL, 0, port) == 0;
}

static bool run_a_batch(void)
{
	return pma_query_batch(port, &(struct mad_query){ LID(5), data, IB_GSI_PORT_COUNTERS, 1, 0, 0 }, 1, 0, 0) == 0;
}

static bool read_counters(void)
{
	return mad_read_counters(port, &(struct mad_port_counters){ .dest = LID(5), .port = 1 }, 1, 0, 0, 0) == 0;
}

static bool (*const calls[])(void) = { listen_briefly, query_smp, query_pma, reset_pma, query_cc, query_sa, query_bm,
				       query_vendor, resolve, send_once, respond, run_a_batch, read_counters,
				       add_client, add_server };

static void *call_when_cancelled(void *call)
{
	pthread_cancel(pthread_self());
	((bool (*)(void))call)();
	return NULL;
}

BETTER(cancel_with_stdin_closed, "single", "with stdin closed, a cancelled thread leaves no lock behind, whatever its call")
{
	script("latency=2000");
	within(5000);
	EACH(call, calls) {
		pthread_t thread;

		port = open_port(1000, 1);
		EXPECT(!close(STDIN_FILENO));
		EXPECT(!pthread_create(&thread, NULL, call_when_cancelled, *call) && !pthread_join(thread, NULL));
		EXPECT(smp_ok(port, 5, 1));
		mad_rpc_close_port(port);
		EXPECT(open("/dev/null", O_RDONLY) == STDIN_FILENO);
	}
}

static pthread_barrier_t meeting;
static _Thread_local bool blocks;
static _Atomic int stray_ioctls;

/* The first line that the calling thread prints stays under way while the main thread acts. */
static ssize_t slow_write(void *cookie UNUSED, const char *bytes UNUSED, size_t size)
{
	if (blocks) {
		blocks = false;
		pthread_barrier_wait(&meeting);
		pthread_barrier_wait(&meeting);
	}
	return size;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	int result;

	va_start(arguments, request);
	result = ((__typeof__(&ioctl))dlsym(RTLD_NEXT, "ioctl"))(fd, request, va_arg(arguments, void *));
	va_end(arguments);
	stray_ioctls += result < 0 && (errno == ENOTTY || errno == EBADF);
	return result;
}

static void *call_and_block(void *call)
{
	blocks = true;
	((bool (*)(void))call)();
	EXPECT(!blocks);
	return NULL;
}

static void close_under(bool (*call)(void))
{
	pthread_t thread;
	int next_file;

	port = open_port(1000, 1);
	EXPECT(!pthread_create(&thread, NULL, call_and_block, call));
	pthread_barrier_wait(&meeting);
	/* libibumad would trace the close, and wait for stderr too. */
	umad_debug(0);
	mad_rpc_close_port(port);
	next_file = open("/dev/null", O_RDWR);
	pthread_barrier_wait(&meeting);
	EXPECT(!pthread_join(thread, NULL) && !close(next_file));
	EXPECT(!stray_ioctls && count("close") == count("open"));
}

static void slow_down_stderr(void)
{
	mallopt(M_PERTURB, FILL);
	pthread_barrier_init(&meeting, NULL, 2);
	stderr = keep(fopencookie(NULL, "w", (cookie_io_functions_t){ .write = slow_write }));
	setvbuf(stderr, NULL, _IONBF, 0);
}

BETTER(close_under_a_trace, "single", "a port may be closed while a call on it is stuck printing libibmad's trace")
{
	bool (*traced[])(void) = { listen_briefly, query_smp, query_pma, reset_pma, query_cc, query_sa, query_bm,
				   query_vendor, resolve, send_once, respond };

	slow_down_stderr();
	ibdebug = 1;
	EACH(call, traced)
		close_under(*call);
}

BETTER(close_under_a_registration, "single", "a registration that is stuck printing does not reach the next file with its port's descriptor")
{
	bool (*traced[])(void) = { add_client, add_server };

	slow_down_stderr();
	EACH(call, traced) {
		umad_debug(1);
		close_under(*call);
	}
}
