/*
 * The one reader of ts, and of the text keys of order_by.
 *
 * A date or a timestamp is an instant, and a number is a number. Text and JSON are one or the other
 * if all their values are ISO 8601 times, or all are numbers, so their kind is known only after the
 * last row. A value that is null, blank or infinite is missing. A type of any other kind, such as
 * time or uuid, can order events but gives no differences.
 */
#ifndef EVENTMINE_TIME_READER_H
#define EVENTMINE_TIME_READER_H

#include "base/datum/instant.h"
#include "base/datum/moment.h"
#include "engine/source/source.h"

#define EXAMPLE_BYTES 128

typedef struct TimeReader
{
	const Source *source;
	const Attribute *attribute;
	CanonicalType type;
	Scratch scratch;
	TimeKind kind;
	bool is_written; /* as text or JSON */
	bool has_value;  /* without which the kind of written values is open */
	bool is_exact;   /* no number so far was cut off or too large */

	char first_value[EXAMPLE_BYTES]; /* as it was written, to show in an error */

	/* The caller may set these before the first value. */
	bool refuses_text;    /* that is neither times nor numbers */
	const char *measurer; /* the argument that subtracts times, and refuses too large a number */
} TimeReader;

extern void time_reader_init(TimeReader *reader, const Source *source, const Attribute *attribute,
							 Oid type, Budget *budget);

/* Takes in what another process has seen of the same attribute. It reads no pointer of `other`. */
extern void time_reader_merge(TimeReader *reader, const TimeReader *other);

/* Copies as much of a value as fits in EXAMPLE_BYTES, which is more than a message shows. */
extern void time_keep_example(char *example, Value written);

/* Reads one text by itself. An ISO time without an offset is in UTC. */
extern TimeKind time_from_text(Value written, Scratch *scratch, Moment *moment, NumberFit *fit);

/* Gives a written value without the white space around it, or returns false if it is missing. */
extern bool time_written_value(TimeReader *reader, Datum datum, Value *value);

/* Is quicker than time_read() for numeric and floats. */
extern bool time_is_finite(const TimeReader *reader, Datum datum);

extern bool time_read_slowly(TimeReader *reader, Datum datum, Moment *moment);

/* Returns false if the value is missing. The moment means nothing if the kind ends as TIME_NONE. */
static inline bool
time_read(TimeReader *reader, Datum datum, Moment *moment)
{
	Oid type = reader->type.base_type;

	if (instant_is_type(type))
	{
		*moment = (Moment){instant_of(datum, type), 0};
		return instant_is_finite(moment->whole);
	}
	if (type != INT8OID && type != INT4OID)
		return time_read_slowly(reader, datum, moment);
	*moment = (Moment){type == INT8OID ? DatumGetInt64(datum) : DatumGetInt32(datum), 0};
	return true;
}

/* Rounds a time that has digits below the microsecond, as PostgreSQL's input does. */
static inline TimestampTz
time_rounded(Moment time)
{
	return time.whole + (time.fraction + (time.whole & 1) > FRACTION_UNITS / 2);
}

/* Raises the error for text that would order events, and that is no ISO 8601 time. */
extern void time_refuse_text(const TimeReader *reader, Value example);

/* Raises the error for rows of a case whose ts is missing. `first` says where one of them is. */
extern void time_refuse_missing(const char *ts, uint64 rows, const char *first,
								const char *other_cure);

#define CURE_BY_ORDER_BY "pass an order_by without it, or ts => NULL if the source has no times"

/* After the last row, says in a NOTICE why a ts that is no instant gives no durations. */
extern void time_note_no_durations(const TimeReader *reader);

#endif
