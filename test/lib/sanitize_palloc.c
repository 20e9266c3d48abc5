/*
 * Shows AddressSanitizer the chunks inside a memory context's blocks. Only a sanitized build has
 * this file.
 *
 * The server is not rebuilt, so its allocator is wrapped when the library is loaded: the methods of
 * AllocSet are replaced. That covers what the server allocates or frees for us, too. Only the
 * requested bytes of a live chunk are addressable. The allocator's own code is not instrumented,
 * and reads its headers and free lists as before. Chunks keep their sizes, so that what counts
 * against eventmine.max_memory is the same as in any build.
 */
#include "postgres.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "utils/memutils.h"

#if PG_VERSION_NUM >= 170000
#define FLAGS_PARAMETER , int flags
#define FLAGS_ARGUMENT , flags
#else
#define FLAGS_PARAMETER
#define FLAGS_ARGUMENT
#endif

#if PG_VERSION_NUM >= 160000
#define CONTEXT_PARAMETER
#define CONTEXT_ARGUMENT
#else
#define CONTEXT_PARAMETER MemoryContext context,
#define CONTEXT_ARGUMENT context,
#endif

static MemoryContextMethods original;
static Size header_bytes;       /* before each chunk */
static Size first_chunk_offset; /* from a context, which lies in its own first block */

static Size
capacity(CONTEXT_PARAMETER void *chunk)
{
	return original.get_chunk_space(CONTEXT_ARGUMENT chunk) - header_bytes;
}

static void *
checked_alloc(MemoryContext context, Size bytes FLAGS_PARAMETER)
{
	char *chunk = original.alloc(context, bytes FLAGS_ARGUMENT);

	if (chunk)
	{
		/* What follows a chunk is a header, unused room, or the end of the block. */
		ASAN_POISON_MEMORY_REGION(chunk - header_bytes,
								  header_bytes + capacity(CONTEXT_ARGUMENT chunk) + header_bytes);
		ASAN_UNPOISON_MEMORY_REGION(chunk, bytes);
	}
	return chunk;
}

static void
checked_free(CONTEXT_PARAMETER void *chunk)
{
	ASAN_POISON_MEMORY_REGION(chunk, capacity(CONTEXT_ARGUMENT chunk));
	original.free_p(CONTEXT_ARGUMENT chunk);
}

/* Always moves the chunk, so that a pointer into the old one is caught. */
static void *
checked_realloc(CONTEXT_PARAMETER void *chunk, Size bytes FLAGS_PARAMETER)
{
#if PG_VERSION_NUM >= 160000
	MemoryContext context = GetMemoryChunkContext(chunk);
#endif
	Size kept = Min(bytes, capacity(CONTEXT_ARGUMENT chunk));
	void *moved = checked_alloc(context, bytes FLAGS_ARGUMENT);

	if (moved)
	{
		ASAN_UNPOISON_MEMORY_REGION(chunk, kept);
		memcpy(moved, chunk, kept);
		checked_free(CONTEXT_ARGUMENT chunk);
	}
	return moved;
}

/* Every block but the first goes back to free(). Deleting a context resets it or frees them all. */
static void
checked_reset(MemoryContext context)
{
	original.reset(context);
	ASAN_POISON_MEMORY_REGION((char *) context + first_chunk_offset,
							  malloc_usable_size(context) - first_chunk_offset);
}

static void
measure_layout(void)
{
	MemoryContext probe = AllocSetContextCreate(TopMemoryContext, "probe", ALLOCSET_DEFAULT_SIZES);
	char *chunk = MemoryContextAlloc(probe, 64);

	header_bytes = GetMemoryChunkSpace(chunk) - 64;
	first_chunk_offset = chunk - header_bytes - (char *) probe;
	MemoryContextDelete(probe);
}

__attribute__((constructor)) static void
wrap_allocator(void)
{
	MemoryContextMethods *methods = (MemoryContextMethods *) TopMemoryContext->methods;
	Size into_page = (uintptr_t) methods % (Size) sysconf(_SC_PAGESIZE);

	measure_layout();
	if (mprotect((char *) methods - into_page, into_page + sizeof(*methods),
				 PROT_READ | PROT_WRITE) != 0)
		elog(FATAL, "could not make the allocator's methods writable: %m");
	original = *methods;
	methods->alloc = checked_alloc;
	methods->free_p = checked_free;
	methods->realloc = checked_realloc;
	methods->reset = checked_reset;
}
