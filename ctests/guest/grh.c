/* What our calls must do on a port that sends nothing without a GRH. */
#include "guest.h"

#include <infiniband/mad_ext.h>

static void *ask_counters(ib_portid_t *peer)
{
	struct ibmad_port *port = mad_rpc_open_port("fake0", 1, (int[]){ PERF }, 1);
	static uint8_t data[IB_PC_DATA_SZ];

	return pma_query_via(data, peer, 1, 0, IB_GSI_PORT_COUNTERS, port);
}

static void without_grh(void)
{
	CLAIM(!ask_counters(&(ib_portid_t){ .lid = PEER_LID }) && errno == EINVAL);
	say("# %s", mad_last_error());
	CLAIM(strstr(mad_last_error(), "GRH"));
}

static void with_grh(void)
{
	ib_portid_t peer = { .lid = PEER_LID, .grh_present = 1 };
	void *counters;

	inet_pton(AF_INET6, "fe80::2:c903:0:20", peer.gid);
	counters = ask_counters(&peer);
	CLAIM(counters && mad_get_field(counters, 0, IB_PC_ERR_SYM_F) == PEER_SYMBOL_ERRORS);
}

int main(void)
{
	static const struct topic topics[] = { { "without a GRH", without_grh },
					       { "with a GRH", with_grh } };

	run_topics(topics, sizeof topics / sizeof *topics);
	return 0;
}
