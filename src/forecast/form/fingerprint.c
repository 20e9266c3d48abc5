#include "postgres.h"

#include "base/compat.h"
#include "base/containers/dictionary.h"
#include "forecast/form/fingerprint.h"

typedef struct Fingerprint
{
	uint32 zero;
	XXH128_canonical_t hash;
} Fingerprint;

Jsonb *
fingerprint_append(Jsonb *object)
{
	Size size = VARSIZE(object);
	Fingerprint fingerprint = {0};

	XXH128_canonicalFromHash(&fingerprint.hash, XXH3_128bits(object, size));
	object = repalloc(object, size + sizeof(fingerprint));
	memcpy((char *) object + size, &fingerprint, sizeof(fingerprint));
	SET_VARSIZE(object, size + sizeof(fingerprint));
	return object;
}

Value
fingerprint_of(Datum jsonb)
{
	const Jsonb *json = (const Jsonb *) DatumGetPointer(jsonb);

	if (VARATT_IS_EXTENDED(DatumGetPointer(jsonb)) || !JsonContainerIsObject(&json->root))
		return (Value){0};

	/* An object has an entry for each key and each value, and then their bytes. */
	int entries = 2 * (int) JsonContainerSize(&json->root);
	const char *end =
		(const char *) &json->root.children[entries] + getJsonbOffset(&json->root, entries);

	if (end + sizeof(Fingerprint) != (const char *) json + VARSIZE(json))
		return (Value){0};
	return (Value){.data = end, .length = sizeof(Fingerprint)};
}
