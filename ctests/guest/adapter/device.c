// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/* What ib_core asks a driver about its device and ports, and the way to the node's agents. */
#include <linux/module.h>

#include "adapter.h"

static struct fake_node *node_of(struct ib_device *ib)
{
	return to_fake_device(ib)->node;
}

static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = ib->node_guid;
	/* Without this, ib_core would register memory. */
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	return 0;
}

static int get_port_immutable(struct ib_device *ib, u32 port, struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){
		.pkey_tbl_len = PKEY_COUNT,
		.gid_tbl_len = 1,
		.core_cap_flags = to_fake_device(ib)->core_caps,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	};
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ib, u32 port)
{
	return IB_LINK_LAYER_INFINIBAND;
}

static int query_port(struct ib_device *ib, u32 port, struct ib_port_attr *attr)
{
	const struct ib_port_info *info = &node_of(ib)->port;
	bool cabled = port == CABLED_PORT;

	*attr = (struct ib_port_attr){
		.state = cabled ? port_state(info) : IB_PORT_DOWN,
		.phys_state = cabled ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING,
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.pkey_tbl_len = PKEY_COUNT,
		.gid_tbl_len = 1,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_QDR,
	};
	/* libibumad tells the two devices of a multi-plane adapter apart by this bit. */
	if (!(to_fake_device(ib)->core_caps & RDMA_CORE_CAP_IB_SMI))
		attr->port_cap_flags |= IB_PORT_SM_DISABLED;
	return 0;
}

/* Opening an issm file sets IsSM through this. */
static int modify_port(struct ib_device *ib, u32 port, int mask, struct ib_port_modify *change)
{
	struct ib_port_info *info = &node_of(ib)->port;

	info->cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	info->cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	return 0;
}

static int query_gid(struct ib_device *ib, u32 port, int index, union ib_gid *gid)
{
	*gid = node_gid(node_of(ib));
	return 0;
}

static int query_pkey(struct ib_device *ib, u32 port, u16 index, u16 *pkey)
{
	*pkey = pkey_at(index);
	return 0;
}

/* Everything else is for the programs that have registered an agent. */
static bool is_for_firmware(const struct ib_mad_hdr *header)
{
	if (header->method != IB_MGMT_METHOD_GET && header->method != IB_MGMT_METHOD_SET)
		return false;
	if (is_smp(header))
		return header->attr_id != IB_SMP_ATTR_SM_INFO;
	return header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT;
}

/* ib_core offers each MAD here first, and sends the reply itself. */
static int process_mad(struct ib_device *ib, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *pkey_index)
{
	struct ib_mad_hdr *header = &reply->mad_hdr;
	u16 status;

	if (!is_for_firmware(&request->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;
	*reply = *request;
	if (is_smp(header))
		status = sma_answer(node_of(ib), (struct ib_smp *)reply);
	else
		status = pma_answer(node_of(ib), (struct ib_pma_mad *)reply);
	header->method = IB_MGMT_METHOD_GET_RESP;
	header->status = cpu_to_be16(status);
	if (header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		header->status |= IB_SMP_DIRECTION;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.get_port_immutable = get_port_immutable,
	.get_link_layer = get_link_layer,
	.query_port = query_port,
	.modify_port = modify_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
};

struct fake_device *fake_device_add(struct fake_node *node, const char *name, u32 ports,
				    u32 core_caps)
{
	struct fake_device *device = ib_alloc_device(fake_device, ib);
	int error;

	if (!device)
		return ERR_PTR(-ENOMEM);
	device->node = node;
	device->core_caps = core_caps;
	device->ib.node_type = RDMA_NODE_IB_CA;
	device->ib.node_guid = node->guid;
	device->ib.phys_port_cnt = ports;
	device->ib.num_comp_vectors = 1;
	strscpy(device->ib.node_desc, node->description, sizeof(device->ib.node_desc));
	ib_set_device_ops(&device->ib, &device_ops);
	ib_set_device_ops(&device->ib, &fake_queue_ops);

	/* With no device for DMA, the addresses in work requests are plain pointers. */
	error = ib_register_device(&device->ib, name, NULL);
	if (error) {
		ib_dealloc_device(&device->ib);
		return ERR_PTR(error);
	}
	return device;
}

void fake_device_remove(struct fake_device *device)
{
	ib_unregister_device(&device->ib);
	ib_dealloc_device(&device->ib);
}
