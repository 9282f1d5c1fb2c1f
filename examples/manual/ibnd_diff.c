/*
 * This program prints what has changed since it last ran in this folder.
 */
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/ibnetdisc_ext.h>

int main(void)
{
    ibnd_fabric_t *last = ibnd_load_fabric("last.cache", 0);
    ibnd_fabric_t *now = ibnd_discover_fabric(NULL, 0, NULL, NULL);
    struct ibnd_change *changes = NULL, *c;

    if (!now || (last && ibnd_diff(last, now, &changes) < 0) ||
        ibnd_cache_fabric(now, "last.cache", 0) < 0) {
        perror("cannot follow the fabric");
        return 1;
    }
    for (c = changes; c; c = c->next)
        puts(c->text);
    free(changes);
    ibnd_destroy_fabric(last);
    ibnd_destroy_fabric(now);
    return 0;
}
