/* libibmad: every way to open a port and to ask a fabric that answers. */
#include "calls.h"

SAME(query_every_local_port, "mlx5 mlx4 switch no_smi forty gaps names missing")
{
	char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];

	script("hide_get=1");
	for (int i = 0, n = umad_get_cas_names(names, UMAD_MAX_DEVICES); i < n; i++) {
		umad_ca_t ca = { 0 };

		if (SHOW(umad_get_ca(names[i], &ca)) < 0)
			continue;
		for (int number = 0; number <= ca.numports; number++) {
			ib_portid_t self = { 0 };

			if (!ca.ports[number] ||
			    !SHOW_PTR(port = mad_rpc_open_port(names[i], number, classes, 4), NULL))
				continue;
			SHOW(ib_resolve_self_via(&self, &status, NULL, port));
			printf("%s/%d has LID %d\n", names[i], status, self.lid);
			SHOW(pma_ok(port, self.lid, number));
			mad_rpc_close_port(port);
		}
		umad_release_ca(&ca);
	}
	SHOW(count("open") - count("close"));
}

SAME(open_default_port, "mlx5 mlx4 switch down roce no_umad bare")
{
	if (SHOW_PTR(port = mad_rpc_open_port(NULL, 0, classes + 2, 2), NULL))
		SHOW(pma_ok(port, 5, 1));
}

SAME(open_fails, "single")
{
	SHOW_PTR_ERRNO(mad_rpc_open_port("absent0", 1, classes, 4), NULL);
	SHOW_PTR_ERRNO(mad_rpc_open_port("mlx5_0", 2, classes, 4), NULL);
	SHOW_PTR_ERRNO(mad_rpc_open_port("mlx5_0", 1, classes, 256), NULL);
	SHOW_PTR_ERRNO(mad_rpc_open_port("mlx5_0", 1, (int[]){ IB_SA_CLASS, IB_CM_CLASS }, 2), NULL);
	SHOW_PTR_ERRNO(mad_rpc_open_port("mlx5_0", 1, (int[]){ 300 }, 1), NULL);
	SHOW(count("open") - count("close"));
	script("open_errno=13");
	SHOW_PTR_ERRNO(mad_rpc_open_port("mlx5_0", 1, classes, 4), NULL);
}

SAME(register_classes, "single")
{
	long methods[16 / sizeof(long)] = { 1 << IB_MAD_METHOD_GET };

	port = keep(mad_rpc_open_port(NULL, 0, NULL, 0));
	SHOW(umad_register(mad_rpc_portid(port), IB_CM_CLASS, 2, 0, NULL));
	for (int class = 0; class < 0x100; class++) {
		int result = mad_register_client_via(class, 0, port), agent = mad_rpc_class_agent(port, class);

		printf("class %x: %d, agent %d\n", class, result, agent);
		if (agent > 0)
			umad_unregister(mad_rpc_portid(port), agent);
	}
	SHOW(mad_rpc_class_agent(port, -1));
	SHOW(mad_rpc_class_agent(port, 256));
	port = keep(mad_rpc_open_port(NULL, 0, NULL, 0));
	SHOW(mad_register_server_via(IB_SA_CLASS, 1, methods, 0, port));
	SHOW(mad_register_server_via(IB_SA_CLASS, 1, methods, 0, port));
	SHOW(mad_register_server_via(VENDOR2, 0, NULL, IB_OPENIB_OUI, port));
	SHOW(mad_register_server_via(VENDOR2 + 1, 0, NULL, 0, port));
	SHOW(mad_register_server_via(IB_CM_CLASS, 0, NULL, 0, port));
	SHOW(mad_register_server_via(VENDOR1, 0, NULL, 0, NULL));
	SHOW(mad_register_client_via(VENDOR1, 0, NULL));
}

SAME(timeouts_and_retries, "single")
{
	port = open_port(0, 0);
	SHOW(mad_get_timeout(port, 0));
	SHOW(mad_get_retries(port));
	SHOW(madrpc_set_timeout(250));
	SHOW(madrpc_set_retries(5));
	SHOW(madrpc_set_retries(0));
	SHOW(mad_get_retries(port));
	SHOW(smp_ok(port, 5, 0));
	mad_rpc_set_timeout(port, 120);
	mad_rpc_set_retries(port, 2);
	SHOW(mad_get_timeout(port, 0));
	SHOW(mad_get_timeout(port, 33));
	SHOW(mad_get_retries(port));
	SHOW(smp_ok(port, 5, 0));
	CALL(smp_query_via(data, LID(5), IB_ATTR_NODE_DESC, 0, 33, port));
	mad_rpc_set_retries(port, -1);
	CALL(smp_query_via(data, LID(5), IB_ATTR_NODE_DESC, 0, 0, port));
}

SAME(smp, "single")
{
	ib_portid_t routes[] = {
		far, { 0 }, { .drpath = { 3, { 0, 1, 17, 4 }, 0xffff, 0xffff } },
		{ .lid = 7, .drpath = { 1, { 0, 2 }, 0x11, 0xffff } },
		{ .lid = 7, .drpath = { 1, { 0, 2 }, 0xffff, 0 } }, { .lid = -1, .drpath = { 63, { [63] = 9 } } } };

	port = open_port(0, 0);
	EACH(route, routes) {
		CALL(smp_query_via(data, route, IB_ATTR_PORT_INFO, 2, 0, port));
		show_portid(route);
		smp_mkey_set(port, smp_mkey_get(port) + 0x0102030405060708);
		CALL(smp_set_via(data, route, IB_ATTR_PKEY_TBL, 1, 0, port));
		CALL(smp_query_status_via(data, route, IB_ATTR_NODE_INFO, 0, 0, &status, port));
		CALL(smp_set_status_via(data, route, IB_ATTR_MLNX_EXT_PORT_INFO, 0x80000001, 0, &status, port));
	}
	CALL(smp_query_via(NULL, routes, IB_ATTR_NODE_INFO, 0, 0, port));
	CALL(smp_query_via(data, &(ib_portid_t){ .drpath.cnt = 64 }, IB_ATTR_NODE_INFO, 0, 0, port));
}

SAME(pma, "single")
{
	ib_portid_t routes[] = { { .lid = 5 }, far };
	unsigned masks[] = { 0, 0x00f0, 0x1ffff, 0xabcdef01 };

	port = open_port(0, 0);
	EACH(route, routes) {
		CALL(pma_query_via(data, route, 3, 0, IB_GSI_PORT_COUNTERS, port));
		CALL(pma_query_via(data, route, 0xff, 40, IB_GSI_PORT_COUNTERS_EXT, port));
		show_portid(route);
	}
	EACH(mask, masks) {
		CALL(performance_reset_via(data, LID(5), 2, *mask, 0, IB_GSI_PORT_COUNTERS, port));
		CALL(performance_reset_via(data, &far, 2, *mask, 40, IB_GSI_PORT_COUNTERS_EXT, port));
	}
	CALL_WITHOUT_ERRNO(pma_query_via(data, LID(-1), 1, 0, IB_GSI_PORT_COUNTERS, port));
	CALL_WITHOUT_ERRNO(performance_reset_via(data, LID(-1), 1, 0, 0, IB_GSI_PORT_COUNTERS, port));
}

SAME(sa, "single")
{
	ib_sa_call_t call = { .attrid = IB_SA_ATTR_MCRECORD, .mod = 2, .mask = 0x10003, .method = IB_MAD_METHOD_SET };
	ibmad_gid_t from = { 0xfe, 0x80, [15] = 1 }, to = { 0xfe, 0x80, [14] = 1, 2 };

	port = open_port(0, 0);
	CALL(sa_rpc_call(port, data, &far, &call, 0));
	printf("recsz %u trid %lx\n", call.recsz, call.trid);
	show_portid(&far);
	SHOW(ib_path_query_via(port, from, to, LID(1), data));
	show_data();
	SHOW(ib_node_query_via(port, 0x0002c90300000044, LID(1), data));
	show_data();
	CALL_WITHOUT_ERRNO(sa_rpc_call(port, data, LID(0), &call, 0));
	script("status=0x300");
	SHOW_ERRNO(ib_path_query_via(port, from, to, LID(1), data));
	SHOW_ERRNO(ib_node_query_via(port, 0x44, LID(1), data));
	script("status=0 show_tid=1");
	call.trid = 0x1234;
	call.method = IB_MAD_METHOD_DELETE;
	CALL(sa_rpc_call(port, data, LID(1), &call, 60));
}

/* ibsim passes on an SA reply as the SM sent it: the header and one record, not 256 bytes. */
SAME(sa_reply_without_padding, "single")
{
	ibmad_gid_t gid = { 0xfe, 0x80, [15] = 9 };

	port = open_port(0, 0);
	script("short=120");
	SHOW(ib_path_query_via(port, gid, gid, LID(1), data));
	show_bytes("record", data, IB_SA_PR_RECSZ);
}

/* A caller with a larger buffer builds an RMPP message of several segments this way. */
SAME(build_a_long_message, "single")
{
	ib_rpc_t rpc = rpc_of(VENDOR2, IB_MAD_METHOD_SEND, 0x50, 40, 600);
	ib_rmpp_hdr_t rmpp = { .type = IB_RMPP_TYPE_DATA, .flags = IB_RMPP_FLAG_ACTIVE };
	void *umad = keep(calloc(1, 1024));

	open_port(0, 0);
	refill();
	SHOW(mad_build_pkt(umad, &rpc, &far, &rmpp, data));
	show_umad(umad, 700);
}

SAME(resolve, "single")
{
	struct { enum MAD_DEST type; char *text; } addresses[] = {
		{ IB_DEST_LID, "12" }, { IB_DEST_LID, "0xbfff" }, { IB_DEST_LID, "0xc000" }, { IB_DEST_LID, "0" },
		{ IB_DEST_LID, "leaf" }, { IB_DEST_DRPATH, "0" }, { IB_DEST_DRPATH, "0,1,35" },
		{ IB_DEST_DRPATH, "" }, { IB_DEST_GUID, "0x0002c90300000123" }, { IB_DEST_GUID, "0" },
		{ IB_DEST_DRSLID, "6,0,3" }, { IB_DEST_DRSLID, "0,1" }, { IB_DEST_GID, "fe80::2:c903:0:77" },
		{ 9, "1" } };
	ib_portid_t id, sm = { 0 };
	ibmad_gid_t gid;

	port = open_port(0, 0);
	script("hide_get=1");
	EACH(address, addresses) {
		puts(address->text);
		if (!SHOW_ERRNO(ib_resolve_portid_str_via(&id, address->text, address->type, NULL, port)))
			show_portid(&id);
	}
	SHOW(ib_resolve_portid_str_via(&id, "fe80:::", IB_DEST_GID, NULL, port));
	id = far;
	SHOW(ib_resolve_smlid_via(&id, 77, port));
	show_portid(&id);
	id = far;
	SHOW(ib_resolve_self_via(&id, &status, &gid, port));
	show_portid(&id);
	show_bytes("gid", gid, sizeof(gid));
	SHOW(status);
	SHOW(ib_resolve_guid_via(&id, &(uint64_t){ 0x0002c90300000456 }, &sm, 77, port));
	show_portid(&id);
	show_portid(&sm);
	SHOW(ib_resolve_guid_via(&far, NULL, LID(3), 0, port));
	show_portid(&far);
	SHOW(ib_resolve_gid_via(&id, gid, &sm, 0, port));
	show_portid(&id);
	script("status=0x300");
	SHOW_ERRNO(ib_resolve_gid_via(&id, gid, &sm, 0, port));
	SHOW(id.lid);
}

SAME(resolve_without_an_sm, "down")
{
	port = open_port(0, 0);
	script("hide_get=1");
	SHOW_ERRNO(ib_resolve_smlid_via(LID(0), 0, port));
	SHOW_ERRNO(ib_resolve_portid_str_via(LID(0), "0x123", IB_DEST_GUID, NULL, port));
}

SAME(congestion_control, "single")
{
	int attrs[] = { IB_CC_ATTR_CONGESTION_INFO, IB_CC_ATTR_CONGESTION_LOG };

	port = open_port(0, 0);
	EACH(attr, attrs) {
		CALL(cc_query_status_via(data, LID(5), *attr, 1, 0, &status, port, 0xc0ffee));
		CALL(cc_config_status_via(data + 500, data, &far, *attr, 2, 50, &status, port, 0xfeed));
		CALL(cc_config_status_via(data, NULL, LID(5), *attr, 2, 0, NULL, port, 0));
	}
	show_portid(&far);
	script("status=0xc");
	CALL(cc_query_status_via(data, LID(5), attrs[0], 0, 0, &status, port, 0));
}

SAME(baseboard_and_vendor, "single")
{
	int methods[] = { IB_MAD_METHOD_GET, IB_MAD_METHOD_SET, IB_MAD_METHOD_TRAP, IB_MAD_METHOD_SEND };
	ib_bm_call_t bm = { .attrid = IB_BM_ATTR_READ_VPD, .mod = 3, .timeout = 70, .bkey = 0x0b0e0a0d };
	ib_vendor_call_t vendor = { .attrid = 0x50, .mod = 4, .oui = IB_OPENIB_OUI, .timeout = 80 };

	EACH(method, methods) {
		port = open_port(0, 0);
		bm.method = vendor.method = *method;
		CALL(bm_call_via(data, &far, &bm, port));
		vendor.mgmt_class = VENDOR1;
		CALL(ib_vendor_call_via(data, LID(5), &vendor, port));
		vendor.mgmt_class = VENDOR2;
		CALL(ib_vendor_call_via(data, &far, &vendor, port));
		mad_rpc_close_port(port);
	}
	show_portid(&far);
	port = open_port(0, 0);
	CALL_WITHOUT_ERRNO(bm_call_via(data, LID(0), &bm, port));
	CALL_WITHOUT_ERRNO(ib_vendor_call_via(data, LID(0), &vendor, port));
	vendor.mgmt_class = IB_SA_CLASS;
	CALL_WITHOUT_ERRNO(ib_vendor_call_via(data, LID(5), &vendor, port));
}

SAME(mad_rpc, "single")
{
	ib_rpc_t rpcs[] = {
		rpc_of(IB_SMI_CLASS, IB_MAD_METHOD_GET, IB_ATTR_SMINFO, 64, 64),
		rpc_of(IB_PERFORMANCE_CLASS, IB_MAD_METHOD_SET, 0x12, 64, 192),
		rpc_of(IB_SA_CLASS, IB_MAD_METHOD_GET, IB_SA_ATTR_NODERECORD, 56, 108),
		rpc_of(VENDOR1, IB_MAD_METHOD_GET, 0x50, 24, 3), rpc_of(VENDOR2, IB_MAD_METHOD_GET, 0x50, 40, 0) };
	ib_rmpp_hdr_t rmpp = { IB_RMPP_TYPE_DATA, 0, 0, { 1 }, { 220 } };

	port = open_port(0, 0);
	EACH(rpc, rpcs) {
		CALL(mad_rpc(port, rpc, &far, data + 300, data));
		CALL(mad_rpc(port, rpc, &far, NULL, data));
		CALL_WITHOUT_ERRNO(mad_rpc(port, rpc, &far, data, NULL));
		show_rpc(rpc);
		SHOW((uint32_t)rpc->trid == (uint32_t)mad_get_field64((void *)mock_hca_last_sent(), 0, IB_MAD_TRID_F));
		CALL(mad_rpc_rmpp(port, rpc, &far, NULL, data));
		show_rpc(rpc);
	}
	script("records=3");
	rpcs[2].method = IB_MAD_METHOD_GET_TABLE;
	CALL(mad_rpc_rmpp(port, &rpcs[2], LID(1), &rmpp, data));
	show_bytes("rmpp", &rmpp, sizeof(rmpp));
	show_rpc(&rpcs[2]);
}
