/* EXPECT prints what does not hold; a client's exit status is `failures`. */
#include <stdio.h>

/* Old source uses the old calls. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int failures;

#define EXPECT(claim) \
	((claim) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #claim)))
