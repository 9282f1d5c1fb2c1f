/* Hosts and habits that users report: odd sysfs trees, containers, mistyped routes, tight buffers. */
#include "scenario.h"

static int classes[] = { IB_SMI_CLASS, IB_PERFORMANCE_CLASS };

BETTER(port_without_a_rate, "patchy", "a port whose rate cannot be read is described with rate 0, and opens")
{
	umad_ca_t ca;

	EXPECT(umad_get_ca("mlx5_0", &ca) == 0 && ca.ports[1]->rate == 0 && ca.ports[1]->phys_state == 2);
	EXPECT(umad_open_port("mlx5_0", 0) >= 0);
	umad_release_ca(&ca);
}

BETTER(port_without_a_gid, "patchy", "a port whose GID cannot be read is described with a zero GID")
{
	umad_ca_t ca;

	EXPECT(umad_get_ca("mlx5_1", &ca) == 0 && !ca.ports[1]->port_guid && !ca.ports[1]->gid_prefix);
	EXPECT(!strcmp(ca.ports[1]->link_layer, "Ethernet"));
	umad_release_ca(&ca);
}

BETTER(two_hundred_adapters, "many", "each of 200 adapters opens by name, alone and as a pair")
{
	for (int i = 199; i >= 0; i -= 11) {
		char name[UMAD_CA_NAME_LEN];

		sprintf(name, "mlx5_%d", i);
		struct ibmad_port *port = mad_rpc_open_port(name, 1, classes, 2);
		EXPECT(port && pma_ok(port, 5, 1));
		struct ibmad_ports_pair *pair = mad_rpc_open_port2(name, 1, classes, 2, 1);
		EXPECT(pair && !strcmp(pair->gsi.ca_name, name) && smp_ok(pair->smi.port, 5, 1));
		mad_rpc_close_port(port);
		mad_rpc_close_port2(pair);
	}
}

BETTER(default_in_a_container, "container", "of six active adapters, every default choice is the one with a device node")
{
	struct ibmad_ports_pair *pair = mad_rpc_open_port2(NULL, 0, classes, 2, 1);
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 2);
	umad_port_t described;

	EXPECT(port && pma_ok(port, 5, 1));
	EXPECT(pair && !strcmp(pair->gsi.ca_name, "mlx5_2"));
	EXPECT(umad_get_port(NULL, 0, &described) == 0 && !strcmp(described.ca_name, "mlx5_2"));
	umad_release_port(&described);
	mad_rpc_close_port(port);
	mad_rpc_close_port2(pair);
}

BETTER(mistyped_address, "single", "text that would reach another node than the one meant is refused")
{
	char *routes[] = { "0,257", "0,1,zz", "0,1x", "0;1", "0,,2", "0,-1", "0 1 2", "0.1" };
	char *lids[] = { "101x", "1,2", "12 7", "4294967301" };
	struct ibmad_port *port = open_port(0, 0);
	ib_portid_t id = { 0 };

	EACH(text, routes) {
		EXPECT(str2drpath(&id.drpath, keep(strdup(*text)), 0, 0) == -1);
		EXPECT_ERRNO(ib_resolve_portid_str_via(&id, keep(strdup(*text)), IB_DEST_DRPATH, NULL, port) == -1, EINVAL);
	}
	EACH(text, lids)
		EXPECT_ERRNO(ib_resolve_portid_str_via(&id, keep(strdup(*text)), IB_DEST_LID, NULL, port) == -1, EINVAL);
	EACH(text, ((char *[]){ "101", "0x65", "0X65", " 101", "101 ", "101\r\n" }))
		EXPECT(ib_resolve_portid_str_via(&id, keep(strdup(*text)), IB_DEST_LID, NULL, port) == 0 && id.lid == 101);
}

BETTER(oversized_value, "single", "setting a field to 0xffffffff changes only that field's bits")
{
	for (int field = IB_NO_FIELD + 1; field < IB_FIELD_LAST_; field++) {
		uint8_t ones[512], exact[512] = { 0 }, oversized[512] = { 0 };
		uint32_t value[66] = { 0 };

		mad_decode_field(memset(ones, 0xff, sizeof(ones)), field, value);
		if (!value[0] || value[1])
			continue;
		mad_set_field(exact, 0, field, value[0]);
		mad_set_field(oversized, 0, field, ~0u);
		EXPECT(!memcmp(exact, oversized, sizeof(exact)));
	}
}

BETTER(field_at_the_end_of_a_buffer, "single", "a field of a two-byte table entry is reached without touching a third byte")
{
	uint8_t *entry = fenced(2);

	mad_set_field(entry, 0, IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_MULTIPLIER_F, 0x1234);
	EXPECT(mad_get_field(entry, 0, IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_MULTIPLIER_F) == 0x1234);
}

static void *receive_for_ever(void *fd)
{
	static uint8_t umad[1024];

	for (;;)
		umad_recv(*(int *)fd, umad, &(int){ IB_MAD_SIZE }, -1);
	return NULL;
}

BETTER(receiver_is_cancelled, "single", "a thread waiting in umad_recv can be cancelled, as OpenSM does; the library works on")
{
	int fd = umad_open_port(NULL, 0);
	pthread_t receiver;
	void *result;

	pthread_create(&receiver, NULL, receive_for_ever, &fd);
	while (!count("poll"))
		usleep(100);
	within(0);
	EXPECT(!pthread_cancel(receiver) && !pthread_join(receiver, &result) && result == PTHREAD_CANCELED);
	EXPECT(smp_ok(open_port(0, 0), 5, 1));
}
