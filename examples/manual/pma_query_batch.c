/*
 * This program reads the symbol errors of ports 1 to 8 of the switch at the LID in its argument.
 * One batch may just as well ask thousands of nodes, which is where it gains most.
 */
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

enum { COUNT = 8 };

int main(int argc, char **argv)
{
    int classes[] = { IB_PERFORMANCE_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 1);
    ib_portid_t node = { .lid = argc > 1 ? atoi(argv[1]) : 1 };
    uint8_t counters[COUNT][IB_PC_DATA_SZ];
    struct mad_query queries[COUNT];

    if (!port) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    for (int i = 0; i < COUNT; i++)
        queries[i] = (struct mad_query){
            .dest = &node,
            .data = counters[i],
            .attr = IB_GSI_PORT_COUNTERS,
            .modifier = i + 1,
        };
    int failures = pma_query_batch(port, queries, COUNT, 0, 0);

    if (failures < 0)
        fprintf(stderr, "%s\n", mad_last_error());
    for (int i = 0; failures >= 0 && i < COUNT; i++)
        if (queries[i].error)
            fprintf(stderr, "port %d: %s\n", i + 1,
                    strerror(queries[i].error));
        else
            printf("port %d: %u symbol errors\n", i + 1,
                   mad_get_field(counters[i], 0, IB_PC_ERR_SYM_F));
    mad_rpc_close_port(port);
    return failures != 0;
}
