// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/* Where a packet goes. Tests count and lose packets in /sys/module/fake_adapter/parameters. */
#include <linux/module.h>

#include "adapter.h"

static unsigned int smp_replies_to_lose;
module_param(smp_replies_to_lose, uint, 0644);
MODULE_PARM_DESC(smp_replies_to_lose, "How many of the next replies on QP0 are lost");

static unsigned int smp_requests;
module_param(smp_requests, uint, 0644);
MODULE_PARM_DESC(smp_requests, "How many requests QP0 has sent");

static unsigned int sa_segments;
module_param(sa_segments, uint, 0644);
MODULE_PARM_DESC(sa_segments, "How many RMPP segments of SA data QP1 has sent");

static bool is_sa_segment(const struct ib_mad_hdr *header)
{
	const struct ib_rmpp_hdr *rmpp = &((const struct ib_rmpp_mad *)header)->rmpp_hdr;

	return header->mgmt_class == IB_MGMT_CLASS_SUBN_ADM &&
	       rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA;
}

struct fake_node *cable_carry(struct fake_node *sender, u16 dlid, const struct ib_mad_hdr *header)
{
	__be16 destination = cpu_to_be16(dlid);

	if (is_sa_segment(header)) {
		sa_segments++;
	} else if (is_smp(header) && !(header->method & IB_MGMT_METHOD_RESP)) {
		smp_requests++;
	} else if (is_smp(header) && smp_replies_to_lose) {
		smp_replies_to_lose--;
		return NULL;
	}

	/* A port that has no LID yet does not have LID 0. */
	if (!destination)
		return NULL;
	/* ib_core has already checked a directed route, and answered one that ends at the sender. */
	if (destination == IB_LID_PERMISSIVE || destination == sender->peer->port.lid)
		return sender->peer;
	return destination == sender->port.lid ? sender : NULL;
}
