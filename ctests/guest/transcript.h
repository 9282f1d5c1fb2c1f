/* The topics of the transcript that must equal the reference's. */
#ifndef TRANSCRIPT_H
#define TRANSCRIPT_H

#include "guest.h"

/* transcript_umad.c */
void sysfs(void), opening(void), agents(void), exchange(void), timeouts(void), rmpp(void);
void outstanding(void);
void try_open(const char *name, int port);

#endif
