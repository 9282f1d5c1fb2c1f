/* SMI and GSI pairs, asked for wrongly or very often. */
#include "scenario.h"

BETTER(pair_port_out_of_range, "single", "ports 10 to 255 give -ENODEV from umad_get_smi_gsi_pair_by_ca_name")
{
	struct umad_ca_pair pair;

	for (int number = UMAD_CA_MAX_PORTS; number < 256; number++)
		EXPECT(umad_get_smi_gsi_pair_by_ca_name("mlx5_0", number, &pair, 0) == -ENODEV);
}

static void cycle_pair(int index)
{
	int classes[] = { IB_SMI_CLASS, IB_SA_CLASS, IB_CM_CLASS };
	struct ibmad_ports_pair *pair = mad_rpc_open_port2(NULL, 0, classes, 2 + index % 2, 1);

	EXPECT(index % 2 ? !pair : !!pair);
	if (pair)
		mad_rpc_close_port2(pair);
}

BETTER(no_growth_over_pairs, "down", "1,000 calls of mad_rpc_open_port2, half failing, leak no fd or memory")
{
	expect_no_growth(1000, cycle_pair);
}
