/*
 * Reads an attribute's value, as its canonical text, from a source's rows. A path is followed here,
 * in the field that has its whole column, so that a json column is parsed once for all its paths.
 */
#ifndef EVENTMINE_VALUE_READER_H
#define EVENTMINE_VALUE_READER_H

#include "catalog/pg_type.h"
#include "executor/tuptable.h"

#include "base/datum/canonical.h"
#include "base/datum/tuple_fields.h"
#include "engine/source/source.h"

typedef struct ValueReader
{
	const Attribute *attribute;
	int field;
	CanonicalType type;
	bool has_left_out; /* a JSON array or object, which counts as null */
} ValueReader;

/*
 * Returns the fields with which to plan a read: the whole columns of the values and of those roles
 * that are columns, in the source's order, and then the other roles. A table that is read whole
 * then needs no projection.
 */
extern List *fields_for(const List *values, const List *roles);

/* The whole columns with which those fields begin. */
extern List *fields_whole_columns(const List *fields);

/* The place of one of those roles among them. */
extern int field_of_role(const List *fields, const Attribute *role);

extern void value_reader_init(ValueReader *reader, const Attribute *attribute, const List *fields,
							  TupleDesc types, Budget *budget);

/* Returns false if the document has nothing at the path. */
extern bool value_reader_follow_path(Jsonb *document, const List *path, JsonbValue *found);

extern bool value_reader_read_slowly(ValueReader *reader, Datum datum, Scratch *scratch,
									 Value *value);

/*
 * Returns false for a null. The row must be deformed that far. The value lies in the row or in the
 * scratch, and nothing past its end may be read.
 */
static pg_attribute_always_inline bool
value_reader_read(ValueReader *reader, const TupleTableSlot *row, Scratch *scratch, Value *value)
{
	Datum datum = row->tts_values[reader->field];
	const char *stored = DatumGetPointer(datum);
	Value slow; /* apart from `value`, so that the caller's can stay in registers */

	if (row->tts_isnull[reader->field])
		return false;
	if (likely(reader->type.base_type == TEXTOID && varlena_is_short(stored)))
	{
		*value = (Value){.data = VARDATA_1B(stored), .length = VARSIZE_1B(stored) - VARHDRSZ_SHORT};
		return true;
	}
	if (!value_reader_read_slowly(reader, datum, scratch, &slow))
		return false;
	*value = (Value){.data = slow.data, .length = slow.length};
	return true;
}

#endif
