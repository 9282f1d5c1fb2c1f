/* libibmad: failures, redirects, servers, the global port and debug output. */
#include "calls.h"

SAME(error_status, "single")
{
	const char *faults[] = { "busy=2", "status=0xc", "status=0x1c", "status=0x8000", "status=3" };

	port = open_port(0, 0);
	for (int loud = 0; loud < 2; madrpc_show_errors(++loud))
		EACH(fault, faults) {
			ib_rpc_t rpc = rpc_of(VENDOR1, IB_MAD_METHOD_GET, 0x50, 24, 232);

			script(*fault);
			CALL(smp_query_status_via(data, LID(0), IB_ATTR_NODE_INFO, 0, 0, &status, port));
			CALL(mad_rpc_rmpp(port, &rpc, LID(5), NULL, data));
			show_rpc(&rpc);
			CALL_WITHOUT_ERRNO(pma_query_via(data, LID(5), 1, 0, IB_GSI_PORT_COUNTERS, port));
			script("status=0");
		}
}

SAME(dead_lid, "single")
{
	ib_rpc_v1_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS | IB_MAD_RPC_VERSION1,
			    .method = IB_MAD_METHOD_GET, .dataoffs = 64, .datasz = 192, .error = 99 };

	port = open_port(20, 0);
	script("dead=9");
	CALL(smp_query_status_via(data, LID(9), IB_ATTR_NODE_INFO, 0, 0, &status, port));
	madrpc_show_errors(1);
	CALL(mad_rpc(port, (ib_rpc_t *)&rpc, LID(9), NULL, data));
	SHOW(rpc.error);
	CALL(mad_rpc(port, (ib_rpc_t *)&rpc, LID(8), NULL, data));
	SHOW(rpc.error);
	mad_rpc_set_retries(port, 1);
	CALL(mad_rpc_rmpp(port, (ib_rpc_t *)&rpc, LID(9), NULL, data));
	SHOW(rpc.error);
}

SAME(lost_late_and_duplicate_replies, "single")
{
	const char *faults[] = { "drop=1", "drop=2", "drop=3", "late=1 late_ms=500", "duplicate=1", "duplicate=0" };

	port = open_port(20, 0);
	madrpc_show_errors(1);
	EACH(fault, faults) {
		script(*fault);
		SHOW(pma_ok(port, 5, fault - faults));
	}
}

SAME(redirect, "single")
{
	ib_rpc_t rpc = rpc_of(IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, 0x12, 64, 192);
	ib_portid_t id = { .lid = 5 };

	port = open_port(0, 0);
	script("redirect=1");
	CALL(pma_query_via(data, &id, 1, 0, IB_GSI_PORT_COUNTERS, port));
	show_portid(&id);
	script("redirect=3");
	CALL(mad_rpc(port, &rpc, &id, data, data));
	show_portid(&id);
	script("redirect=1");
	CALL(mad_rpc_rmpp(port, &rpc, &id, NULL, data));
	script("redirect=1 redirect_gid=1");
	CALL(mad_rpc(port, &rpc, &id, data, data));
	show_rpc(&rpc);
	show_portid(&id);
}

SAME(rpc_device_removed, "single")
{
	ib_rpc_t rpc = rpc_of(VENDOR1, IB_MAD_METHOD_SEND, 0x50, 24, 232);

	port = open_port(0, 0);
	script("unplug=-1");
	CALL(smp_query_via(data, LID(5), IB_ATTR_NODE_INFO, 0, 0, port));
	SHOW_ERRNO(mad_send_via(&rpc, LID(5), NULL, data, port));
	SHOW_PTR_ERRNO(mad_receive_via(NULL, 10, port), NULL);
	mad_rpc_close_port(port);
}

SAME(send_then_receive, "single")
{
	ib_rpc_t rpc = rpc_of(IB_SA_CLASS, IB_MAD_METHOD_GET, IB_SA_ATTR_NODERECORD, 56, 200);
	ib_rmpp_hdr_t rmpp = { IB_RMPP_TYPE_ACK, 0, 1, { 2 }, { 3 } };
	void *umad;

	port = open_port(20, 0);
	refill();
	SHOW_PTR_ERRNO(mad_receive_via(NULL, 0, port), NULL);
	SHOW(mad_send_via(&rpc, &far, &rmpp, data, port));
	show_umad(umad = mad_receive_via(NULL, 0, port), IB_MAD_SIZE);
	mad_free(umad);
	script("dead=9");
	SHOW(all_bytes(umad = keep(mad_alloc()), 0, umad_size() + IB_MAD_SIZE));
	SHOW(mad_send_via(&rpc, LID(9), NULL, NULL, port));
	SHOW_PTR(mad_receive_via(umad, -1, port), umad);
	show_umad(umad, 24);
	script("eintr=1");
	SHOW_PTR_ERRNO(mad_receive_via(umad, 50, port), umad);
}

SAME(serve, "single")
{
	int served[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, VENDOR1, VENDOR2 };
	int methods[] = { IB_MAD_METHOD_GET, IB_MAD_METHOD_SET, IB_MAD_METHOD_TRAP, IB_MAD_METHOD_REPORT };
	uint8_t mad[IB_MAD_SIZE];

	port = keep(mad_rpc_open_port(NULL, 0, NULL, 0));
	EACH(class, served) {
		SHOW(mad_register_server_via(*class, 0, NULL, IB_OPENIB_OUI, port));
		EACH(method, methods) {
			void *umad = keep(mad_alloc());

			make_mad(mad, *class, *method, 0x20, 0xfeed00000000 + *method);
			memset(mad + 20, 0x33, IB_MAD_SIZE - 20);
			memcpy(mad + 37, "\x00\x14\x05", 3);
			SHOW(mock_hca_inject(mad_rpc_portid(port), mad, 12, 2, 1));
			show_umad(mad_receive_via(umad, 100, port), IB_MAD_SIZE);
			SHOW_ERRNO(mad_respond_via(umad, *method == IB_MAD_METHOD_SET ? LID(13) : NULL,
						   *method == IB_MAD_METHOD_SET ? 0x1c : 0, port));
		}
	}
}

SAME(global_port, "single")
{
	ib_rpc_t rpc = rpc_of(IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, 0x12, 64, 192);
	ib_sa_call_t sa = { .attrid = IB_SA_ATTR_NODERECORD, .method = IB_MAD_METHOD_GET };
	ib_vendor_call_t vendor = { .method = IB_MAD_METHOD_GET, .mgmt_class = VENDOR1, .attrid = 0x50 };
	uint8_t *saved = fenced(8), mad[IB_MAD_SIZE];
	ib_portid_t id = { 0 };
	ibmad_gid_t gid;
	void *umad;

	madrpc_init(NULL, 0, classes, 4);
	SHOW(mad_register_client(VENDOR1, 0));
	SHOW(mad_register_server(IB_DEVICE_MGMT_CLASS, 0, NULL, 0));
	for (int class = 0; class <= VENDOR1; class++)
		SHOW(mad_class_agent(class));
	madrpc_save_mad(saved, 8);
	CALL(madrpc(&rpc, &far, data, data));
	CALL(smp_query(data, LID(5), IB_ATTR_NODE_INFO, 0, 0));
	show_bytes("saved", saved, 8);
	CALL(smp_set(data, LID(5), IB_ATTR_PORT_INFO, 1, 0));
	CALL(madrpc_rmpp(&rpc, &far, NULL, data));
	CALL(sa_call(data, LID(1), &sa, 0));
	CALL(ib_vendor_call(data, LID(5), &vendor));
	script("hide_get=1");
	SHOW(ib_resolve_self(&id, &status, &gid));
	SHOW(ib_resolve_smlid(&id, 0));
	SHOW(ib_path_query(gid, gid, &id, data));
	SHOW(ib_resolve_portid_str(&id, "0x0002c90300000123", IB_DEST_GUID, NULL));
	show_portid(&id);
	SHOW(mad_send(&rpc, &far, NULL, data));
	show_umad(keep(mad_receive(NULL, 100)), IB_MAD_SIZE);
	mock_hca_inject(madrpc_portid(), make_mad(mad, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, 7), 12, 0, 0);
	show_umad(umad = keep(mad_receive(NULL, 100)), IB_MAD_SIZE);
	SHOW(mad_respond(umad, NULL, 0));
}

static void show_exit(int code, void *argument UNUSED)
{
	printf("exit %d\nscenario ended\n", code & 0xff);
	_exit(0);
}

SAME(global_port_fails, "single no_smi")
{
	on_exit(show_exit, NULL);
	madrpc_init("mlx5_0", 1, classes, 4);
	madrpc_init("absent0", 1, classes, 4);
}

SAME(ibdebug_set_by_the_program, "single")
{
	ib_rpc_t rpc = rpc_of(IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, 0x12, 64, 192);
	ib_bm_call_t bm = { .method = IB_MAD_METHOD_GET, .attrid = IB_BM_ATTR_READ_VPD };
	ib_vendor_call_t vendor = { .method = IB_MAD_METHOD_SEND, .mgmt_class = VENDOR1, .attrid = 0x50 };
	ib_portid_t id = { 0 };

	port = open_port(20, 0);
	SHOW(ibdebug++);
	SHOW(ib_resolve_portid_str_via(&id, "0,1,5", IB_DEST_DRPATH, NULL, port));
	CALL(smp_set_via(data, &id, IB_ATTR_PORT_INFO, 1, 0, port));
	script("drop=1");
	SHOW(smp_ok(port, 5, 2));
	script("redirect=1");
	CALL(pma_query_via(data, LID(5), 1, 0, IB_GSI_PORT_COUNTERS, port));
	CALL(performance_reset_via(data, LID(5), 1, 3, 0, IB_GSI_PORT_COUNTERS, port));
	SHOW(ib_node_query_via(port, 0x44, &far, data));
	CALL(cc_query_status_via(data, LID(5), IB_CC_ATTR_TIMESTAMP, 0, 0, NULL, port, 0));
	CALL(bm_call_via(data, LID(5), &bm, port));
	SHOW(mad_register_client_via(IB_CM_CLASS, 0, port));
	rpc.trid = 0x1234;
	for (ibdebug = 3; ibdebug >= 0; ibdebug--)
		CALL(mad_rpc(port, &rpc, LID(5), data, data));
	ibdebug = 1;
	CALL(ib_vendor_call_via(data, LID(5), &vendor, port));
}

SAME(ibdebug_set_by_the_environment, "single")
{
	setenv("LIBIBMAD_DEBUG_LEVEL", "1", 1);
	SHOW(ibdebug);
	port = open_port(0, 0);
	SHOW(ibdebug);
	SHOW(smp_ok(port, 5, 2));
}
