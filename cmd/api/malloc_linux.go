package main

/*
#include <malloc.h>
#include <stdlib.h>

#ifdef __GLIBC__
// glibc keeps up to 64 MiB of the decoders' freed memory in each arena, outside any budget. This runs before Go
// starts its threads, which would each take an arena of their own. A choice made in the environment stands.
__attribute__((constructor)) static void limit_arenas(void) {
	if (!getenv("MALLOC_ARENA_MAX") && !getenv("GLIBC_TUNABLES")) {
		mallopt(M_ARENA_MAX, 2);
	}
}
#endif
*/
import "C"
