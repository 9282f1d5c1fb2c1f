// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/* The performance agent. Traffic does not move its counters, so two runs print the same. */
#include "adapter.h"

void pma_power_on(struct fake_node *node, u16 seed)
{
	node->counters = (struct ib_pma_portcounters){
		.port_select = CABLED_PORT,
		.symbol_error_counter = cpu_to_be16(seed + 1),
		.port_xmit_data = cpu_to_be32(U32_MAX),
	};
	node->extended_counters = (struct ib_pma_portcounters_ext){
		.port_select = CABLED_PORT,
		.port_xmit_data = cpu_to_be64(seed * 1000000000ULL),
	};
}

u16 pma_answer(struct fake_node *node, struct ib_pma_mad *mad)
{
	const struct ib_pma_portcounters *request = (void *)mad->data;
	/* Both kinds of counters have CounterSelect in the same place. */
	__be16 reset = mad->mad_hdr.method == IB_MGMT_METHOD_SET ? request->counter_select : 0;

	switch (mad->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		*(struct ib_class_port_info *)mad->data = (struct ib_class_port_info){
			.base_version = IB_MGMT_BASE_VERSION,
			.class_version = 1,
			.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT,
		};
		return 0;
	case IB_PMA_PORT_COUNTERS:
		if (reset & IB_PMA_SEL_SYMBOL_ERROR)
			node->counters.symbol_error_counter = 0;
		if (reset & IB_PMA_SEL_PORT_XMIT_DATA)
			node->counters.port_xmit_data = 0;
		memcpy(mad->data, &node->counters, sizeof(node->counters));
		return 0;
	case IB_PMA_PORT_COUNTERS_EXT:
		if (reset & IB_PMA_SELX_PORT_XMIT_DATA)
			node->extended_counters.port_xmit_data = 0;
		memcpy(mad->data, &node->extended_counters, sizeof(node->extended_counters));
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}
