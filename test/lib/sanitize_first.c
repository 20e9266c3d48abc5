/*
 * Preloaded into a sanitized server, and linked to be initialized before every other library.
 *
 * AddressSanitizer otherwise starts at the first malloc(). In Debian's postgres that is in the
 * constructor of p11-kit, under a lock on the locale that starting needs too, and so it hangs.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start_sanitizer(void)
{
	__asan_init();
}
