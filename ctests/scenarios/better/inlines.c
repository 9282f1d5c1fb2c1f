/* The functions and macros that live in the headers. */
#include "scenario.h"

#include <infiniband/umad_sa_mcm.h>

BETTER(inlines_of_records, "bare", "the inlines pack and unpack golden bytes")
{
	struct umad_class_port_info info = { .cap_mask2_resp_time = htobe32(0x123456 << 5 | 0x13) };
	struct umad_sa_mcmember_record member = { .scope_state = 0x52, .proxy_join = 0x80 };
	uint8_t sl, hops, scope, state;
	uint32_t flow;

	EXPECT(umad_class_cap_mask2(&info) == 0x123456 && umad_class_resp_time(&info) == 0x13);
	EXPECT(umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_EXACTLY, 0xc5) == 0x85);
	EXPECT(umad_sa_get_rate_mtu_or_life(0x85) == 5);
	EXPECT(umad_sa_mcm_set_sl_flow_hop(9, 0xfabcde, 7) == htobe32(0x9abcde07));
	umad_sa_mcm_get_sl_flow_hop(htobe32(0x9abcde07), &sl, &flow, &hops);
	EXPECT(sl == 9 && flow == 0xabcde && hops == 7);
	umad_sa_mcm_set_join_state(&member, 0x11);
	umad_sa_mcm_get_scope_state(member.scope_state, &scope, &state);
	EXPECT(scope == 5 && state == 1 && umad_sa_mcm_set_scope_state(5, 1) == 0x51);
	EXPECT(umad_sa_mcm_get_proxy_join(&member) == 1);
}

BETTER(inlines_of_addresses, "bare", "the ranges of LIDs and vendor classes end where they should")
{
	ib_portid_t id = { .grh_present = 1, .sl = 3 };

	EXPECT(ib_portid_set(&id, 5, 1, 7) == 0 && id.lid == 5 && id.qp == 1 && id.qkey == 7);
	EXPECT(!id.grh_present && id.sl == 3);
	EXPECT(!IB_LID_VALID(0) && IB_LID_VALID(1) && IB_LID_VALID(0xbfff) && !IB_LID_VALID(0xc000));
	EXPECT(!IB_MLID_VALID(0xbfff) && IB_MLID_VALID(0xc000) && IB_MLID_VALID(0xfffe) && !IB_MLID_VALID(0xffff));
	for (int class = 0; class < 256; class++) {
		EXPECT(mad_is_vendor_range1(class) == (class >= 0x09 && class <= 0x0f));
		EXPECT(mad_is_vendor_range2(class) == (class >= 0x30 && class <= 0x4f));
	}
}
