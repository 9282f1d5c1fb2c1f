/* This program prints two error counters of port 1 of the node at the LID in its argument. */
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

int main(int argc, char **argv)
{
    int classes[] = { IB_PERFORMANCE_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 1);
    ib_portid_t node = { .lid = argc > 1 ? atoi(argv[1]) : 1 };
    uint8_t counters[IB_PC_DATA_SZ] = { 0 };

    if (!port) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    int ok = !!pma_query_via(counters, &node, 1, 0,
                             IB_GSI_PORT_COUNTERS, port);

    if (ok)
        printf("%u symbol errors, link downed %u times\n",
               mad_get_field(counters, 0, IB_PC_ERR_SYM_F),
               mad_get_field(counters, 0, IB_PC_LINK_DOWNED_F));
    else
        fprintf(stderr, "%s\n", mad_last_error());
    mad_rpc_close_port(port);
    return !ok;
}
