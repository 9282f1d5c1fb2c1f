/*
 * This program prints the links that run below what both ends have
 * enabled, and counts the other problems.
 */
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/ibnetdisc_ext.h>

int main(void)
{
    struct ibnd_problem *problems, *p;
    ibnd_fabric_t *fabric;
    int others = 0;

    ibnd_show_errors(0);
    fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
    if (!fabric || ibnd_problems(fabric, &problems) < 0) {
        perror("cannot look at the fabric");
        return 1;
    }
    for (p = problems; p; p = p->next)
        if (p->kind == IBND_PROBLEM_DEGRADED)
            puts(p->text);
        else
            others++;
    printf("%d other problems\n", others);
    free(problems);
    ibnd_destroy_fabric(fabric);
    return 0;
}
