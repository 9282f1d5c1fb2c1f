/* What the libraries print on stderr, beyond the choice of a port. */
#include "scenario.h"

static uint8_t data[1024];

SAME(umad_traces, "single")
{
	struct umad_reg_attr wishes[] = {
		{ .mgmt_class = VENDOR2, .mgmt_class_version = 1, .method_mask = { 2, 1 }, .oui = 0x2c9 },
		{ .mgmt_class = VENDOR2, .mgmt_class_version = 1 }, { .mgmt_class = 0x60 },
		{ .mgmt_class = IB_SA_CLASS, .flags = 0x80 } };
	uint8_t oui[] = { 0, 0x14, 5 };
	umad_port_t described;
	umad_ca_t ca;
	uint32_t agent;
	int fd;

	umad_debug(1);
	SHOW(umad_init());
	SHOW(umad_get_cas_names((char[2][UMAD_CA_NAME_LEN]){ "" }, 2));
	SHOW(umad_get_ca("mlx5_0", &ca) || umad_release_ca(&ca));
	SHOW(umad_get_port("mlx5_0", 1, &described) || umad_release_port(&described));
	SHOW(umad_get_issm_path("mlx5_0", 1, (char *)data, 64));
	fd = umad_open_port("mlx5_0", 1);
	SHOW(umad_register(fd, IB_SA_CLASS, 2, 1, NULL));
	SHOW(umad_register(fd, 0x60, 1, 0, NULL));
	SHOW(umad_register_oui(fd, VENDOR2, 0, oui, NULL));
	SHOW(umad_register_oui(fd, VENDOR2, 9, oui, NULL));
	SHOW(umad_register_oui(fd, VENDOR1, 0, oui, NULL));
	EACH(wish, wishes)
		SHOW(umad_register2(fd, wish, &agent));
	umad_set_addr_net(data, htobe16(5), htobe32(1), 2, htobe32(0xabc));
	SHOW(umad_send(fd, 9, data, IB_MAD_SIZE, 10, 0));
	SHOW(umad_get_fd(fd) == fd);
	SHOW(mad_build_pkt(data, &(ib_rpc_t){ .mgtclass = IB_SA_CLASS }, LID(5), NULL, NULL));
	SHOW(umad_done());
}

SAME(server_traces, "single")
{
	struct ibmad_port *port = open_port(10, 0);
	uint8_t mad[IB_MAD_SIZE];

	ibdebug = 2;
	SHOW(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port));
	SHOW(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port));
	SHOW(mad_register_server_via(IB_CM_CLASS, 0, NULL, 0, port));
	SHOW(mad_register_client_via(IB_PERFORMANCE_CLASS, 1, port));
	SHOW_PTR_ERRNO(mad_receive_via(data, 0, port), data);
	mock_hca_inject(mad_rpc_portid(port), make_mad(mad, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_SET, 1, 7), 12, 1, 0);
	SHOW_PTR(mad_receive_via(data, 0, port), data);
	SHOW(mad_respond_via(data, NULL, 0, port));
	show_umad(data, IB_MAD_SIZE);
}

SAME(warnings_when_the_notice_is_late, "single")
{
	struct ibmad_port *port = open_port(20, 1);

	madrpc_show_errors(1);
	script("dead=9 slack=-1");
	SHOW_PTR_ERRNO(smp_query_via(data, LID(9), IB_ATTR_NODE_INFO, 0, 0, port), data);
	script("slack=2000");
	SHOW_PTR_ERRNO(smp_query_via(data, LID(9), IB_ATTR_NODE_INFO, 0, 0, port), data);
}
