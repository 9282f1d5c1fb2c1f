/* A port that a server thread shares with requests. */
#include "scenario.h"

#include <sys/wait.h>

static struct ibmad_port *port;
static uint8_t umad[1024];

static void open_server(void)
{
	port = open_port(1000, 1);
	EXPECT(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port) >= 0);
}

static void *receive_one(void *on)
{
	return mad_receive_via(umad, -1, on);
}

/* Returns once the new thread waits on the port. */
static pthread_t start_server(struct ibmad_port *on)
{
	long polls = count("poll");
	pthread_t server;

	EXPECT(!pthread_create(&server, NULL, receive_one, on));
	while (count("poll") == polls)
		usleep(100);
	return server;
}

static void expect_served(pthread_t server)
{
	uint8_t mad[IB_MAD_SIZE];
	void *result;

	make_mad(mad, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, 77);
	EXPECT(mock_hca_inject(mad_rpc_portid(port), mad, 12, 0, 0) >= 0);
	EXPECT(!pthread_join(server, &result) && result == umad && !memcmp(umad_get_mad(umad), mad, sizeof(mad)));
}

BETTER(server_passes_replies_on, "single", "while a thread waits in mad_receive_via, requests get their replies and it gets its request")
{
	pthread_t server;

	open_server();
	server = start_server(port);
	for (int i = 0; i < 50; i++)
		EXPECT(smp_ok(port, 5, i));
	expect_served(server);
}

BETTER(server_is_cancelled, "single", "a thread cancelled in mad_receive_via leaves the port working")
{
	pthread_t server;
	void *result;

	open_server();
	server = start_server(port);
	EXPECT(!pthread_cancel(server) && !pthread_join(server, &result) && result == PTHREAD_CANCELED);
	EXPECT(smp_ok(port, 5, 1));
	expect_served(start_server(port));
}

BETTER(fork_while_a_server_waits, "single", "a child uses a port on which a thread of its parent waits")
{
	pthread_t server;
	int status;

	open_server();
	server = start_server(port);
	if (fork() == 0) {
		EXPECT(smp_ok(port, 6, 2));
		execl("/bin/true", "true", NULL);	/* The parent's thread would look like a leak. */
	}
	EXPECT(wait(&status) > 0 && status == 0);
	expect_served(server);
}

BETTER(reply_to_a_send_outlasts_an_rpc, "single", "the reply to mad_send_via is still there after a request has read past it")
{
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET, .trid = 99 };

	port = open_port(1000, 1);
	EXPECT(mad_send_via(&rpc, LID(7), NULL, NULL, port) == 0 && smp_ok(port, 5, 1));
	EXPECT(mad_receive_via(umad, 50, port) && (uint32_t)mad_get_field64(umad_get_mad(umad), 0, IB_MAD_TRID_F) == 99);
}

BETTER(long_message_for_a_server, "single", "a long message gives ENOSPC once, waits for umad_recv, and never blocks the port")
{
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS, .method = IB_MAD_METHOD_GET_TABLE };
	int length = sizeof(umad) - 64;

	port = open_port(1000, 1);
	script("records=10");
	for (int fetch = 1; fetch >= 0; fetch--, rpc.trid = 0) {
		EXPECT(mad_send_via(&rpc, LID(1), NULL, NULL, port) == 0);
		EXPECT_ERRNO(!mad_receive_via(umad, 50, port), ENOSPC);
		if (fetch)
			EXPECT(umad_recv(mad_rpc_portid(port), umad, &length, 0) >= 0 && length == 56 + 640);
		EXPECT_ERRNO(!mad_receive_via(umad, 10, port), ETIMEDOUT);
	}
}

BETTER(response_keeps_the_global_route, "single", "mad_respond_via without an address answers to the request's GID")
{
	ib_mad_addr_t route = { .gid = { 0xfe, 0x80, [15] = 9 } }, *to = umad_get_mad_addr(umad);

	open_server();
	make_mad(umad_get_mad(umad), IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, 5);
	route.flow_label = htobe32(0x12345);
	EXPECT(umad_set_grh_net(umad, &route) == 0 && to->grh_present && to->flow_label == route.flow_label);
	EXPECT(mad_respond_via(umad, NULL, 0, port) == 0 && to->grh_present && !memcmp(to->gid, route.gid, 16));
}
