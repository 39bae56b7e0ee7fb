#include <malloc.h>

#ifdef __GLIBC__
// glibc keeps up to 64 MiB of the decoders' freed memory in each arena, outside any budget.
// This runs before Go starts its threads, which would each take an arena of their own.
__attribute__((constructor)) static void bound_idle_memory(void) { mallopt(M_ARENA_MAX, 2); }
#endif
