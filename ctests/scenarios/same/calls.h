/* How the scenarios of libibmad make a call and print what it did. */
#ifndef CALLS_H
#define CALLS_H

#include "scenario.h"

static struct ibmad_port *port;
static uint8_t data[1024];
static int status;

/* Prints a call that works in `data`, and what it left there; then refills it. */
#define CALL(call) (refill(), SHOW_PTR_ERRNO(call, data), show_data())
#define CALL_WITHOUT_ERRNO(call) (refill(), SHOW_PTR(call, data), show_data())

static inline void refill(void)
{
	for (int i = 0; i < LENGTH(data); i++)
		data[i] = i;
	status = -1;
}

static inline void show_data(void)
{
	show_bytes("data", data, 272);
	SHOW(status);
}

static inline void show_rpc(const ib_rpc_t *rpc)
{
	printf("rpc class=%x method=%x rstatus=%x recsz=%u timeout=%d has_trid=%d\n", rpc->mgtclass,
	       rpc->method, rpc->rstatus, rpc->recsz, rpc->timeout, rpc->trid != 0);
}

static inline ib_rpc_t rpc_of(int class, int method, int attr, int offset, int size)
{
	return (ib_rpc_t){ .mgtclass = class, .method = method, .attr = { attr, 0x01020304 },
			   .dataoffs = offset, .datasz = size, .mkey = 0x1122334455667788,
			   .mask = 0x8877665544332211, .oui = 0x0002c9 };
}

static ib_portid_t far = { .lid = 7, .qp = 9, .qkey = 0x77, .sl = 4, .pkey_idx = 3,
			   .grh_present = 1, .gid = { 0xfe, 0x80, [15] = 7 } };
static int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, IB_PERFORMANCE_CLASS };

#endif
