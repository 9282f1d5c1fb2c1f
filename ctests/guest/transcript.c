/* Prints what the libraries do on the real driver: here libibmad, the bare driver and removal. */
#include "transcript.h"

static void *respond(void *port)
{
	for (packet *p; (p = mad_receive_via(NULL, -1, port)); mad_free(p)) {
		uint8_t *mad = mad_of(p);
		uint32_t modifier = mad_get_field(mad, 0, IB_MAD_ATTRMOD_F);
		ib_portid_t peer = self();
		if (umad_status(p) || modifier == MOD_IGNORE)
			continue;
		describe("server saw", p, MAD);
		for (int i = 72; i < MAD; i++)
			mad[i] ^= i;
		if (mad_respond_via(p, &peer, modifier == MOD_REFUSE ? 0x1c : 0, port) < 0)
			show("mad_respond_via", -1);
	}
	return NULL;
}

static void outcome(const char *what, uint8_t *result, uint8_t *data)
{
	if (result)
		say("%s: ok, in place %d, digest %08x", what, result == data, digest(data, MAD));
	else
		say("%s: NULL %s", what, error_name());
	memset(data, 0, MAD);
	errno = 0;
}

static void rpc(void)
{
	int classes[] = { PERF, SA, VENDOR1, VENDOR2 };
	uint8_t data[1024] = { 0 };
	ib_portid_t peer = self();
	outcome("open with SMI", (void *)mad_rpc_open_port(device, 1, (int[]){ IB_SMI_CLASS }, 1), data);
	struct ibmad_port *client = mad_rpc_open_port(device, 1, classes, 4);
	struct ibmad_port *server = mad_rpc_open_port(device, 1, NULL, 0);
	/* Here and after removal the reference leaves errno 0, so only the failure is compared. */
	say("no server: fails %d", !pma_query_via(data, &peer, 1, 0, IB_GSI_PORT_COUNTERS, client));
	for (int i = 0; i < 4; i++)
		SHOW("serve", mad_register_server_via(classes[i], 0, NULL, OUI, server));
	pthread_create(&(pthread_t){ 0 }, NULL, respond, server);

	outcome("pma_query_via", pma_query_via(data, &peer, 3, 0, IB_GSI_PORT_COUNTERS, client), data);
	outcome("performance_reset_via",
		performance_reset_via(data, &peer, 3, 0xff, 0, IB_GSI_PORT_COUNTERS_EXT, client), data);
	ib_vendor_call_t call = { .method = GET, .mgmt_class = VENDOR1, .attrid = 0x50, .mod = 1 };
	outcome("vendor range 1", ib_vendor_call_via(data, &peer, &call, client), data);
	call = (ib_vendor_call_t){ .method = SET, .mgmt_class = VENDOR2, .attrid = 0x10, .oui = OUI };
	outcome("vendor range 2", ib_vendor_call_via(data, &peer, &call, client), data);
	ib_sa_call_t query = { .method = GET, .attrid = IB_SA_ATTR_PATHRECORD, .mask = 0xc };
	outcome("sa_rpc_call", sa_rpc_call(client, data, &peer, &query, 0), data);

	static const struct { char *name; unsigned modifier; } steps[] = {
		{ "mad_rpc", 7 }, { "refused", MOD_REFUSE }, { "ignored", MOD_IGNORE }, { "recovered", 8 } };
	for (int i = 0; i < 4; i++) {
		ib_rpc_t r = { .mgtclass = PERF, .method = GET, .attr = { 0x12, steps[i].modifier },
			       .dataoffs = 64, .datasz = 192, .timeout = 200 };
		outcome(steps[i].name, mad_rpc(client, &r, &peer, data, data), data);
		say("%s: rstatus %#x", steps[i].name, r.rstatus);
	}
}

/* Looked up by name, so that the client still starts on libraries that predate the function. */
#define NEWER(function) ((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))

/* Port pairs exist on InfiniBand only: the second round shows this process rxe1 as such. */
static void pairs(void)
{
	if (!NEWER(umad_get_smi_gsi_pairs) || !NEWER(mad_rpc_open_port2))
		return say("not exported");
	struct ibmad_ports_pair *client;
	uint8_t data[1024] = { 0 };
	for (int round = 0; round < 2; round++) {
		if (round) {
			unshare(CLONE_NEWNS);
			SHOW("relabel", system("echo InfiniBand >/label && mount --bind /label "
					       "/sys/class/infiniband/rxe1/ports/1/link_layer"));
		}
		struct umad_ca_pair found[4] = { 0 };
		int count = NEWER(umad_get_smi_gsi_pairs)(found, 4);
		say("%d found, first '%s' '%s'", count, found[0].smi_name, found[0].gsi_name);
		client = NEWER(mad_rpc_open_port2)(NULL, 0, (int[]){ PERF }, 1, 0);
		say("mad_rpc_open_port2 opens %s", client ? client->gsi.ca_name : "nothing");
	}
	device = "rxe1";
	ib_portid_t peer = self();
	struct ibmad_port *server = mad_rpc_open_port(NULL, 0, NULL, 0);
	mad_register_server_via(PERF, 0, NULL, 0, server);
	pthread_create(&(pthread_t){ 0 }, NULL, respond, server);
	outcome("pma_query_via",
		pma_query_via(data, &peer, 1, 0, IB_GSI_PORT_COUNTERS, client->gsi.port), data);
	NEWER(mad_rpc_close_port2)(client);
}

/* Where the reference loses a race or gets stuck. A better outcome must pass, so most is measured. */
static void pitfalls(void)
{
	int server = endpoint(PERF, all_methods), tables = endpoint(SA, all_methods);
	uint8_t data[1024] = { 0 };
	ib_portid_t peer = self();
	struct ibmad_port *client;
	for (unsigned timeout = 10; timeout <= 1000; timeout *= 10) {
		client = mad_rpc_open_port(device, 1, (int[]){ PERF, SA }, 2);
		long start = now_ms();
		int failed = !pma_query_via(data, &peer, 1, timeout, IB_GSI_PORT_COUNTERS, client);
		const char *error = error_name();
		long waited = now_ms() - start;
		int sent = drain(server), tries = mad_get_retries(client);
		say("# silent peer, timeout %u ms: %d of %d tries in %ld ms, %s", timeout, sent, tries,
		    waited, error);
		say("silent peer: failed %d, within its tries %d", failed, sent >= 1 && sent <= tries);
	}
	umad_close_port(server);

	pthread_t thread;
	pthread_create(&thread, NULL, serve_one_table, &tables);
	ib_sa_call_t query = { .method = GET_TABLE, .attrid = IB_SA_ATTR_PATHRECORD };
	say("# sa_rpc_call for a long table: %s",
	    sa_rpc_call(client, data, &peer, &query, 0) ? "ok" : error_name());
	pthread_join(thread, NULL);
	ib_rpc_t unserved = { .mgtclass = PERF, .method = GET, .dataoffs = 64, .datasz = 192 };
	mad_rpc(client, &unserved, &peer, data, data);
	say("# next call on that port: %s, rstatus %#x", error_name(), unserved.rstatus);
	usleep(QUIET_MS * 1000); /* that request must not reach the next server */

	struct ibmad_port *port = mad_rpc_open_port(device, 1, NULL, 0);
	packet p;
	mad_register_server_via(PERF, 0, NULL, 0, port);
	umad_send(endpoint(PERF, NULL), 0, request(&p, PERF, GET, 1), MAD, LONG_MS, 0);
	mad_receive_via(&p, LONG_MS, port);
	say("# mad_respond_via with no address: %s",
	    mad_respond_via(&p, NULL, 0, port) ? error_name() : "ok");
	mad_respond_via(&p, &peer, 0, port);
	say("# the responder then receives status %d",
	    mad_receive_via(&p, LONG_MS, port) ? umad_status(&p) : -1);
}

/* The driver with no library in between. */
static void driver(void)
{
	const unsigned long REGISTER = 0xc01c1b01, ENABLE_PKEY = 0x1b03, REGISTER2 = 0xc0281b04;
	int sender = endpoint(PERF, NULL);
	packet p;
	for (int how = 0; how < 3; how++) {
		int fd = open("/dev/infiniband/umad0", O_RDWR);
		uint32_t old[7] = { [1] = 1 << SEND, [5] = 1 | PERF << 8 | 1 << 16 };
		uint32_t new[10] = { [1] = 1, [2] = PERF | 1 << 8, [4] = 1 << SEND };
		if (how == 1)
			SHOW("ENABLE_PKEY first", ioctl(fd, ENABLE_PKEY));
		SHOW(how == 2 ? "REGISTER_AGENT2" : "REGISTER_AGENT",
		     how == 2 ? ioctl(fd, REGISTER2, new) : ioctl(fd, REGISTER, old));
		SHOW("ENABLE_PKEY afterwards", ioctl(fd, ENABLE_PKEY));
		umad_send(sender, 0, request(&p, PERF, SEND, how), MAD, 0, 0);
		say("header of %zd", read(fd, &p, sizeof p) - MAD);
		close(fd);
	}
	uint32_t flagged[10] = { [1] = 1, [3] = 2 };
	SHOW("unknown flag", ioctl(umad_get_fd(sender), REGISTER2, flagged));
	say("flags become %#x", flagged[3]);
	SHOW("unknown ioctl", ioctl(umad_get_fd(sender), 0x1b05));
	say("issm opens %d", open("/dev/infiniband/issm0", O_RDWR) >= 0);
	SHOW("issm again", open("/dev/infiniband/issm0", O_RDWR | O_NONBLOCK));
}

static void *wait_forever(void *fd)
{
	packet p;
	SHOW("blocked receiver", take(*(int *)fd, &p, -1));
	return NULL;
}

static void removal(void)
{
	device = "rxe1";
	int client = endpoint(PERF, NULL), server = endpoint(PERF, all_methods);
	struct ibmad_port *port = mad_rpc_open_port(device, 1, (int[]){ PERF }, 1);
	ib_portid_t peer = self();
	uint8_t data[1024] = { 0 };
	pthread_t waiter;
	packet p;
	umad_send(client, 0, request(&p, PERF, GET, 1), MAD, 60000, 0);
	SHOW("queued before", umad_poll(server, LONG_MS));
	pthread_create(&waiter, NULL, wait_forever, &client);
	usleep(QUIET_MS * 1000);
	int status = system("rdma link delete rxe1");
	pthread_join(waiter, NULL);
	struct pollfd ready = { umad_get_fd(server), POLLIN | POLLOUT, 0 };
	poll(&ready, 1, 0);
	say("deleted %d, revents %#x", status, ready.revents);
	SHOW("umad_poll", umad_poll(server, LONG_MS));
	SHOW("queued MAD", take(server, &p, LONG_MS));
	SHOW("send", umad_send(client, 0, request(&p, PERF, GET, 2), MAD, LONG_MS, 0));
	SHOW("register", umad_register(client, PERF, 1, 0, NULL));
	SHOW("unregister", umad_unregister(client, 0));
	say("pma_query_via: fails %d", !pma_query_via(data, &peer, 1, 0, IB_GSI_PORT_COUNTERS, port));
	SHOW("close", umad_close_port(client));
	try_open("rxe1", 1);
	SHOW("CAs left", umad_get_cas_names((char[4][UMAD_CA_NAME_LEN]){ 0 }, 4));
}

int main(void)
{
	static const struct topic topics[] = {
		{ "sysfs", sysfs }, { "open", opening }, { "agents", agents }, { "exchange", exchange },
		{ "timeouts", timeouts }, { "rmpp", rmpp }, { "outstanding", outstanding },
		{ "rpc", rpc }, { "pairs", pairs }, { "pitfalls", pitfalls }, { "driver", driver },
		{ "removal", removal } };

	run_topics(topics, sizeof topics / sizeof *topics);
	return 0;
}
