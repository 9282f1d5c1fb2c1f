/* The SMI and GSI pairs of each host. */
#include "scenario.h"

#define PAIR_HOSTS "single mlx5 mlx4 switch down roce no_smi planes gaps names missing empty bare"

static void show_pair(const struct umad_ca_pair *pair)
{
	printf("smi %.20s/%u gsi %.20s/%u\n", pair->smi_name, pair->smi_preferred_port,
	       pair->gsi_name, pair->gsi_preferred_port);
}

/* Tries no name, an absent one and each CA's, with ports 0 to 2, needing SMI and not. */
static void each_choice(void (*try)(char *name, int number, unsigned smi))
{
	char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN] = { "", "absent0" };
	int n = 2 + umad_get_cas_names(names + 2, 6);

	for (int i = 0; i < n; i++)
		for (int choice = 0; choice < 6; choice++) {
			printf("CA '%s' port %d smi %d\n", names[i], choice / 2, choice % 2);
			try(i ? names[i] : NULL, choice / 2, choice % 2);
		}
}

SAME(pairs, PAIR_HOSTS " forty")
{
	int limits[] = { 64, 2 };

	EACH(max, limits) {
		struct umad_ca_pair *pairs = fenced(*max * sizeof(*pairs));

		SHOW(umad_get_smi_gsi_pairs(pairs, *max));
		for (int i = 0; i < *max; i++)
			show_pair(&pairs[i]);
	}
	SHOW(umad_get_smi_gsi_pair_by_ca_name(NULL, 0, NULL, 0));
}

static void find_pair(char *name, int number, unsigned smi)
{
	struct umad_ca_pair *pair = filled(sizeof(*pair));

	if (SHOW_ERRNO(umad_get_smi_gsi_pair_by_ca_name(name, number, pair, smi)) == 0)
		show_pair(pair);
}

SAME(pair_by_name, PAIR_HOSTS)
{
	each_choice(find_pair);
}

static void open_smi(char *name, int number, unsigned smi)
{
	if (smi)
		show_open("umad_open_smi_port", umad_open_smi_port(name, number));
}

SAME(open_smi_port, PAIR_HOSTS " disabled")
{
	each_choice(open_smi);
}

static void open_pair(char *name, int number, unsigned smi)
{
	int classes[] = { IB_PERFORMANCE_CLASS, IB_SA_CLASS, IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
	struct ibmad_ports_pair *pair = mad_rpc_open_port2(name, number, classes, smi ? 4 : 2, smi);

	if (SHOW(pair != NULL)) {
		printf("smi %.20s gsi %.20s\n", pair->smi.ca_name, pair->gsi.ca_name);
		if (smi)
			SHOW(smp_ok(pair->smi.port, 5, 1));
		SHOW(pma_ok(pair->gsi.port, 5, 1));
		mad_rpc_close_port2(pair);
	}
	SHOW(count("open") - count("close"));
}

SAME(open_port2, PAIR_HOSTS)
{
	each_choice(open_pair);
}
