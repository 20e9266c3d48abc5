/*
 * Preloaded into a sanitized server, and linked to be initialized before every other library.
 *
 * AddressSanitizer otherwise starts at the first malloc(). In Debian's postgres that is in the
 * constructor of p11-kit, under a lock on the locale that starting needs too, and so it hangs.
 */
#include <stdlib.h>

extern void __asan_init(void);

__attribute__((constructor)) static void
start_sanitizer(void)
{
	__asan_init();
}

/* UBSan starts late, and looks in /proc/self/environ, which the process title has overwritten. */
const char *
__ubsan_default_options(void)
{
	const char *options = getenv("UBSAN_OPTIONS");

	return options ? options : "";
}
