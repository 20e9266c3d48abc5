/*
 * Turns a source's rows into encoded columns, one for each attribute.
 */
#ifndef EVENTMINE_ENCODER_H
#define EVENTMINE_ENCODER_H

#include "executor/tuptable.h"

#include "engine/columns/column_set.h"
#include "engine/columns/json_paths.h"
#include "engine/source/shared_scan.h"

/* What to encode. */
typedef struct EncoderSpec
{
	List *attributes;
	List *columns; /* whole ones, with which each row begins; they may hold more than is encoded */
	List *column_names;
	List *null_values; /* of char * */
	bool is_for_rules; /* in which a blank text is null */
	bool has_elements; /* arrays count by those, as element_queue.h describes */
	uint64 seed;
} EncoderSpec;

typedef struct Encoder
{
	ColumnSet *set;
	JsonPaths paths;
	ElementQueue *queue; /* NULL unless the spec has elements */
	struct EncoderInput *inputs;
	int input_count;
	struct TupleEncoder *tuples; /* NULL unless a scan hands over stored rows */
} Encoder;

extern EncoderSpec encoder_spec(const Source *source, List *columns, List *attributes,
								List *null_values, bool is_for_rules);

/* For a worker or a shard. These leave out `has_elements`, since no summary has further events. */
extern void encoder_spec_write(const EncoderSpec *spec, StringInfo out);
extern EncoderSpec encoder_spec_read(StringInfo in);

extern Encoder *encoder_create(const EncoderSpec *spec, TupleDesc fields, Budget *budget,
							   Progress *progress);

/*
 * Tell another encoder of the same spec which attributes a field has turned out to hold. Both
 * append their EncodedColumns to the list, in one order.
 */
extern List *encoder_describe(const Encoder *encoder, int field, StringInfo out, List *columns);
extern List *encoder_learn(Encoder *encoder, int field, StringInfo description, List *columns);

/* A RowHandler. After the last row, call column_set_finish() and column_set_sort(). */
extern bool encoder_add_row(TupleTableSlot *row, void *state);

/* For a scan whose rows only the encoder needs, which is then quicker. Call it once. */
extern ScanHandlers encoder_scan_handlers(Encoder *encoder);

#endif
