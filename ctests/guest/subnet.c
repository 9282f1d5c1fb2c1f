/* What our calls must do on the fake adapters, with the real OpenSM as their SA. */
#include "guest.h"

#include <infiniband/mad_ext.h>

/* So many records take more segments than the kernel's RMPP window of 64. */
enum { SERVICES = 100, SERVICE_SIZE = 176, SEGMENT = IB_SA_DATA_SIZE };
enum { NODE_RECORD_SIZE = 112, INFORM_INFO_RECORD = 0xf3, PORT_STATE_TRAP = 128 };

static struct ibmad_port *port;
static ib_portid_t sm = { .lid = PEER_LID };

/* Where the fields of a ServiceRecord are, in bytes. */
enum { SERVICE_GID = 8, SERVICE_PKEY = 24, SERVICE_LEASE = 28, SERVICE_NAME = 48 };

static void describe_service(uint8_t *record, uint64_t id)
{
	uint64_t head[] = { htobe64(id), htobe64(0xfe80ULL << 48), htobe64(0x0002c90300000010) };

	memset(record, 0, SERVICE_SIZE);
	memcpy(record, head, sizeof head);
	memset(record + SERVICE_PKEY, 0xff, 2);
	memset(record + SERVICE_LEASE, 0xff, 4);
	sprintf((char *)record + SERVICE_NAME, "service %" PRIu64, id);
}

static void register_services(void)
{
	/* The ID, GID, P_Key, lease and name. */
	ib_sa_call_t set = { .method = SET, .attrid = IB_SA_ATTR_SERVICERECORD, .mask = 0x57 };
	uint8_t record[IB_SA_DATA_SIZE] = { 0 };
	int registered = 0;

	for (int id = 1; id <= SERVICES; id++) {
		describe_service(record, id);
		registered += sa_rpc_call(port, record, &sm, &set, 0) == record;
	}
	CLAIM(registered == SERVICES);
}

/* How many of the services are in the table, each with its very bytes. */
static int intact_services(const struct sa_table *table)
{
	uint8_t expected[SERVICE_SIZE];
	int found = 0;

	for (int id = 1; id <= SERVICES; id++) {
		describe_service(expected, id);
		found += !!memmem(table->records, table->count * table->record_size, expected,
				  sizeof expected);
	}
	return found;
}

static void expect_services(void)
{
	struct sa_table table = { 0 };

	swap_cable_value("sa_segments", 0);
	CLAIM(sa_get_table(port, &sm, IB_SA_ATTR_SERVICERECORD, 0, NULL, 0, 0, &table) == 0);
	CLAIM(table.count == SERVICES && table.record_size == SERVICE_SIZE);
	CLAIM(intact_services(&table) == SERVICES);
	/* Each segment went once: OpenSM was not made to send the table again. */
	CLAIM(swap_cable_value("sa_segments", 0) == SERVICES * SERVICE_SIZE / SEGMENT);
	free(table.records);
}

static void long_table_twice(void)
{
	port = open_for_all_classes("fake0");
	register_services();
	expect_services();
	expect_services();
}

static void node_records(void)
{
	struct sa_table table = { 0 };
	unsigned int lids = 0;

	port = open_for_all_classes("fake0");
	swap_cable_value("sa_segments", 0);
	CLAIM(sa_get_table(port, &sm, IB_SA_ATTR_NODERECORD, 0, NULL, 0, 0, &table) == 0);
	CLAIM(table.count == 2 && table.record_size == NODE_RECORD_SIZE);
	CLAIM(swap_cable_value("sa_segments", 0) == 2);
	for (size_t i = 0; i < table.count; i++) {
		uint8_t *record = (uint8_t *)table.records + i * table.record_size;
		unsigned int lid = mad_get_field(record, 0, IB_SA_NR_LID_F);
		char description[64];

		mad_get_array(record, 0, IB_SA_NR_NODEDESC_F, description);
		CLAIM(!strcmp(description, lid == OWN_LID ? "fake adapter 0" : "fake adapter 1"));
		lids |= 1 << lid;
	}
	CLAIM(lids == (1 << OWN_LID | 1 << PEER_LID));
	free(table.records);
}

static void empty_table(void)
{
	struct sa_table table = { .count = 1 };

	port = open_for_all_classes("fake0");
	CLAIM(sa_get_table(port, &sm, IB_SA_ATTR_SWITCHINFORECORD, 0, NULL, 0, 0, &table) == 0);
	CLAIM(table.count == 0 && !table.records && table.status == 0);
}

/* For ten seconds after an RMPP transfer, the kernel swallows another reply with its TID. */
static void tid_after_rmpp(void)
{
	port = open_for_all_classes("fake0");
	for (unsigned int lid = PEER_LID; lid <= OWN_LID; lid++) {
		ib_sa_call_t call = { .method = GET_TABLE, .attrid = IB_SA_ATTR_NODERECORD, .mask = 1,
				      .trid = 0x1234 };
		uint8_t record[IB_SA_DATA_SIZE] = { 0 };

		mad_set_field(record, 0, IB_SA_NR_LID_F, lid);
		swap_cable_value("sa_segments", 0);
		CLAIM(sa_rpc_call(port, record, &sm, &call, 0) == record);
		CLAIM(mad_get_field64(record, 0, IB_SA_NR_GUID_F) ==
		      (lid == OWN_LID ? 0x0002c90300000010 : 0x0002c90300000020));
		/* A swallowed reply would cost a try, and OpenSM would send another. */
		CLAIM(swap_cable_value("sa_segments", 0) == 1);
	}
}

static size_t count_subscriptions(void)
{
	struct sa_table table = { 0 };

	CLAIM(sa_get_table(port, &sm, INFORM_INFO_RECORD, 0, NULL, 0, 0, &table) == 0);
	free(table.records);
	return table.count;
}

struct inform_info {
	uint8_t gid[16];
	uint16_t first_lid, last_lid, reserved;
	uint8_t is_generic, subscribe;
	uint16_t type, trap;
	uint32_t qp_and_response_time, producer_type;
};

static void set_subscription(uint8_t subscribe)
{
	struct inform_info info = { .first_lid = 0xffff, .is_generic = 1, .subscribe = subscribe,
				    .type = 0xffff, .trap = htons(PORT_STATE_TRAP),
				    .qp_and_response_time = htonl(1 << 8 | 18),
				    .producer_type = htonl(0xffffff) };
	ib_sa_call_t call = { .method = SET, .attrid = IB_SA_ATTR_INFORMINFO };
	uint8_t record[IB_SA_DATA_SIZE] = { 0 };

	memcpy(record, &info, sizeof info);
	CLAIM(sa_rpc_call(port, record, &sm, &call, 0) == record);
	CLAIM(!memcmp(record, &info, sizeof info));
}

/* InformInfo has 36 bytes, and OpenSM's reply states 32. */
static void subscription(void)
{
	port = open_for_all_classes("fake0");
	set_subscription(1);
	CLAIM(count_subscriptions() == 1);
	set_subscription(0);
	CLAIM(count_subscriptions() == 0);
}

static void batch_with_lost_replies(void)
{
	enum { COUNT = 8, LOST = 2 };
	ib_portid_t by_lid = { .lid = PEER_LID }, by_route = { .drpath = { .cnt = 1, .p = { 0, 1 } } };
	char descriptions[COUNT][IB_SMP_DATA_SIZE] = { 0 };
	struct mad_query queries[COUNT];

	port = open_for_all_classes("fake0");
	for (int i = 0; i < COUNT; i++)
		queries[i] = (struct mad_query){ .dest = i % 2 ? &by_lid : &by_route,
						 .data = descriptions[i], .attr = IB_ATTR_NODE_DESC };
	swap_cable_value("smp_requests", 0);
	swap_cable_value("smp_replies_to_lose", LOST);
	CLAIM(smp_query_batch(port, queries, COUNT, 0, 0) == 0);
	CLAIM(swap_cable_value("smp_requests", 0) == COUNT + LOST);
	for (int i = 0; i < COUNT; i++)
		CLAIM(!strcmp(descriptions[i], "fake adapter 1"));
}

int main(void)
{
	static const struct topic topics[] = {
		{ "node records", node_records },
		{ "empty table", empty_table },
		{ "long table twice", long_table_twice },
		{ "TID after RMPP", tid_after_rmpp },
		{ "subscription", subscription },
		{ "batch with lost replies", batch_with_lost_replies },
	};

	run_topics(topics, sizeof topics / sizeof *topics);
	return 0;
}
