/* SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0 */
/*
 * Two one-port InfiniBand adapters and the cable between them, for the QEMU guest only. They have
 * QP0 and QP1 and nothing else, which is all that ib_core and ib_umad need to carry MADs.
 */
#ifndef ADAPTER_H
#define ADAPTER_H

#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

/* The cable is in port 1. The other ports of an SMI device are planes without a link. */
enum { CABLED_PORT = 1 };
enum { SMI_QP, GSI_QP, QP_COUNT };
/* One block. Its first entry is the default P_Key, and the table cannot be changed. */
enum { PKEY_COUNT = 32 };

struct fake_qp;

/* An adapter as the subnet sees it. */
struct fake_node {
	__be64 guid;
	const char *description;
	struct ib_port_info port;
	struct ib_pma_portcounters counters;
	struct ib_pma_portcounters_ext extended_counters;
	struct fake_node *peer;
	/* Where packets from the cable go. queues.c guards these. */
	struct fake_qp *qps[QP_COUNT];
};

/* An adapter as Linux sees it. A multi-plane node has two of these. */
struct fake_device {
	struct ib_device ib;
	struct fake_node *node;
	u32 core_caps;
};

static inline struct fake_device *to_fake_device(struct ib_device *ib)
{
	return container_of(ib, struct fake_device, ib);
}

static inline bool is_smp(const struct ib_mad_hdr *header)
{
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline u16 pkey_at(unsigned int index)
{
	return index ? 0 : IB_DEFAULT_PKEY_FULL;
}

static inline union ib_gid node_gid(const struct fake_node *node)
{
	return (union ib_gid){ .global = { node->port.gid_prefix, node->guid } };
}

/* PortState shares its byte with LinkSpeedSupported. */
static inline enum ib_port_state port_state(const struct ib_port_info *port)
{
	return port->linkspeed_portstate & 0xf;
}

static inline void set_port_state(struct ib_port_info *port, enum ib_port_state state)
{
	port->linkspeed_portstate = (port->linkspeed_portstate & 0xf0) | state;
}

/* device.c */
struct fake_device *fake_device_add(struct fake_node *node, const char *name, u32 ports,
				    u32 core_caps);
void fake_device_remove(struct fake_device *device);

/* queues.c */
extern const struct ib_device_ops fake_queue_ops;

/* cable.c: the node that receives a packet, or NULL if it is lost. */
struct fake_node *cable_carry(struct fake_node *sender, u16 dlid, const struct ib_mad_hdr *header);

/* sma.c and pma.c: the agents turn a Get or Set into its reply's data, and give the MAD status. */
void sma_power_on(struct fake_node *node);
u16 sma_answer(struct fake_node *node, struct ib_smp *smp);
void pma_power_on(struct fake_node *node, u16 seed);
u16 pma_answer(struct fake_node *node, struct ib_pma_mad *mad);

#endif
