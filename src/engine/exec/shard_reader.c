#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "base/memory/subtransaction.h"
#include "engine/exec/shard_reader.h"
#include "engine/exec/summary_reader.h"
#include "engine/source/attribute.h"
#include "engine/source/reader.h"

/* Merging a piece takes several times its size. */
#define PIECES_IN_MEMORY 32

typedef struct ShardReading
{
	List *shards;
	Budget *budget;
	Size most_bytes;
	Size bytes;        /* of what has arrived */
	int request_count; /* for each shard */
	List *aggregates;  /* for each shard, a call for each request */
	char *columns;
	List *arrived;
} ShardReading;

SummaryRequest *
shards_request(const EncoderSpec *spec, TupleDesc fields, int first, SummaryFormat format,
			   const Budget *budget)
{
	SummaryRequest *request = palloc(sizeof(SummaryRequest));
	int end = Min(first + MAX_SUMMARY_COLUMNS, list_length(spec->columns));
	ListCell *cell;

	*request =
		(SummaryRequest){.format = format,
						 .spec.null_values = spec->null_values,
						 .spec.is_for_rules = spec->is_for_rules,
						 .encoding = GetDatabaseEncoding(),
						 .piece_kb = (uint32) (budget_remaining(budget) / PIECES_IN_MEMORY / 1024)};
	for (int field = first; field < end; field++)
	{
		request->spec.columns = lappend(request->spec.columns, list_nth(spec->columns, field));
		request->spec.column_names =
			lappend(request->spec.column_names, list_nth(spec->column_names, field));
		request->types[field - first] = summary_type(TupleDescAttr(fields, field)->atttypid,
													 TupleDescAttr(fields, field)->atttypmod);
	}
	foreach(cell, spec->attributes)
	{
		int field = attributes_field_of(spec->columns, lfirst(cell));

		if (field >= first && field < end)
			request->spec.attributes = lappend(request->spec.attributes, lfirst(cell));
	}
	return request;
}

/* Only an aggregate over constants and bare columns is shipped. */
static char *
spell_aggregates(ShardReading *reading, const List *requests, const Source *source)
{
	StringInfoData aggregates;
	StringInfoData columns;
	ListCell *request;
	ListCell *column;

	initStringInfo(&aggregates);
	initStringInfo(&columns);
	foreach(request, requests)
	{
		bytea *written = summary_request_write(lfirst(request));
		int length = (int) VARSIZE(written) - VARHDRSZ;

		appendStringInfoString(&aggregates, ", eventmine._summary(E'\\\\x");
		enlargeStringInfo(&aggregates, length * 2);
		aggregates.len +=
			(int) hex_encode(VARDATA(written), length, aggregates.data + aggregates.len);
		pfree(written);
		appendStringInfoString(&aggregates, "'::pg_catalog.bytea");
		foreach(column, ((const SummaryRequest *) lfirst(request))->spec.columns)
		{
			const char *name = quote_identifier(
				source->columns[((const Attribute *) lfirst(column))->column].name);

			appendStringInfo(&aggregates, ", %s", name);
			appendStringInfo(&columns, "%s%s", columns.len > 0 ? ", " : "", name);
		}
		appendStringInfoChar(&aggregates, ')');
	}
	reading->columns = columns.data;
	return aggregates.data;
}

/* The shard's number is a constant that postgres_fdw sends there and back, so it is checked. */
static Shard *
shard_of_row(const ShardReading *reading, const TupleTableSlot *row)
{
	int place = row->tts_isnull[0] ? -1 : DatumGetInt32(row->tts_values[0]);

	if (place < 0 || place >= list_length(reading->shards))
		summary_refuse("It is from a shard that was not asked.");
	return list_nth(reading->shards, place);
}

/* A shard with no rows has a null summary. */
static bool
keep_summaries(TupleTableSlot *row, void *state)
{
	ShardReading *reading = state;

	slot_getallattrs(row);
	for (int request = 0; request < reading->request_count; request++)
	{
		if (row->tts_isnull[request + 1])
			continue;

		const bytea *summary = DatumGetByteaPP(row->tts_values[request + 1]);
		ShardAnswer *arrived = palloc(sizeof(ShardAnswer));

		if (VARSIZE_ANY(summary) > reading->most_bytes - reading->bytes)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("the summaries of the partitions would take more than %zukB",
						   reading->most_bytes / 1024));
		reading->bytes += VARSIZE_ANY(summary);
		*arrived = (ShardAnswer){shard_of_row(reading, row), request,
								 budget_alloc(reading->budget, VARSIZE_ANY(summary))};
		memcpy(arrived->summary, summary, VARSIZE_ANY(summary));
		reading->arrived = lappend(reading->arrived, arrived);
	}
	return true;
}

/* For the shards from `first` up to `end`. */
typedef struct Question
{
	ShardReading *reading;
	int first;
	int end;
} Question;

/* For a shard that cannot summarize, an OFFSET stops postgres_fdw from sending the aggregate. */
static void
ask(void *state)
{
	const Question *question = state;
	ShardReading *reading = question->reading;
	StringInfoData query;

	initStringInfo(&query);
	for (int number = question->first; number < question->end; number++)
	{
		const Shard *shard = list_nth(reading->shards, number);

		appendStringInfo(&query, "%sSELECT %d%s FROM ",
						 number > question->first ? " UNION ALL " : "", number,
						 (char *) list_nth(reading->aggregates, number));
		if (shard->reads_rows)
			appendStringInfo(&query, "(SELECT %s FROM %s OFFSET 0) AS fetched", reading->columns,
							 shard->name);
		else
			appendStringInfoString(&query, shard->name);
	}

	Source *union_all = source_open(query.data);

	reader_run(source_plan_in_any_order(union_all, attributes_every_column(union_all), NULL),
			   keep_summaries, reading);
}

/* Returns why a shard cannot summarize its rows, with nothing kept, or else NULL. */
static const char *
try_to_ask(Question *question)
{
	ShardReading *reading = question->reading;
	int arrived_before = list_length(reading->arrived);
	ErrorData *error = subtransaction_try(ask, question, CurrentMemoryContext);

	if (error == NULL)
		return NULL;
	while (list_length(reading->arrived) > arrived_before)
	{
		bytea *summary = ((ShardAnswer *) llast(reading->arrived))->summary;

		reading->bytes -= VARSIZE_ANY(summary);
		budget_free(reading->budget, summary);
		reading->arrived = list_delete_last(reading->arrived);
	}
	if (error->sqlerrcode == ERRCODE_DATATYPE_MISMATCH ||
		error->sqlerrcode == ERRCODE_FEATURE_NOT_SUPPORTED)
		return psprintf("The shard cannot summarize it: %s.", error->message);
	if (error->sqlerrcode != ERRCODE_UNDEFINED_SCHEMA &&
		error->sqlerrcode != ERRCODE_UNDEFINED_FUNCTION)
		ReThrowError(error);
	return "The shard's database does not have the extension eventmine.";
}

/* An error does not say which shard it is from, so after one they are asked in turn. */
static void
collect(ShardReading *reading)
{
	if (try_to_ask(&(Question){reading, 0, list_length(reading->shards)}) == NULL)
		return;
	for (int number = 0; number < list_length(reading->shards); number++)
	{
		Shard *shard = list_nth(reading->shards, number);
		Question question = {reading, number, number + 1};
		const char *reason = try_to_ask(&question);

		if (reason == NULL)
			continue;
		shards_report_reading_rows(shard->name, reason);
		shard->reads_rows = true;
		ask(&question);
	}
}

static int
compare_answers(const ListCell *x, const ListCell *y)
{
	const ShardAnswer *a = lfirst(x);
	const ShardAnswer *b = lfirst(y);

	return a->shard != b->shard ? a->shard->place - b->shard->place : a->request - b->request;
}

static List *
collect_in_order(ShardReading *reading)
{
	collect(reading);
	list_sort(reading->arrived, compare_answers);
	return reading->arrived;
}

List *
shards_ask(List *shards, const Source *source, List *requests, Budget *budget, Size most_bytes)
{
	ShardReading reading = {shards, budget, most_bytes, .request_count = list_length(requests)};
	char *aggregates = spell_aggregates(&reading, requests, source);

	while (list_length(reading.aggregates) < list_length(shards))
		reading.aggregates = lappend(reading.aggregates, aggregates);
	return collect_in_order(&reading);
}

List *
shards_ask_each(List *shards, const Source *source, List *requests, Budget *budget, Size most_bytes)
{
	ShardReading reading = {shards, budget, most_bytes, .request_count = 1};
	ListCell *request;

	Assert(list_length(requests) == list_length(shards));
	foreach(request, requests)
		reading.aggregates = lappend(
			reading.aggregates, spell_aggregates(&reading, list_make1(lfirst(request)), source));
	return collect_in_order(&reading);
}

void
shards_name_answer(void *answer)
{
	errcontext("merging the summary of %s", ((const ShardAnswer *) answer)->shard->name);
}

bool
shards_read(List *shards, const Source *source, const EncoderSpec *spec, TupleDesc fields,
			bool has_cells, Encoder *encoder)
{
	Budget *budget = encoder->set->budget;
	List *requests = NIL;
	ListCell *cell;

	/* The cells of one event must be in one piece, and so in one aggregate. */
	if (has_cells && list_length(spec->columns) > MAX_SUMMARY_COLUMNS)
	{
		shards_report_reading_rows(
			source->text,
			psprintf("The rules need more than %d of its columns.", MAX_SUMMARY_COLUMNS));
		return false;
	}
	for (int first = 0; first < list_length(spec->columns); first += MAX_SUMMARY_COLUMNS)
	{
		SummaryRequest *request = shards_request(spec, fields, first, SUMMARY_OF_COLUMNS, budget);

		request->has_cells = has_cells;
		requests = lappend(requests, request);
	}

	List *answers = shards_ask(shards, source, requests, budget, SIZE_MAX);

	progress_phase(encoder->set->progress, "merging the shards' summaries", "events");
	foreach(cell, answers)
	{
		ShardAnswer *answer = lfirst(cell);
		ErrorContextCallback context = {error_context_stack, shards_name_answer, answer};

		error_context_stack = &context;
		summary_merge(answer->summary, list_nth(requests, answer->request),
					  answer->request * MAX_SUMMARY_COLUMNS, encoder);
		error_context_stack = context.previous;
		answer->shard->end_event = encoder->set->events;
		budget_free(budget, answer->summary);
	}
	return true;
}
