#include "postgres.h"

#include "base/containers/dictionary.h"
#include "base/text/clip.h"
#include "store/pipeline/ids.h"

#define HASH_DIGITS 32

const char *
ids_shorten(const char *id)
{
	Size length = strlen(id);

	if (length <= MAX_ID_BYTES)
		return id;

	XXH128_hash_t hash = XXH3_128bits(id, length);

	return psprintf("%.*s#%016llx%016llx",
					clip_bytes(id, MAX_ID_BYTES, MAX_ID_BYTES - 1 - HASH_DIGITS), id,
					(unsigned long long) hash.high64, (unsigned long long) hash.low64);
}
