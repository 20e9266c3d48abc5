/*
 * How a stream runs.
 *
 * A stream stores the rows of its window, the rows that wait for a cause, and a few discarded rows
 * (stream_rows.h). It stores no counts, which are a matter for the sessions that read it
 * (stream_read.c). An append takes these steps, whose cost never depends on the history:
 *
 * 1. It reads the batch, and then locks the stream.
 *
 * 2. It loads stored rows behind the batch's, and works out what becomes of each (stream_batch.c).
 *    A small batch is tried with only the rows near it (nearby_rows.h). If those prove not to be
 *    enough, this step starts again with them all.
 *
 * 3. It saves the stream's totals.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "engine/source/reader.h"
#include "episode/stream/stream.h"
#include "episode/stream/stream_batch.h"

static void
refuse_shape(const Stream *stream, const char *role, bool had_it)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		had_it
			? errmsg("the rows of stream \"%s\" have %s, but these do not", stream->name, role)
			: errmsg("these rows have %s, but those of stream \"%s\" do not", role, stream->name),
		errhint("Give each append the same roles as the first."));
}

static void
require_same_shape(Stream *stream, RowShape shape)
{
	RowShape had = stream->totals.accepted > 0 ? stream->shape : shape;

	if (shape.has_origins != had.has_origins)
		refuse_shape(stream, "an origin", had.has_origins);
	if (shape.has_seq != had.has_seq)
		refuse_shape(stream, "a seq", had.has_seq);
	if (shape.has_cases != had.has_cases)
		refuse_shape(stream, "a case_id", had.has_cases);
	if (shape.time_kind != had.time_kind && had.time_kind == TIME_NONE)
		refuse_shape(stream, "a ts", false);
	if (shape.time_kind != had.time_kind)
		refuse_shape(stream, had.time_kind == TIME_INSTANT ? "a time as ts" : "a number as ts",
					 true);
	stream->shape = shape;
}

/* If it returns false, the stream and the batch are as they were. */
static bool
take_with_nearby_rows(Stream *stream, EventRows *rows, StreamCounts *counts)
{
	if (rows->count > stream->window_events / 2)
		return false;

	EventRows batch = *rows;
	Size bytes = rows->count * sizeof(EventRow);
	const EventRow *copy = memcpy(budget_alloc(rows->budget, bytes), rows->rows, bytes);
	LoadedRows stored = stream_rows_begin(stream, rows);
	Nearby nearby;

	if (nearby_rows_load(stream, &stored, &nearby) &&
		stream_batch_take(stream, &stored, &nearby, counts))
		return true;
	memcpy(rows->rows, copy, bytes);
	rows->count = batch.count;
	rows->entry_count = batch.entry_count;
	rows->activity_names = batch.activity_names;
	rows->activity_count = batch.activity_count;
	return false;
}

static void
take_with_all_rows(Stream *stream, EventRows *rows, StreamCounts *counts)
{
	LoadedRows stored = stream_rows_begin(stream, rows);

	stream_rows_load(stream, &stored, stream->first_place, stream->next_place);
	(void) stream_batch_take(stream, &stored, NULL, counts);
}

StreamCounts
stream_append(const char *name, const Roles *roles, Budget *budget)
{
	if (roles->case_rule && rule_keys(roles->case_rule) == NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("in a stream, case_id must be a key or an AND of keys"),
				errdetail("With another rule, a later row could join two cases."),
				errhint("Work out the case in a source query."));

	if (roles->case_rule && roles->clock && !roles->seq)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("in a stream with cases, clock needs seq"),
				errdetail("The stream forgets old cases, so it cannot number their rows."),
				errhint("Give the seq that the clocks count, or pass clock => ''."));

	/* The source is read first, so that other appends need not wait for it. */
	reader_push_own_writes();

	EventRows *rows = rows_read(roles, false, budget);

	PopActiveSnapshot();

	Stream stream = stream_lock(name);
	StreamCounts counts = {0};

	if (rows->count > 0)
	{
		require_same_shape(&stream, rows->shape);
		if (!take_with_nearby_rows(&stream, rows, &counts))
			take_with_all_rows(&stream, rows, &counts);
	}
	stream.totals.unmatched += counts.unmatched;
	stream.totals.late += counts.late;
	stream_save(&stream);
	counts.waiting = stream.totals.waiting;
	return counts;
}
