/*
 * Prints the counters of every InfiniBand port of every local adapter.
 *
 *   cc -o local_counters local_counters.c $(pkg-config --cflags --libs libibmad libibumad)
 *   local_counters [-r]        -r: reset each port's counters after reading them
 *
 * A port that fails is reported on stderr and makes the exit status 1; the rest are still read.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

/* The bits of the performance agent's CapabilityMask for 64-bit data counters and PortXmitWait. */
enum { EXTENDED_WIDTH = 1 << 9 | 1 << 10, XMIT_WAIT = 1 << 12 };
enum { LAST_UNICAST_LID = 0xbfff };
/* The bits of CounterSelect, and above them the one of CounterSelect2 for PortXmitWait. */
enum { EVERY_COUNTER = 0xffff, XMIT_WAIT_COUNTER = 1 << 16, EVERY_EXTENDED_COUNTER = 0xff };

static const struct counter {
	const char *file; /* in sysfs */
	enum MAD_FIELDS field, extended;
} counters[] = {
	{ "symbol_error", IB_PC_ERR_SYM_F, IB_NO_FIELD },
	{ "link_error_recovery", IB_PC_LINK_RECOVERS_F, IB_NO_FIELD },
	{ "link_downed", IB_PC_LINK_DOWNED_F, IB_NO_FIELD },
	{ "port_rcv_errors", IB_PC_ERR_RCV_F, IB_NO_FIELD },
	{ "port_rcv_remote_physical_errors", IB_PC_ERR_PHYSRCV_F, IB_NO_FIELD },
	{ "port_rcv_switch_relay_errors", IB_PC_ERR_SWITCH_REL_F, IB_NO_FIELD },
	{ "port_xmit_discards", IB_PC_XMT_DISCARDS_F, IB_NO_FIELD },
	{ "port_xmit_constraint_errors", IB_PC_ERR_XMTCONSTR_F, IB_NO_FIELD },
	{ "port_rcv_constraint_errors", IB_PC_ERR_RCVCONSTR_F, IB_NO_FIELD },
	{ "local_link_integrity_errors", IB_PC_ERR_LOCALINTEG_F, IB_NO_FIELD },
	{ "excessive_buffer_overrun_errors", IB_PC_ERR_EXCESS_OVR_F, IB_NO_FIELD },
	{ "VL15_dropped", IB_PC_VL15_DROPPED_F, IB_NO_FIELD },
	{ "port_xmit_data", IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F },
	{ "port_rcv_data", IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F },
	{ "port_xmit_packets", IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F },
	{ "port_rcv_packets", IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F },
	{ "port_xmit_wait", IB_PC_XMT_WAIT_F, IB_NO_FIELD },
};
#define EACH_COUNTER(c) \
	for (const struct counter *c = counters; c < counters + sizeof counters / sizeof *counters; c++)

static bool reset;

static bool fail(const umad_port_t *port, const char *what)
{
	fprintf(stderr, "%s port %d: cannot %s: %s\n", port->ca_name, port->portnum, what,
		strerror(errno));
	return false;
}

static void print_counter(const struct counter *c, uint64_t value)
{
	printf("  %-30s %" PRIu64 "\n", mad_field_name(c->field), value);
}

/* Where no request can reach the port, the kernel can still ask the adapter. */
static bool read_from_sysfs(const umad_port_t *port, const char *why)
{
	int found = 0;

	EACH_COUNTER(c) {
		char path[256];
		uint64_t value;

		snprintf(path, sizeof path, SYS_INFINIBAND "/%s/ports/%d/counters/%s", port->ca_name,
			 port->portnum, c->file);
		FILE *file = fopen(path, "r");
		if (!file)
			continue; /* Not every driver has every counter. */
		errno = ENODATA;
		if (fscanf(file, "%" SCNu64, &value) == 1) {
			if (!found++)
				printf("%s port %d, %s\n", port->ca_name, port->portnum, why);
			print_counter(c, value);
		}
		fclose(file);
	}
	if (!found)
		return fail(port, "read the counters from sysfs");
	if (reset)
		fprintf(stderr, "%s port %d: not reset, since no request reaches it (%s)\n",
			port->ca_name, port->portnum, why);
	return true;
}

static bool ask_agent(const umad_port_t *port, const struct ibmad_port *via)
{
	uint8_t info[IB_MAD_SIZE] = { 0 }, basic[IB_MAD_SIZE] = { 0 }, wide[IB_MAD_SIZE] = { 0 };
	ib_portid_t self = { .lid = port->base_lid };
	int number = port->portnum;

	/* The kernel refuses the request with EINVAL on a virtual function that needs a GRH. */
	if (!pma_query_via(info, &self, number, 0, CLASS_PORT_INFO, via))
		return errno == EINVAL ? read_from_sysfs(port, "needs a GRH") :
					 fail(port, "reach the performance agent");
	unsigned capabilities = mad_get_field(info, 0, IB_CPI_CAPMASK_F);
	bool extended = capabilities & EXTENDED_WIDTH, has_wait = capabilities & XMIT_WAIT;
	if (!pma_query_via(basic, &self, number, 0, IB_GSI_PORT_COUNTERS, via) ||
	    (extended && !pma_query_via(wide, &self, number, 0, IB_GSI_PORT_COUNTERS_EXT, via)))
		return fail(port, "read the counters");

	printf("%s port %d, LID %u\n", port->ca_name, number, port->base_lid);
	EACH_COUNTER(c) {
		if (c->field == IB_PC_XMT_WAIT_F && !has_wait)
			continue;
		print_counter(c, extended && c->extended ? mad_get_field64(wide, 0, c->extended) :
							   mad_get_field(basic, 0, c->field));
	}
	if (!reset)
		return true;
	unsigned selected = EVERY_COUNTER | (has_wait ? XMIT_WAIT_COUNTER : 0);
	if (!performance_reset_via(basic, &self, number, selected, 0, IB_GSI_PORT_COUNTERS, via) ||
	    (extended && !performance_reset_via(wide, &self, number, EVERY_EXTENDED_COUNTER, 0,
						IB_GSI_PORT_COUNTERS_EXT, via)))
		return fail(port, "reset the counters");
	return true;
}

static bool read_by_lid(umad_port_t *port)
{
	int class = IB_PERFORMANCE_CLASS;
	struct ibmad_port *via = mad_rpc_open_port(port->ca_name, port->portnum, &class, 1);

	if (!via)
		return fail(port, "open the port");
	bool done = ask_agent(port, via);
	mad_rpc_close_port(via);
	return done;
}

static bool is_infiniband(const umad_port_t *port)
{
	return !strcmp(port->link_layer, "InfiniBand") || !strcmp(port->link_layer, "IB");
}

/* A multi-plane adapter has a second device, for subnet management alone, with no counters to ask. */
static bool is_smi_device(const char *name)
{
	struct umad_ca_pair pair;

	return umad_get_smi_gsi_pair_by_ca_name(name, 1, &pair, 1) == 0 &&
	       !strcmp(pair.smi_name, name) && strcmp(pair.gsi_name, name);
}

static bool read_adapter(const char *name)
{
	umad_ca_t adapter;
	bool done = true;
	int status = umad_get_ca(name, &adapter);

	if (status < 0) {
		fprintf(stderr, "%s: cannot describe the adapter: %s\n", name, strerror(-status));
		return false;
	}
	for (int number = 0; number < UMAD_CA_MAX_PORTS; number++) {
		umad_port_t *port = adapter.ports[number];

		if (!port || !is_infiniband(port))
			continue;
		bool has_lid = port->base_lid && port->base_lid <= LAST_UNICAST_LID;
		done &= has_lid ? read_by_lid(port) : read_from_sysfs(port, "no LID");
	}
	umad_release_ca(&adapter);
	return done;
}

int main(int argc, char **argv)
{
	bool done = true;

	reset = argc == 2 && !strcmp(argv[1], "-r");
	if (argc > 1 + reset) {
		fprintf(stderr, "usage: %s [-r]\n  -r  reset the counters after reading them\n", argv[0]);
		return 2;
	}
	struct umad_device_node *adapters = umad_get_ca_device_list();
	if (!adapters) {
		fprintf(stderr, "no InfiniBand adapter found\n");
		return 1;
	}
	umad_sort_ca_device_list(&adapters, 0);
	for (struct umad_device_node *adapter = adapters; adapter; adapter = adapter->next)
		if (!is_smi_device(adapter->ca_name))
			done &= read_adapter(adapter->ca_name);
	umad_free_ca_device_list(adapters);
	return !done;
}
