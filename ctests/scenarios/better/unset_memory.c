/* Buffers that are uninitialised, or smaller than the program says. Valgrind sees the most here. */
#include "scenario.h"

BETTER(fields_in_unset_memory, "single", "a field that fills its bytes does not depend on what they held")
{
	uint8_t *info = keep(malloc(IB_SMP_DATA_SIZE));

	mad_set_field(info, 0, IB_PORT_LID_F, 0x1234);
	mad_set_field(info, 0, IB_PORT_LOCAL_PORT_F, 7);
	mad_encode_field(info, IB_PORT_CAPMASK_F, &(uint32_t){ 0x02514868 });
	EXPECT(mad_get_field(info, 0, IB_PORT_LID_F) == 0x1234);
	EXPECT(mad_get_field(info, 0, IB_PORT_LOCAL_PORT_F) == 7);
	EXPECT(mad_get_field(info, 0, IB_PORT_CAPMASK_F) == 0x02514868);
}

BETTER(header_in_a_short_buffer, "single", "mad_encode touches no byte after the header if it has no data")
{
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET, .attr.id = 0x12 };
	uint8_t *mad = fenced(32);

	EXPECT(mad_encode(mad, &rpc, NULL, NULL));
	EXPECT(mad_get_field(mad, 0, IB_MAD_ATTRID_F) == 0x12 && all_bytes(mad + 18, FILL, 2));
}

BETTER(text_in_an_overstated_buffer, "single", "text touches only its own bytes, whatever size the program states")
{
	ib_dr_path_t *path = keep(malloc(sizeof(*path)));
	const char wanted[] = "slid 65535; dlid 65535; 0,1,5";
	char *text = fenced(sizeof(wanted)), *number = fenced(3);

	EXPECT(str2drpath(path, "0,1,5", 0, 0) == 2);
	EXPECT(!strcmp(drpath2str(path, text, SIZE_MAX), wanted));
	mad_dump_uint(number, INT32_MAX, &(uint32_t){ 42 }, 4);
	EXPECT(!strcmp(number, "42"));
}
