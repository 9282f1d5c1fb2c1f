/*
 * This program fills in fields of a PortInfo attribute, and reads them back. It needs no adapter.
 * The buffer is in wire format throughout, and the values are in host byte order.
 */
#include <infiniband/mad.h>

int main(void)
{
    uint8_t info[IB_SMP_DATA_SIZE] = { 0 };
    uint32_t state;
    char text[64];

    mad_set_field(info, 0, IB_PORT_LID_F, 101);
    mad_set_field(info, 0, IB_PORT_STATE_F, 4);
    mad_set_field64(info, 0, IB_PORT_GID_PREFIX_F, 0xfe80ULL << 48);

    printf("LID %u, prefix %#" PRIx64 "\n",
           mad_get_field(info, 0, IB_PORT_LID_F),
           mad_get_field64(info, 0, IB_PORT_GID_PREFIX_F));
    mad_decode_field(info, IB_PORT_STATE_F, &state);
    printf("%s: %s\n", mad_field_name(IB_PORT_STATE_F),
           mad_dump_val(IB_PORT_STATE_F, text, sizeof(text), &state));
    return 0;
}
