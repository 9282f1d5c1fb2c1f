/*
 * This program asks the subnet administrator for every NodeRecord, and prints the LID and GUID in
 * each.
 */
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

int main(void)
{
    int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 3);
    ib_portid_t sm = { 0 };
    struct sa_table table = { 0 };

    if (!port) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    int failed = ib_resolve_smlid_via(&sm, 0, port) < 0 ||
                 sa_get_table(port, &sm, IB_SA_ATTR_NODERECORD, 0,
                              NULL, 0, 0, &table) < 0;

    if (failed)
        fprintf(stderr, "%s\n", mad_last_error());
    for (size_t i = 0; i < table.count; i++) {
        void *record = (char *)table.records + i * table.record_size;

        printf("LID %u, GUID 0x%016" PRIx64 "\n",
               mad_get_field(record, 0, IB_SA_NR_LID_F),
               mad_get_field64(record, 0, IB_SA_NR_GUID_F));
    }
    free(table.records);
    mad_rpc_close_port(port);
    return failed;
}
