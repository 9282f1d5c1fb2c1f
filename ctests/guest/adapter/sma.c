// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/* The subnet management agent: the attributes that OpenSM needs to bring a port up. */
#include "adapter.h"

enum { WIDTH_1X = 1, WIDTH_4X = 2, SPEED_QDR = 4, SPEEDS_TO_QDR = 7, ONLY_VL0 = 1, POLLING = 2 };

#define NIBBLES(high, low) ((high) << 4 | (low))

void sma_power_on(struct fake_node *node)
{
	node->port = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80000000000000),
		.local_port_num = CABLED_PORT,
		.link_width_enabled = WIDTH_1X | WIDTH_4X,
		.link_width_supported = WIDTH_1X | WIDTH_4X,
		.link_width_active = WIDTH_4X,
		.linkspeed_portstate = NIBBLES(SPEEDS_TO_QDR, IB_PORT_INIT),
		.portphysstate_linkdown = NIBBLES(IB_PORT_PHYS_STATE_LINK_UP, POLLING),
		.linkspeedactive_enabled = NIBBLES(SPEED_QDR, SPEEDS_TO_QDR),
		.neighbormtu_mastersmsl = NIBBLES(IB_MTU_4096, 0),
		.vlcap_inittype = NIBBLES(ONLY_VL0, 0),
		.inittypereply_mtucap = NIBBLES(0, IB_MTU_4096),
		.operationalvl_pei_peo_fpi_fpo = NIBBLES(ONLY_VL0, 0),
	};
}

static void node_info(const struct fake_node *node, struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = node->guid,
		.node_guid = node->guid,
		.port_guid = node->guid,
		.partition_cap = cpu_to_be16(PKEY_COUNT),
		.local_port_num = CABLED_PORT,
		.vendor_id = { 0x00, 0x02, 0xc9 },
	};
}

static void set_port_info(struct ib_port_info *port, const struct ib_port_info *wanted)
{
	port->lid = wanted->lid;
	port->sm_lid = wanted->sm_lid;
	port->clientrereg_resv_subnetto = wanted->clientrereg_resv_subnetto & 0x1f;
	if (port_state(wanted) != IB_PORT_NOP)
		set_port_state(port, port_state(wanted));
}

static void pkey_block(__be16 *pkeys)
{
	for (unsigned int i = 0; i < PKEY_COUNT; i++)
		pkeys[i] = cpu_to_be16(pkey_at(i));
}

u16 sma_answer(struct fake_node *node, struct ib_smp *smp)
{
	u32 modifier = be32_to_cpu(smp->attr_mod);
	void *data = smp->data;

	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		strscpy_pad(data, node->description, sizeof(smp->data));
		return 0;
	case IB_SMP_ATTR_NODE_INFO:
		node_info(node, data);
		return 0;
	case IB_SMP_ATTR_PORT_INFO:
		/* The low byte is the port, and 0 means the one that the SMP came in on. */
		if ((modifier & 0xff) > CABLED_PORT)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		if (smp->method == IB_MGMT_METHOD_SET)
			set_port_info(&node->port, data);
		memcpy(data, &node->port, sizeof(node->port));
		return 0;
	case IB_SMP_ATTR_PKEY_TABLE:
		/* The low half is the block. */
		if (modifier & 0xffff)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		pkey_block(data);
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}
