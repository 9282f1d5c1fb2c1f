/* This program prints the GUID and the number of ports of the node at the LID in its argument. */
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

int main(int argc, char **argv)
{
    int classes[] = { IB_SMI_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 1);
    ib_portid_t node = { .lid = argc > 1 ? atoi(argv[1]) : 1 };
    uint8_t info[IB_SMP_DATA_SIZE] = { 0 };

    if (!port) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    int ok = !!smp_query_via(info, &node, IB_ATTR_NODE_INFO, 0, 0,
                             port);

    if (ok)
        printf("GUID 0x%016" PRIx64 ", %u ports\n",
               mad_get_field64(info, 0, IB_NODE_GUID_F),
               mad_get_field(info, 0, IB_NODE_NPORTS_F));
    else
        fprintf(stderr, "%s\n", mad_last_error());
    mad_rpc_close_port(port);
    return !ok;
}
