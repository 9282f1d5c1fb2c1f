// SPDX-License-Identifier: GPL-2.0 OR MIT OR Apache-2.0
/* The verbs that move MADs. A send is delivered at once, and ib_core polls for it later. */
#include <linux/kfifo.h>
#include <linux/version.h>

#include "adapter.h"

struct fake_pd {
	struct ib_pd ib;
};

struct fake_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

struct fake_cq {
	struct ib_cq ib;
	DECLARE_KFIFO_PTR(completions, struct ib_wc);
	bool armed;
};

struct receive_buffer {
	struct ib_cqe *cqe;
	struct {
		struct ib_grh grh;
		struct ib_mad mad;
	} *packet;
};

struct fake_qp {
	struct ib_qp ib;
	DECLARE_KFIFO_PTR(buffers, struct receive_buffer);
};

#define to_fake(kind, pointer) container_of(pointer, struct fake_##kind, ib)

/* Guards every queue, each node's `qps`, and the cable. */
static DEFINE_SPINLOCK(lock);

/* Completion queues */

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
static int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *user)
#else
static int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *user)
#endif
{
	return kfifo_alloc(&to_fake(cq, ib)->completions, attr->cqe, GFP_KERNEL);
}

static int destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	kfifo_free(&to_fake(cq, ib)->completions);
	return 0;
}

static int poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc)
{
	return kfifo_out_spinlocked(&to_fake(cq, ib)->completions, wc, most, &lock);
}

static int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags notify)
{
	struct fake_cq *cq = to_fake(cq, ib);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&lock, flags);
	cq->armed = true;
	missed = !kfifo_is_empty(&cq->completions);
	spin_unlock_irqrestore(&lock, flags);
	return missed && (notify & IB_CQ_REPORT_MISSED_EVENTS);
}

static void add_completion(struct ib_cq *ib, struct ib_wc wc)
{
	struct fake_cq *cq = to_fake(cq, ib);

	WARN_ON(!kfifo_put(&cq->completions, wc));
	if (cq->armed) {
		cq->armed = false;
		/* The handler only queues work, so it may run under the lock. */
		ib->comp_handler(ib, ib->cq_context);
	}
}

/* Queue pairs */

static struct fake_qp **cable_end(struct ib_qp *ib)
{
	return &to_fake_device(ib->device)->node->qps[ib->qp_num];
}

static int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct fake_qp *qp = to_fake(qp, ib);
	bool smi = attr->qp_type == IB_QPT_SMI;
	int error;

	if (!smi && attr->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	error = kfifo_alloc(&qp->buffers, attr->cap.max_recv_wr, GFP_KERNEL);
	if (error)
		return error;
	ib->qp_num = smi ? SMI_QP : GSI_QP;
	if (attr->port_num == CABLED_PORT) {
		spin_lock_irq(&lock);
		*cable_end(ib) = qp;
		spin_unlock_irq(&lock);
	}
	return 0;
}

static int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	return 0;
}

static int destroy_qp(struct ib_qp *ib, struct ib_udata *udata)
{
	struct fake_qp *qp = to_fake(qp, ib);

	spin_lock_irq(&lock);
	if (*cable_end(ib) == qp)
		*cable_end(ib) = NULL;
	spin_unlock_irq(&lock);
	kfifo_free(&qp->buffers);
	return 0;
}

/* ib_core posts one buffer at a time, and one send. */
static int post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct receive_buffer buffer = { wr->wr_cqe, (void *)wr->sg_list->addr };

	if (wr->next || !kfifo_in_spinlocked(&to_fake(qp, ib)->buffers, &buffer, 1, &lock)) {
		*bad = wr;
		return -ENOMEM;
	}
	return 0;
}

static void transmit(struct ib_qp *from, const struct ib_mad *mad, const struct rdma_ah_attr *to)
{
	struct fake_node *sender = to_fake_device(from->device)->node;
	struct fake_node *receiver = cable_carry(sender, rdma_ah_get_dlid(to), &mad->mad_hdr);
	struct fake_qp *qp = receiver ? receiver->qps[from->qp_num] : NULL;
	bool directed = rdma_ah_get_dlid(to) == be16_to_cpu(IB_LID_PERMISSIVE);
	struct receive_buffer buffer;

	/* As on hardware, a packet that finds no buffer is dropped. */
	if (!qp || !kfifo_get(&qp->buffers, &buffer))
		return;
	buffer.packet->grh = (struct ib_grh){ .sgid = node_gid(sender), .dgid = to->grh.dgid };
	buffer.packet->mad = *mad;
	add_completion(qp->ib.recv_cq, (struct ib_wc){
		.wr_cqe = buffer.cqe,
		.opcode = IB_WC_RECV,
		.wc_flags = rdma_ah_get_ah_flags(to) & IB_AH_GRH ? IB_WC_GRH : 0,
		.byte_len = sizeof(*buffer.packet),
		.qp = &qp->ib,
		.src_qp = from->qp_num,
		.slid = be16_to_cpu(directed ? IB_LID_PERMISSIVE : sender->port.lid),
		.port_num = CABLED_PORT,
	});
}

static bool gather(const struct ib_send_wr *wr, struct ib_mad *mad)
{
	size_t size = 0;

	for (const struct ib_sge *part = wr->sg_list; part < wr->sg_list + wr->num_sge; part++) {
		if (part->length > sizeof(*mad) - size)
			return false;
		memcpy((u8 *)mad + size, (void *)part->addr, part->length);
		size += part->length;
	}
	return true;
}

static int post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct ib_wc sent = { .wr_cqe = wr->wr_cqe, .opcode = IB_WC_SEND, .qp = ib };
	struct ib_mad mad = {};
	unsigned long flags;

	if (wr->next || !gather(wr, &mad)) {
		*bad = wr;
		return -EINVAL;
	}
	spin_lock_irqsave(&lock, flags);
	add_completion(ib->send_cq, sent);
	if (*cable_end(ib) == to_fake(qp, ib))
		transmit(ib, &mad, &to_fake(ah, ud_wr(wr)->ah)->attr);
	spin_unlock_irqrestore(&lock, flags);
	return 0;
}

/* Address handles */

static int create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	to_fake(ah, ib)->attr = *init->ah_attr;
	return 0;
}

static int query_ah(struct ib_ah *ib, struct rdma_ah_attr *attr)
{
	*attr = to_fake(ah, ib)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ib, u32 flags)
{
	return 0;
}

/* Protection domains and memory regions. ib_core sends no MAD on a device that lacks these verbs. */

static int alloc_or_free_pd(struct ib_pd *ib, struct ib_udata *udata)
{
	return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
				 struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

const struct ib_device_ops fake_queue_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.destroy_qp = destroy_qp,
	.post_recv = post_recv,
	.post_send = post_send,
	.create_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.alloc_pd = alloc_or_free_pd,
	.dealloc_pd = alloc_or_free_pd,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_ah, fake_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, fake_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_pd, fake_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, fake_qp, ib),
};
