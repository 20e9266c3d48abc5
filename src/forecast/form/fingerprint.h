/*
 * Tells trained forecasts apart without reading them. A query that makes a forecast hands each call
 * the whole value, and comparing that with the last would take far longer than the answer.
 *
 * So a trained forecast has a hash of its bytes after the end of its jsonb object. PostgreSQL finds
 * every part of a jsonb from its beginning, and never reads those bytes. They go along wherever the
 * value is copied or stored. They are lost whenever it is changed or sent as text, since that
 * builds a new value, and no input can put them there. So a fingerprint is never stale or forged.
 */
#ifndef EVENTMINE_FINGERPRINT_H
#define EVENTMINE_FINGERPRINT_H

#include "utils/jsonb.h"

#include "base/memory/value.h"

/* The object must come from palloc(), and may move. */
extern Jsonb *fingerprint_append(Jsonb *object);

/*
 * Has no data if the jsonb has no fingerprint, or would have to be fetched or decompressed. Its
 * first four bytes are zero.
 */
extern Value fingerprint_of(Datum jsonb);

#endif
