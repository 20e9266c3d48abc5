#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "base/table/catalog.h"
#include "base/table/privileges.h"
#include "base/table/query.h"
#include "engine/columns/column_set.h"
#include "episode/stream/stream_catalog.h"

#define THE_STREAM " WHERE stream = $1"

static const Catalog streams = {"_episode_stream", "stream", "stream", "create_episode_stream"};

/* The bits of the column shape. They are stored. */
#define HAS_ORIGINS 1
#define HAS_SEQ 2
#define HAS_CASES 4
#define HAS_INSTANTS 8
#define HAS_NUMBERS 16
#define HAS_PRESUMED 32
#define RENUMBERS 64
#define PER_DECIMAL 128

static void
require(AclMode privilege, const char *command, const char *name)
{
	if (privilege != ACL_SELECT)
		PreventCommandIfReadOnly(command);
	privileges_require("_episode_stream", privilege, name);
}

static QueryArgument
count_or_null(uint32 count, uint32 for_null)
{
	return (QueryArgument){Int32GetDatum((int32) count), INT4OID, count == for_null};
}

static QueryArgument
float_or_null(double number)
{
	return (QueryArgument){Float8GetDatum(number), FLOAT8OID, isnan(number)};
}

void
stream_create(const Stream *stream)
{
	const EpisodeRequest *request = &stream->request;
	QueryArgument values[] = {query_bigint((int64) request->wanted.min_support),
							  count_or_null(request->max_span, PG_UINT32_MAX),
							  query_text(request->within),
							  count_or_null(request->wanted.max_size, PG_UINT32_MAX),
							  count_or_null(request->wanted.max_width, PG_UINT32_MAX),
							  query_text(request->max_skew),
							  query_bigint((int64) request->window.last_events),
							  count_or_null(request->window.drift_block, 0),
							  float_or_null(request->window.drift_threshold),
							  query_bigint(stream->max_wait)};

	if (!catalog_is_name(stream->name))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a stream's name must have from 1 to %d bytes", CATALOG_MAX_NAME_BYTES));
	require(ACL_INSERT, "INSERT", stream->name);
	if (query_run_with("INSERT INTO eventmine._episode_stream (stream, min_support, max_span,"
					   " within, max_size, max_width, max_skew, last_events, drift_block,"
					   " drift_threshold, max_wait)"
					   " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
					   " ON CONFLICT DO NOTHING",
					   stream->name, values, lengthof(values)) == 0)
		catalog_refuse_taken(&streams, stream->name,
							 "Give another name, or call drop_episode_stream first.");
}

void
stream_drop(const char *name)
{
	require(ACL_DELETE, "DELETE", name);
	if (query_run("DELETE FROM eventmine._episode_stream" THE_STREAM, name) == 0)
		catalog_refuse_missing(&streams, name);
	query_run("DELETE FROM eventmine._episode_event" THE_STREAM, name);
}

static uint32
count_at(const TupleTableSlot *row, int field, uint32 for_null)
{
	return row->tts_isnull[field] ? for_null : (uint32) DatumGetInt32(row->tts_values[field]);
}

static RowShape
shape_of(int bits)
{
	RowShape shape = {(bits & HAS_ORIGINS) != 0, (bits & HAS_SEQ) != 0, (bits & HAS_CASES) != 0,
					  TIME_NONE};

	if (bits & (HAS_INSTANTS | HAS_NUMBERS))
		shape.time_kind = bits & HAS_INSTANTS ? TIME_INSTANT : TIME_NUMBER;
	return shape;
}

static int
bits_of(const Stream *stream)
{
	RowShape shape = stream->shape;

	return stream->decimals * PER_DECIMAL | stream->has_presumed * HAS_PRESUMED |
		   stream->renumbers * RENUMBERS | shape.has_origins * HAS_ORIGINS |
		   shape.has_seq * HAS_SEQ | shape.has_cases * HAS_CASES |
		   (shape.time_kind == TIME_INSTANT) * HAS_INSTANTS |
		   (shape.time_kind == TIME_NUMBER) * HAS_NUMBERS;
}

void
stream_refuse_damaged(const Stream *stream, const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("stream \"%s\" %s", stream->name, problem),
			errhint("Its tables were changed directly. Drop the stream, and create it again."));
}

Stream
stream_find(const char *name)
{
	require(ACL_SELECT, "SELECT", name);

	QueryCursor *cursor = query_open(
		"SELECT min_support, max_size, max_width, max_span, within, max_skew, last_events,"
		" drift_block, drift_threshold, max_wait, shape, first_place, next_place, accepted,"
		" waiting, unmatched, late, window_events, latest_drift, xmin"
		" FROM eventmine._episode_stream" THE_STREAM,
		name);
	const TupleTableSlot *row = query_next(cursor);

	if (row == NULL)
		catalog_refuse_missing(&streams, name);

	const Datum *values = row->tts_values;
	Stream stream = {
		.name = name,
		.request = {.wanted = {DatumGetInt64(values[0]), count_at(row, 1, PG_UINT32_MAX),
							   count_at(row, 2, PG_UINT32_MAX)},
					.max_span = count_at(row, 3, PG_UINT32_MAX),
					.within = query_text_at(row, 4),
					.max_skew = query_text_at(row, 5),
					.window = {DatumGetInt64(values[6]), count_at(row, 7, 0),
							   DatumGetFloat8(values[8])}},
		.max_wait = DatumGetInt64(values[9]),
		.shape = shape_of(DatumGetInt32(values[10])),
		.decimals = DatumGetInt32(values[10]) / PER_DECIMAL,
		.has_presumed = (DatumGetInt32(values[10]) & HAS_PRESUMED) != 0,
		.renumbers = (DatumGetInt32(values[10]) & RENUMBERS) != 0,
		.first_place = DatumGetInt64(values[11]),
		.next_place = DatumGetInt64(values[12]),
		.totals = {DatumGetInt64(values[13]), DatumGetInt64(values[14]), DatumGetInt64(values[15]),
				   DatumGetInt64(values[16])},
		.window_events = DatumGetInt64(values[17]),
		.latest_drift = row->tts_isnull[18] ? NAN : DatumGetFloat8(values[18]),
		.writer = DatumGetTransactionId(values[19])};

	query_close(cursor);
	if (stream.window_events < 0 || stream.window_events > MAX_EVENTS || stream.decimals < 0 ||
		stream.decimals > FRACTION_DIGITS || stream.first_place < 0)
		stream_refuse_damaged(&stream, "has an impossible window_events, shape or first_place");
	return stream;
}

Stream
stream_lock(const char *name)
{
	require(ACL_UPDATE, "UPDATE", name);
	if (query_run("SELECT FROM eventmine._episode_stream" THE_STREAM " FOR UPDATE", name) == 0)
		catalog_refuse_missing(&streams, name);
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());
	return stream_find(name);
}

void
stream_save(const Stream *stream)
{
	QueryArgument values[] = {{Int32GetDatum(bits_of(stream)), INT4OID, false},
							  query_bigint(stream->first_place),
							  query_bigint(stream->next_place),
							  query_bigint(stream->totals.accepted),
							  query_bigint(stream->totals.waiting),
							  query_bigint(stream->totals.unmatched),
							  query_bigint(stream->totals.late),
							  query_bigint(stream->window_events),
							  float_or_null(stream->latest_drift)};

	query_run_with("UPDATE eventmine._episode_stream SET shape = $2, first_place = $3,"
				   " next_place = $4, accepted = $5, waiting = $6, unmatched = $7, late = $8,"
				   " window_events = $9, latest_drift = $10" THE_STREAM,
				   stream->name, values, lengthof(values));
	PopActiveSnapshot();
}
