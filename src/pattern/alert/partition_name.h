/*
 * What an alert stores of a row's partition.
 */
#ifndef EVENTMINE_PARTITION_NAME_H
#define EVENTMINE_PARTITION_NAME_H

#include "utils/jsonb.h"

#include "pattern/run/row_format.h"

typedef struct PartitionNamer PartitionNamer;

/* Takes the numbers of the key's fields in the record, and the names of all its first fields. */
extern PartitionNamer *partition_namer_create(const RowFormat *format, const List *key_fields,
											  const List *names, Budget *budget);

/*
 * The SHA-256 of the key's canonical texts. It fits in an index whatever their length, and no one
 * can choose a key that passes for another. It is valid until the next call.
 */
extern const bytea *partition_digest(PartitionNamer *namer, const KeyedRow *row);

/* The keys by name, in the current context. */
extern Jsonb *partition_object(PartitionNamer *namer, const KeyedRow *row);

#endif
