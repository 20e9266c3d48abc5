/*
 * A whole source as columns of ids, which every process of a call can read.
 *
 * Events are numbered from 0 in source order, whichever process read them. Equal values have equal
 * ids in all the columns. Which id a value gets depends on the processes and the memory, so no
 * result may depend on more than whether two ids are equal. Past eventmine.max_memory the columns
 * are in temporary files.
 */
#ifndef EVENTMINE_LOG_COLUMNS_H
#define EVENTMINE_LOG_COLUMNS_H

#include "correlate/log/value_forms.h"
#include "correlate/rfgrap/filter.h"

/* What a column's first values in source order are. */
typedef enum ValueKind
{
	VALUES_LABELS,
	VALUES_CODES, /* labels that differ only in their digits, or that are hexadecimal */
	VALUES_WHOLE_NUMBERS,
	VALUES_FRACTIONS, /* numbers, of which most are not whole */
	VALUES_TIMES      /* mostly dates or times of day, in any form */
} ValueKind;

/* Enough to tell a share to within a tenth or so, in 4kB for a column. */
#define SAMPLED_VALUES 128

typedef struct SampledValue
{
	uint64 hash;
	uint32 column;
	uint32 event; /* the first that has it */
	ValueForm form;
} SampledValue;

typedef struct LogColumn
{
	const Attribute *attribute;
	ValueKind kind;
	bool has_null_values; /* some of its nulls are placeholders that the request listed */

	/*
	 * How many events have a sort key here. It is 0 unless `wants_sort_keys`, and also if more than
	 * a tenth of the events have a value that is no ISO time, or among numbers if any is no number.
	 */
	uint32 keyed_events;

	/* In the leader, if `wants_samples`: up to SAMPLED_VALUES distinct values, drawn evenly. */
	const SampledValue *sample;
	uint32 sample_size;
} LogColumn;

typedef struct EncodedLog
{
	Workers *workers;
	uint32 events;
	uint32 rows;         /* of the source; fewer than the events if `has_elements` has added some */
	uint32 timed_events; /* that have the request's ts; all of them if it has none */
	uint32 id_count;     /* bounds the ids */
	int column_count;
	LogColumn *columns; /* in the order of their attributes */
	Profile profile;    /* with the overlaps of all the pairs of columns */

	struct LogStore *store;
	struct EventPlaces *order;
	struct EventLabels *labels; /* for event_labels.h, in a task that has the leader alone */
} EncodedLog;

/* The attribute must be one of those requested, and must not expand. */
extern int encoded_log_column(const EncodedLog *log, const Attribute *attribute);

/* Writes the events that have a value, ascending, and their ids: profile.cells[column] of each. */
extern void encoded_log_cells(const EncodedLog *log, int column, uint32 *events, uint32 *ids);

/* Writes the id of every event, with NO_VALUE for null. */
extern void encoded_log_all_ids(const EncodedLog *log, int column, uint32 *ids);

/* Writes the id of each of these events, which must ascend, with NO_VALUE for null. */
extern void encoded_log_ids(const EncodedLog *log, int column, const uint32 *events, uint32 count,
							uint32 *ids);

/* In place of a column: by the request's ts, if it has one, and then in the order of ties. */
#define REQUESTED_ORDER (-1)

#define NO_SORT_KEY PG_INT64_MAX

/*
 * Writes for each of these events, which must ascend, a key that sorts as the column would as ts,
 * or NO_SORT_KEY if it has no time. The key of an instant is its timestamptz. The keys of
 * REQUESTED_ORDER are the events' places in it, from 0, with those that have no time left out.
 */
extern void encoded_log_sort_keys(const EncodedLog *log, int column, const uint32 *events,
								  uint32 count, int64 *keys);

/*
 * Returns the events in REQUESTED_ORDER and then those with no time, in the budget, or NULL if that
 * is source order.
 */
extern uint32 *encoded_log_events_in_order(const EncodedLog *log);

extern bool encoded_log_has_time(const EncodedLog *log, uint32 event);

/* Says whether nothing decides which of two events comes first. It needs `wants_ties`. */
extern bool encoded_log_is_undecided(const EncodedLog *log, uint32 a, uint32 b);

#endif
