/* One port for both devices of a multi-plane adapter. On this host, those are mlx5_1 and smi1. */
#include "scenario.h"

#include <infiniband/mad_ext.h>
#include <poll.h>

/* The mock gives each device a LID of its own, and a reply shows which device has asked. */
enum { GSI_LID = 0x11, SMI_LID = 0x12 };

static int smps_first[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, IB_PERFORMANCE_CLASS };
static int smps_last[] = { IB_SA_CLASS, IB_PERFORMANCE_CLASS, IB_SMI_DIRECT_CLASS, IB_SMI_CLASS };
static uint8_t data[IB_MAD_SIZE];

static struct ibmad_port *open_both(char *name, int *classes)
{
	struct ibmad_port *port;

	script("smi_only=1");
	EXPECT((port = mad_rpc_open_port(name, name ? 1 : 0, classes, LENGTH(smps_first))));
	return port;
}

BETTER(planes_take_their_classes, "xdr", "by either name and in any order, each class goes to its own device")
{
	char *names[] = { NULL, "mlx5_1", "smi1" };
	int *orders[] = { smps_first, smps_last };
	ibmad_gid_t gid = { 0 };

	EACH(name, names)
		EACH(classes, orders) {
			struct ibmad_port *port = open_both(*name, *classes);

			EXPECT(smp_query_via(data, LID(0), IB_ATTR_PORT_INFO, 0, 0, port));
			EXPECT(mad_get_field(data, 0, IB_PORT_LID_F) == SMI_LID);
			EXPECT(ib_path_query_via(port, gid, gid, LID(1), data) >= 0);
			EXPECT(mad_get_field(data, 0, IB_SA_PR_SLID_F) == GSI_LID);
			EXPECT(smp_ok(port, 5, 1) && pma_ok(port, 5, 1));
			mad_rpc_close_port(port);
		}
}

BETTER(planes_on_the_global_port, "xdr", "madrpc_init opens both devices, and gives the id of the one for other classes")
{
	script("smi_only=1");
	madrpc_init(NULL, 0, smps_first, LENGTH(smps_first));
	EXPECT(smp_query(data, LID(0), IB_ATTR_PORT_INFO, 0, 0));
	EXPECT(mad_get_field(data, 0, IB_PORT_LID_F) == SMI_LID);
	EXPECT(sa_call(data, LID(1), &(ib_sa_call_t){ .attrid = IB_SA_ATTR_PATHRECORD, .method = IB_MAD_METHOD_GET }, 0));
	EXPECT(mad_get_field(data, 0, IB_SA_PR_SLID_F) == GSI_LID);
	EXPECT(umad_register(madrpc_portid(), IB_CC_CLASS, 2, 0, NULL) >= 0);
}

BETTER(planes_port_id, "xdr", "mad_rpc_portid is the device for other classes, where libibumad can use their agents")
{
	struct ibmad_port *port = open_both("smi1", smps_first);
	void *umad = umad_request(5, IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, IB_GSI_PORT_COUNTERS, 77);
	int id = mad_rpc_portid(port), agent = mad_rpc_class_agent(port, IB_PERFORMANCE_CLASS);

	EXPECT(umad_register(id, IB_SMI_CLASS, 1, 0, NULL) < 0);
	EXPECT(umad_send(id, agent, umad, IB_MAD_SIZE, 1000, 0) == 0);
	EXPECT(umad_recv(id, umad, &(int){ IB_MAD_SIZE }, 1000) == agent);
	EXPECT(has_counters_of((uint8_t *)umad_get_mad(umad) + IB_PC_DATA_OFFS, 5, 0));
	mad_rpc_close_port(port);
}

static int class_received(struct ibmad_port *port)
{
	void *umad = keep(mad_receive_via(NULL, 5000, port));

	EXPECT(umad && !umad_status(umad));
	return mad_get_field(umad_get_mad(umad), 0, IB_MAD_MGMTCLASS_F);
}

BETTER(planes_both_receive, "xdr", "mad_receive_via hears both devices")
{
	struct ibmad_port *port = open_both(NULL, smps_first);
	ib_rpc_t smp = { .mgtclass = IB_SMI_CLASS, .method = IB_MAD_METHOD_GET, .attr.id = IB_ATTR_NODE_INFO };

	script("latency=20000");
	EXPECT(mad_send_via(&smp, LID(5), NULL, NULL, port) == 0);
	EXPECT(class_received(port) == IB_SMI_CLASS);
	EXPECT(mad_register_server_via(IB_DEVICE_MGMT_CLASS, 0, NULL, 0, port) >= 0);
	make_mad(data, IB_DEVICE_MGMT_CLASS, IB_MAD_METHOD_GET, 1, 77);
	EXPECT(mock_hca_inject(mad_rpc_portid(port), data, 12, 0, 0) >= 0);
	EXPECT(class_received(port) == IB_DEVICE_MGMT_CLASS);
	mad_rpc_close_port(port);
}

BETTER(planes_in_one_queue, "xdr", "a queue's one descriptor shows the replies of both devices")
{
	struct ibmad_port *port = open_both(NULL, smps_first);
	struct mad_queue *queue = mad_queue_new(port, 0);
	struct mad_query query = { .dest = LID(5), .data = data, .modifier = 1 };

	script("latency=20000");
	for (int is_smp = 0; is_smp < 2; is_smp++) {
		query.attr = is_smp ? IB_ATTR_PORT_INFO : IB_GSI_PORT_COUNTERS;
		EXPECT((is_smp ? mad_queue_smp : mad_queue_pma)(queue, &query, 60000) == 0);
		while (!mad_queue_next(queue))
			EXPECT(poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, 5000) == 1);
		EXPECT(query.error == 0);
		EXPECT(is_smp ? mad_get_field(data, 0, IB_PORT_LID_F) == 5 : has_counters_of(data, 5, 1));
	}
	mad_queue_free(queue);
	mad_rpc_close_port(port);
}

static void open_and_fail_to_open(int index)
{
	struct ibmad_port *port = open_both(NULL, index % 2 ? smps_first : smps_last);

	mad_queue_free(mad_queue_new(port, 0));
	mad_rpc_close_port(port);
	/* The unknown class fails once both devices are open. */
	EXPECT(!mad_rpc_open_port(NULL, 0, (int[]){ IB_SMI_CLASS, IB_SA_CLASS, 0x70 }, 3));
}

BETTER(planes_leave_nothing_open, "xdr", "a close, and an open that fails late, release both devices")
{
	expect_no_growth(50, open_and_fail_to_open);
	EXPECT(count("close") == count("open"));
}
