/* Uses libibmad, and the libibumad that it brings, without linking to either. */
#include <dlfcn.h>
#include <stdio.h>

#include <infiniband/mad.h>
#include <infiniband/umad_str.h>

#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

int main(void)
{
	uint8_t port_info[IB_SMP_DATA_SIZE] = { [16] = 0x12, 0x34 };
	void *library = dlopen("libibmad.so.5", RTLD_NOW);

	if (!library) {
		fprintf(stderr, "%s\n", dlerror());
		return 1;
	}
	printf("LID %#x, class %s, %s mad_last_error\n",
	       FIND(library, mad_get_field)(port_info, 0, IB_PORT_LID_F),
	       FIND(library, umad_class_str)(IB_PERFORMANCE_CLASS),
	       dlsym(library, "mad_last_error") ? "has" : "lacks");
	return dlclose(library);
}
