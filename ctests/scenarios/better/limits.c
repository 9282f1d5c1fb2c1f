/* Settings and bounds: the default number of tries, the queue of requests, malformed sysfs. */
#include "scenario.h"

static struct ibmad_port *port;

BETTER(retries_from_the_environment, "single", "LIBIBMAD_RETRIES sets the default number of tries; a port's own setting wins")
{
	setenv("LIBIBMAD_RETRIES", "5", 1);
	port = open_port(10, 0);
	script("dead=9");
	EXPECT(mad_get_retries(port) == 5 && !smp_ok(port, 9, 0) && count("sent") == 5);
	mad_rpc_set_retries(port, 2);
	EXPECT(!smp_ok(port, 9, 0) && count("sent") == 7);
}

BETTER(retries_that_are_no_number, "single", "a LIBIBMAD_RETRIES that is no number leaves the default of 3")
{
	setenv("LIBIBMAD_RETRIES", "many", 1);
	EXPECT(mad_get_retries(open_port(0, 0)) == 3);
}

static void request_then_rpc(int index)
{
	uint8_t mad[IB_MAD_SIZE];

	make_mad(mad, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, index);
	EXPECT(mock_hca_inject(mad_rpc_portid(port), mad, 12, 0, 0) >= 0);
	EXPECT(smp_ok(port, 5, index));
}

static void open_server(void)
{
	port = open_port(0, 0);
	EXPECT(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port) >= 0);
}

BETTER(requests_keep_their_order, "single", "10 requests that arrive during RPCs are received in order, once each")
{
	void *umad = keep(mad_alloc());

	open_server();
	for (int i = 0; i < 10; i++)
		request_then_rpc(i);
	for (uint64_t i = 0; i < 10; i++)
		EXPECT(mad_receive_via(umad, 50, port) && mad_get_field64(umad_get_mad(umad), 0, IB_MAD_TRID_F) == i);
	EXPECT(!mad_receive_via(umad, 10, port));
}

BETTER(unread_requests_are_bounded, "single", "after 10,000 requests that nobody receives, 10,000 more take no memory")
{
	open_server();
	for (int i = 0; i < 10000; i++)
		request_then_rpc(i);
	expect_no_growth(10000, request_then_rpc);
}

static void wait_until_removed(int thread)
{
	if (thread == 0) {
		while (count("sent") < 4)
			usleep(100);
		script("unplug=30");
	} else if (thread == 1) {
		EXPECT_ERROR(!mad_receive_via(NULL, -1, port));
	} else {
		EXPECT_ERROR(!smp_ok(port, 9, thread));
	}
}

BETTER(removal_wakes_every_waiter, "single", "four RPCs of 10 minutes and an endless receive on one port all fail at once")
{
	port = open_port(600000, 1);
	script("dead=9");
	within(30);
	in_threads(6, wait_until_removed);
}

static void describe_and_open(void)
{
	struct umad_ca_pair pairs[4];
	umad_port_t described;
	umad_ca_t ca;
	int fd;

	if (umad_get_ca("mlx5_0", &ca) == 0) {
		EXPECT(memchr(ca.fw_ver, 0, sizeof(ca.fw_ver)) && memchr(ca.ca_type, 0, sizeof(ca.ca_type)));
		umad_release_ca(&ca);
	}
	if (umad_get_port(NULL, 0, &described) == 0) {
		EXPECT(memchr(described.link_layer, 0, sizeof(described.link_layer)));
		umad_release_port(&described);
	}
	EXPECT(umad_get_smi_gsi_pairs(pairs, LENGTH(pairs)) <= 2);
	if ((fd = umad_open_port(NULL, 0)) >= 0)
		umad_close_port(fd);
	EXPECT((fd = umad_open_port("mlx5_1", 1)) >= 0 && umad_close_port(fd) == 0);
}

BETTER(malformed_sysfs, "live", "junk in any file of one adapter crashes nothing, and the other adapter still opens")
{
	char long_text[5000] = "", path[80];
	const char *junk[] = { "", "-1", "0x", ":", "99999999999999999999999", "\xff\xfe", "1:2:3:4:5:6:7:8:9", long_text };
	const char *files[] = { "node_type", "fw_ver", "hw_rev", "hca_type", "node_guid", "sys_image_guid",
				"ports/1/state", "ports/1/phys_state", "ports/1/rate", "ports/1/link_layer",
				"ports/1/lid", "ports/1/lid_mask_count", "ports/1/sm_lid", "ports/1/sm_sl",
				"ports/1/cap_mask", "ports/1/gids/0", "ports/1/pkeys/0",
				"../../infiniband_mad/umad0/port", "../../infiniband_mad/umad0/ibdev" };

	memset(long_text, '7', sizeof(long_text) - 1);
	EACH(file, files) {
		sprintf(path, "infiniband/mlx5_0/%s", *file);
		char *original = sysfs_read(path);
		EACH(text, junk) {
			sysfs_write(path, *text);
			describe_and_open();
		}
		sysfs_write(path, original);
	}
}
