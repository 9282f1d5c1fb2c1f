/* sa_get_table. The mock's records have 64 bytes. */
#include "scenario.h"

#include <infiniband/mad_ext.h>

enum { RECORD = 64 };

static struct ibmad_port *port;

static int get(int lid, struct sa_table *table)
{
	memset(table, FILL, sizeof(*table));
	return sa_get_table(port, LID(lid), IB_SA_ATTR_NODERECORD, 0, NULL, 0, 0, table);
}

static void expect_table(int lid, size_t records)
{
	uint8_t *wanted = malloc(records * RECORD);
	struct sa_table table;

	mock_hca_data(wanted, records * RECORD, IB_SA_CLASS, lid, IB_SA_ATTR_NODERECORD, 0);
	EXPECT(get(lid, &table) == 0 && table.status == 0);
	EXPECT(table.count == records && table.record_size == RECORD);
	EXPECT(!memcmp(table.records, wanted, records * RECORD));
	free(table.records);
	free(wanted);
}

BETTER(sa_table_of_any_length, "single", "tables from one record to a whole subnet's arrive whole, after one request each")
{
	int sizes[] = { 1, 3, 4, 500, 49151 };
	char setting[32];

	port = open_port(5000, 0);
	EACH(records, sizes) {
		sprintf(setting, "records=%d", *records);
		script(setting);
		expect_table(1, *records);
	}
	EXPECT(count("sent") == LENGTH(sizes) && smp_ok(port, 5, 1));
}

BETTER(sa_table_that_is_empty, "single", "no record is a success, with a count of 0 and no memory")
{
	struct sa_table table;

	port = open_port(0, 0);
	EXPECT(get(1, &table) == 0 && table.count == 0 && !table.records && table.status == 0);
}

BETTER(sa_table_request, "single", "the request is a GetTable with the attribute, the mask, and the pattern padded with zeros")
{
	uint8_t *pattern = memcpy(fenced(3), "\1\2\3", 3);
	const uint8_t *sent = mock_hca_last_sent();
	struct sa_table table;

	dirty_stack();
	EXPECT(sa_get_table(open_port(0, 0), LID(1), IB_SA_ATTR_PATHRECORD, 0x0102000000000030, pattern, 3, 0,
			    &table) == 0);
	EXPECT(!memcmp(sent, "\1\3\2\x12", 4) && !memcmp(sent + 16, "\0\x35", 2));
	EXPECT(!memcmp(sent + 48, "\1\2\0\0\0\0\0\x30\1\2\3", 11) && all_bytes(sent + 59, 0, 197));
}

BETTER(sa_table_failures, "single", "one try gets the time of all; a dead SM gives ETIMEDOUT; a refusal gives EIO and its status")
{
	struct sa_table table;

	port = open_port(100, 3);
	script("records=20 latency=150000 dead=9");
	expect_table(1, 20);
	EXPECT_ERRNO(get(9, &table) == -1, ETIMEDOUT);
	EXPECT(count("sent") == 2);
	EXPECT(!table.records && table.count == 0);
	script("status=0x200");
	EXPECT_ERRNO(get(1, &table) == -1, EIO);
	EXPECT(table.status == 0x200 && !table.records && table.count == 0);
}

BETTER(sa_table_cut_short, "single", "a reply that ends within the SA's header fails; one that ends within a record gives EPROTO")
{
	struct sa_table table;

	port = open_port(100, 1);
	script("records=20 short=40");
	EXPECT_ERROR(get(1, &table) == -1);
	EXPECT(!table.records && table.count == 0);
	script("short=1000");
	EXPECT_ERRNO(get(1, &table) == -1, EPROTO);
	EXPECT(!table.records && table.count == 0);
}

BETTER(sa_table_over_the_limit, "single", "one record more than MAD_SA_TABLE_MAX holds gives ENOSPC; the port works on")
{
	struct sa_table table;
	char setting[32];

	port = open_port(60000, 1);
	sprintf(setting, "records=%d", MAD_SA_TABLE_MAX / RECORD + 1);
	script(setting);
	EXPECT_ERRNO(get(1, &table) == -1, ENOSPC);
	EXPECT(!table.records && table.count == 0 && smp_ok(port, 5, 1));
}

BETTER(sa_table_mistakes, "single", "NULL arguments and a pattern longer than a MAD holds give EINVAL and send nothing")
{
	uint8_t *pattern = filled(IB_SA_DATA_SIZE + 1);
	int attr = IB_SA_ATTR_NODERECORD;
	struct sa_table table;

	port = open_port(0, 0);
	EXPECT_ERRNO(sa_get_table(NULL, LID(1), attr, 0, NULL, 0, 0, &table) == -1, EINVAL);
	EXPECT_ERRNO(sa_get_table(port, LID(1), attr, 0, NULL, 0, 0, NULL) == -1, EINVAL);
	EXPECT_ERRNO(sa_get_table(port, LID(1), attr, 1, NULL, 8, 0, &table) == -1, EINVAL);
	EXPECT_ERRNO(sa_get_table(port, LID(1), attr, 1, pattern, IB_SA_DATA_SIZE + 1, 0, &table) == -1, EINVAL);
	EXPECT(count("sent") == 0);
}

static void table_or_single(int thread)
{
	for (int i = 0; i < 30; i++)
		if (thread % 2)
			expect_table(thread, 300);
		else
			EXPECT(smp_ok(port, 10 + thread, i));
}

BETTER(sa_tables_share_a_port, "single", "long tables reach their own threads, whichever thread reads the device")
{
	port = open_port(5000, 3);
	script("records=300 latency=200 reorder=300");
	in_threads(4, table_or_single);
	EXPECT(count("sent") == 120);
}

static void get_and_free(int index UNUSED)
{
	expect_table(1, 500);
}

BETTER(no_growth_over_sa_tables, "single", "500 long tables leak no memory")
{
	port = open_port(0, 0);
	script("records=500");
	expect_no_growth(500, get_and_free);
}

BETTER(sa_table_waits_for_all_tries, "single", "a silent SA gets one request, and the time of all three tries")
{
	struct sa_table table;
	long start = now_ms();

	port = open_port(100, 3);
	script("dead=9");
	within(300);
	EXPECT_ERRNO(get(9, &table) == -1, ETIMEDOUT);
	EXPECT(count("sent") == 1 && now_ms() - start >= 300);
}

BETTER(sa_table_key_on_the_wire, "single", "the SM_Key is sent in network order, and only by the call that is given one")
{
	const uint8_t *key = mock_hca_last_sent() + 36;
	struct sa_table table;

	port = open_port(0, 0);
	EXPECT(sa_get_table_with_key(port, LID(1), 0x0102030405060708, IB_SA_ATTR_MCRECORD, 0, NULL, 0, 0, &table) == 0);
	EXPECT(!memcmp(key, "\1\2\3\4\5\6\7\10", 8));
	EXPECT(get(1, &table) == 0 && all_bytes(key, 0, 8));
}

BETTER(sa_call_needs_one_whole_record, "single", "sa_rpc_call takes a reply that is cut after its first record, and none that is cut before")
{
	const int methods[] = { IB_MAD_METHOD_GET, IB_MAD_METHOD_GET_TABLE };
	/* A record may lack up to 7 bytes of padding. */
	const int lengths[] = { IB_SA_DATA_OFFS + RECORD - 8, IB_SA_DATA_OFFS + RECORD, 130, 224 };
	uint8_t wanted[RECORD];
	char setting[32];

	port = open_port(0, 0);
	mock_hca_data(wanted, RECORD, IB_SA_CLASS, 1, IB_SA_ATTR_NODERECORD, 0);
	EACH(method, methods)
		EACH(length, lengths) {
			ib_sa_call_t call = { .attrid = IB_SA_ATTR_NODERECORD, .method = *method };
			uint8_t got[IB_SA_DATA_SIZE] = { 0 };

			sprintf(setting, "records=20 short=%d", *length);
			script(setting);
			if (length == lengths)
				EXPECT_ERRNO(!sa_rpc_call(port, got, LID(1), &call, 0), EPROTO);
			else
				EXPECT(sa_rpc_call(port, got, LID(1), &call, 0) && !memcmp(got, wanted, RECORD));
		}
}
