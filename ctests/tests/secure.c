/* Preloaded, it makes a program believe that it runs set-uid. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/auxv.h>

unsigned long getauxval(unsigned long type)
{
	__typeof__(&getauxval) real = dlsym(RTLD_NEXT, "getauxval");

	return type == AT_SECURE ? 1 : real(type);
}
