/* Times the device-free hot paths. Prints "case nanoseconds", the best of many short runs. */
#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include "clock.h"

static uint8_t data[256] __attribute__((aligned(8))), umad[512] __attribute__((aligned(8)));
static char text[8192];
static uint64_t value;
static ib_portid_t by_lid = {.lid = 1234, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY};
static ib_portid_t by_route = {.drpath = {5, {0, 1, 17, 33, 4, 12}, 0xffff, 0xffff}};

static void decode_counters(void)
{
	for (int f = IB_PC_FIRST_F; f < IB_PC_LAST_F; f++)
		mad_decode_field(data, f, &value);
}

static void get_portinfo(void)
{
	for (int f = IB_PORT_LID_F; f < IB_PORT_LAST_F; f++)
		value += mad_get_field(data, 0, f);
}

static void set_portinfo(void)
{
	for (int f = IB_PORT_LID_F; f < IB_PORT_LAST_F; f++)
		mad_set_field(umad, 0, f, 1);
}

static void build(int class, ib_portid_t *to, int size)
{
	ib_rpc_t rpc = {.mgtclass = class, .method = IB_MAD_METHOD_GET, .attr = {0x12, 0},
			.dataoffs = 64, .datasz = size};

	mad_build_pkt(umad, &rpc, to, NULL, data);
}

static void build_pma(void) { build(IB_PERFORMANCE_CLASS, &by_lid, IB_PC_DATA_SZ); }
static void build_dr_smp(void) { build(IB_SMI_DIRECT_CLASS, &by_route, IB_SMP_DATA_SIZE); }
static void dump_counters(void) { mad_dump_perfcounters(text, sizeof text, data, sizeof data); }
static void dump_counters_ext(void) { mad_dump_perfcounters_ext(text, sizeof text, data, sizeof data); }
static void dump_portinfo(void) { mad_dump_portinfo(text, sizeof text, data, sizeof data); }
static void route_to_text(void) { portid2str(&by_route); }

static void measure(const char *name, void (*work)(void))
{
	double best = 1e18;

	for (int run = 0; run < 40; run++) {
		double start = now();

		for (int i = 0; i < 200; i++)
			work();
		double each = (now() - start) / 200;
		best = each < best ? each : best;
	}
	printf("%s %.2f\n", name, best);
}

#define MEASURE(work) measure(#work, work)

int main(void)
{
	for (size_t i = 0; i < sizeof data; i++)
		data[i] = i * 37 + 11;
	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, 2);
	MEASURE(decode_counters);
	MEASURE(get_portinfo);
	MEASURE(set_portinfo);
	MEASURE(build_pma);
	MEASURE(build_dr_smp);
	MEASURE(dump_counters);
	MEASURE(dump_counters_ext);
	MEASURE(dump_portinfo);
	MEASURE(route_to_text);
	return 0;
}
