/*
 * The key by which a fold splits events into their cases.
 *
 * For a key rule, or an AND of keys, it is the values themselves. The cases of any other rule are
 * known only after the last row, by union-find over the rule's attributes. The leader then reads
 * alone and keeps those attributes in memory, and case_key_regroup() gives the rows their keys.
 */
#ifndef EVENTMINE_CASE_KEY_H
#define EVENTMINE_CASE_KEY_H

#include "engine/cases/rule.h"
#include "engine/columns/encoder.h"
#include "engine/exec/fold.h"
#include "engine/source/value_reader.h"

typedef struct CaseKey
{
	const Rule *rule;
	ValueReader *parts;
	int part_count; /* 0 unless the rule is made of keys */

	/* One key that is an integer is not printed: its eight bytes tell its values apart as well. */
	int16 integer_bytes;
	int64 integer;
	Encoder *encoder; /* for any other rule, in the leader */
} CaseKey;

/* For FoldRequest's `reads_alone`. */
static inline bool
case_key_needs_all_rows(const Rule *rule)
{
	return rule->alternatives != NIL && rule_keys(rule) == NIL;
}

/* The fields must be what fields_for() returned, with rule_attributes() among its values. */
extern CaseKey *case_key_begin(const Fold *fold, const Rule *rule, const List *fields);

extern bool case_key_read_slowly(CaseKey *key, TupleTableSlot *row, Scratch *scratch, Value *value);

/* Call it for every row, deformed as far as the rule's columns. Returns false if it has no case. */
static inline bool
case_key_read(CaseKey *key, TupleTableSlot *row, Scratch *scratch, Value *value)
{
	if (key->integer_bytes == 0)
		return case_key_read_slowly(key, row, scratch, value);

	Datum datum = row->tts_values[key->parts->field];

	key->integer = key->integer_bytes == sizeof(int64)   ? DatumGetInt64(datum)
				   : key->integer_bytes == sizeof(int32) ? DatumGetInt32(datum)
														 : DatumGetInt16(datum);
	*value = (Value){.data = (const char *) &key->integer, .length = sizeof(int64)};
	return !row->tts_isnull[key->parts->field];
}

/*
 * For FoldSteps' `after_reading_alone`. It drops the rows that are in no case, and returns the
 * number of the first of those, or the count of all the rows if there is none.
 */
extern uint32 case_key_regroup(CaseKey *key, Fold *fold);

/* As case_id_text() gives it, for the case with this key and this place among the cases. */
extern text *case_key_text(const CaseKey *key, Value value, uint32 number);

/*
 * Collective. If `is_reported`, a NOTICE names the attributes that held JSON arrays or objects:
 * the key's, and those of a list of ValueReader.
 */
extern void case_key_note_left_out(const CaseKey *key, const List *others, const Fold *fold,
								   bool is_reported);

/* For a worker. */
extern void case_key_write_rule(StringInfo out, const Rule *rule);
extern Rule *case_key_read_rule(StringInfo in);

#endif
