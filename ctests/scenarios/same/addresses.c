/* Addresses that scripts paste from what the tools print. */
#include "scenario.h"

static void resolve(enum MAD_DEST kind, const char *text, struct ibmad_port *port)
{
	ib_portid_t id = { 0 };
	char copy[80];

	printf("%s\n", text);
	if (SHOW(ib_resolve_portid_str_via(&id, strcpy(copy, text), kind, NULL, port)) == 0)
		printf("%s\n", portid2str(&id));
}

SAME(addresses_as_tools_print_them, "single")
{
	const char *routes[] = { "DR path slid 0; dlid 0; 0,1,3", "Path = 0,1,3", "[0,1,3]", ",1,3", "0,1,3;" };
	const char *lids[] = { "101,", "101-101", "101 (0x65)" };
	const char *guids[] = { "0x0002c90300000065,", "0x0002c90300000065[1]" };
	struct ibmad_port *port = open_port(0, 0);

	script("quiet=1");
	EACH(text, routes)
		resolve(IB_DEST_DRPATH, *text, port);
	EACH(text, lids)
		resolve(IB_DEST_LID, *text, port);
	EACH(text, guids)
		resolve(IB_DEST_GUID, *text, port);
}
