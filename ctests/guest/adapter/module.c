// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/*
 * Which devices exist. fake1 is always an ordinary adapter, and the parameters say what fake0 is.
 * The ports start as real ones do: in INIT, without a LID, waiting for a subnet manager.
 */
#include <linux/module.h>

#include "adapter.h"

enum { PLANES = 4 };
/* Linux makes a QP1 only for a port with a connection manager, and this has none. */
#define SMI_DEVICE_CAPS (RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_SMI)

static bool multi_plane;
module_param(multi_plane, bool, 0444);
MODULE_PARM_DESC(multi_plane, "fake0 has no QP0, and a device smi0 takes its SMPs");

static bool needs_grh;
module_param(needs_grh, bool, 0444);
MODULE_PARM_DESC(needs_grh, "fake0 sends nothing without a GRH, like some virtual functions");

static struct fake_node nodes[] = {
	{ .guid = cpu_to_be64(0x0002c90300000010), .description = "fake adapter 0", .peer = &nodes[1] },
	{ .guid = cpu_to_be64(0x0002c90300000020), .description = "fake adapter 1", .peer = &nodes[0] },
};

static struct fake_device *devices[3];
static unsigned int device_count;

static int add_device(struct fake_node *node, const char *name, u32 ports, u32 core_caps)
{
	struct fake_device *device = fake_device_add(node, name, ports, core_caps);

	if (IS_ERR(device))
		return PTR_ERR(device);
	devices[device_count++] = device;
	return 0;
}

static void remove_devices(void)
{
	while (device_count)
		fake_device_remove(devices[--device_count]);
}

/* Does what a subnet manager on fake1 would do. */
static void activate(struct fake_node *node, u16 lid)
{
	node->port.lid = cpu_to_be16(lid);
	node->port.sm_lid = cpu_to_be16(1);
	set_port_state(&node->port, IB_PORT_ACTIVE);
}

static int __init add_devices(void)
{
	u32 first_caps = RDMA_CORE_PORT_IBA_IB;
	int error;

	for (unsigned int i = 0; i < ARRAY_SIZE(nodes); i++) {
		sma_power_on(&nodes[i]);
		pma_power_on(&nodes[i], 100 * (i + 1));
	}
	if (multi_plane)
		first_caps &= ~RDMA_CORE_CAP_IB_SMI;
	if (needs_grh) {
		first_caps |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
		/* No SMP has a GRH, so such a port cannot answer a subnet manager. */
		activate(&nodes[1], 1);
		activate(&nodes[0], 2);
	}

	error = add_device(&nodes[0], "fake0", 1, first_caps);
	if (!error)
		error = add_device(&nodes[1], "fake1", 1, RDMA_CORE_PORT_IBA_IB);
	if (!error && multi_plane)
		error = add_device(&nodes[0], "smi0", PLANES, SMI_DEVICE_CAPS);
	if (error)
		remove_devices();
	return error;
}

module_init(add_devices);
module_exit(remove_devices);
MODULE_LICENSE("Dual MIT/GPL");
MODULE_DESCRIPTION("Two fake InfiniBand adapters on one cable");
