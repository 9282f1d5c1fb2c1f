/*
 * This program opens the default port, and asks the local node for its description. It uses a
 * directed route, which works without a subnet manager.
 */
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

int main(void)
{
    int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 2);
    ib_portid_t self = { 0 };
    char text[IB_SMP_DATA_SIZE + 1] = "";

    if (!port) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    int ok = !!smp_query_via(text, &self, IB_ATTR_NODE_DESC, 0, 0,
                             port);

    if (ok)
        puts(text);
    else
        fprintf(stderr, "%s\n", mad_last_error());
    mad_rpc_close_port(port);
    return !ok;
}
