/*
 * How an alert is polled. The caller has locked its row, so polls queue, and all that follows reads
 * under one snapshot and writes in the caller's transaction.
 *
 * 1. Count. The rows whose `arrival` has not been seen are read, and those whose time is at or
 *    before the last watermark are counted as late (arrivals.h).
 *
 * 2. Scan. A fold reads the rows between the last watermark and the new one, as for any pattern,
 *    and groups them by partition. It has no workers, since the next step writes.
 *
 * 3. Match. For each group, the rows that the last poll kept are matched again, which rebuilds its
 *    open runs, and then the new rows. What the next poll needs is stored (replay.h). The same is
 *    then done for each group that has no new row, but a window that has closed. No other group is
 *    touched. The new rows get their PREV fields from stored rows too (kept_lookback.h).
 *
 * 4. Raise. The matches are sorted by when they were decided, numbered and stored (raising.h).
 *
 * Memory is divided as in match_search.c. Besides its runs, a group's new rows within one window
 * of the watermark must fit, or within two if the pattern has a leading negation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "engine/source/attribute.h"
#include "engine/source/reader.h"
#include "pattern/alert/alert_poll.h"
#include "pattern/alert/arrivals.h"
#include "pattern/alert/kept_lookback.h"
#include "pattern/alert/partition_name.h"
#include "pattern/alert/raising.h"
#include "pattern/alert/replay.h"
#include "pattern/run/match_search.h"
#include "pattern/run/order_faults.h"
#include "pattern/run/returning.h"
#include "pattern/run/sorted_groups.h"
#include "pattern/syntax/parser.h"

typedef struct Poll
{
	Alert *alert;
	ResultSet *result;
	Search *search;
	List *names; /* of the fields that the pattern keeps, as the user wrote them */
	Input *input;
	uint64 position; /* see MatchRequest */

	PartitionNamer *namer;
	Returning *returning; /* NULL without RETURN */
	Raising *raising;
	Replay *replay;
	KeptLookback *lookback;
	MemoryContext per_match;
} Poll;

static int64
length_of(const Interval *interval, const char *name, Budget *budget)
{
	return interval ? moment_length_of_interval(name, interval, true, budget) : 0;
}

static Search *
prepare_search(const Alert *alert, Source *source, TimestampTz watermark)
{
	SearchRequest request = {.source = source,
							 .pattern = pattern_parse(alert->pattern),
							 .goal = GOAL_ALERT,
							 .ts = attribute_find(source, alert->ts, "ts"),
							 .since = {alert->watermark, 0},
							 .as_of = {watermark, 0}};

	if (request.pattern->within.start == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an alert needs a window, but the pattern has no WITHIN"),
				errhint("Add WITHIN, which says how long a run may stay open."));
	if (request.pattern->types != NIL && alert->activity == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("activity must not be null"));
	if (request.pattern->types != NIL)
		request.activity = attribute_find(source, alert->activity, "activity");
	request.order_by = list_make1(request.ts);
	return search_prepare(&request);
}

static void
note_missing_index(const Source *source, const Attribute *attribute, Oid type)
{
	if (!source_has_index_on(source, attribute, type))
		ereport(NOTICE,
				errmsg("the source has no index on %s, so each poll will read all of it",
					   attribute_name(source, attribute)),
				errhint("Create an index that begins with that column, or with the expression "
						"that the source gives for it."));
}

void
alert_try_out(const Alert *alert)
{
	Source *source = source_open(alert->source);
	Search *search = prepare_search(alert, source, GetCurrentTimestamp());
	const SourcePlan *plan = search_plan_read(search, progress_create());
	TupleDesc fields = search_describe(search, plan, search->kept.attributes);
	int64 lateness = length_of(alert->lateness, "lateness", search->budget);
	SourceGuard guard;

	(void) length_of(alert->quiet, "quiet", search->budget);
	reader_end(reader_start(plan, None_Receiver, &guard), &guard);
	for (int field = 0; field < fields->natts; field++)
		if (get_typtype(TupleDescAttr(fields, field)->atttypid) == TYPTYPE_PSEUDO)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("an alert cannot store %s, which is of type %s",
						   attribute_name(source, list_nth(search->kept.attributes, field)),
						   format_type_be(TupleDescAttr(fields, field)->atttypid)),
					errhint("Cast it to a named type in a source query."));
	if (alert->arrival)
		note_missing_index(source, arrivals_find_column(alert, source), INT8OID);
	if (instant_is_type(search->ts_type))
		note_missing_index(source, search->request.ts, search->ts_type);
	else
		ereport(NOTICE,
				errmsg("ts is of type %s, so each poll will read the whole source",
					   format_type_be(search->ts_type)),
				errhint("Keep the time in a column of type timestamptz, and index that."));
	if (search->ts_type == DATEOID && lateness < USECS_PER_DAY)
		ereport(
			NOTICE,
			errmsg("ts is a date, so a row that arrives after its day's first poll may be late"),
			errdetail("A date stands for the start of its day, and late rows are ignored."),
			errhint("Give lateness => '1 day' or more, unless a day's rows all come at once."));
	budget_destroy(search->budget);
}

static void
give_match(void *state, const Match *match)
{
	Poll *poll = state;
	const KeyedRow *first = &match->chain->row->keyed;
	MemoryContext caller = MemoryContextSwitchTo(poll->per_match);
	Datum returned = poll->returning ? returning_values(poll->returning, match->chain).datums[0]
									 : DirectFunctionCall1(jsonb_in, CStringGetDatum("[]"));

	raising_add(poll->raising, match->decided_at.whole, partition_digest(poll->namer, first),
				partition_object(poll->namer, first), DatumGetJsonbP(returned));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(poll->per_match);
}

static void *
begin_scan(Fold *fold, void *state)
{
	Poll *poll = state;

	return poll->input = input_begin(fold, poll->search);
}

static void
match_new_rows(const Poll *poll, const Fold *fold, const InputRows *rows)
{
	SortedGroups *groups = sorted_groups_open(fold, rows, fold->memory / SEARCH_MEMORY_PARTS);
	OrderFaults faults = order_faults_create(poll->search, rows, fold);
	const bytea *key_of_all = cstring_to_text(""); /* if the rows are all one group */
	uint64 count = 0;

	workers_phase(fold->workers, "matching", "rows");
	while (sorted_groups_next(groups))
	{
		const KeyedRow *row = sorted_groups_next_row(groups);

		order_faults_begin_group(&faults);
		replay_begin_group(poll->replay,
						   rows->is_one_group ? key_of_all : partition_digest(poll->namer, row));
		for (; row; row = sorted_groups_next_row(groups))
		{
			if (faults.refuses_ties)
				(void) order_faults_check_tie(&faults, row);
			replay_add_row(poll->replay, kept_lookback_fill(poll->lookback, row));
			progress_step(fold->workers->progress, count++);
		}
		replay_end_group(poll->replay);
		kept_lookback_end_group(poll->lookback);
	}
	order_faults_raise(&faults);
	sorted_groups_close(groups);
}

static void
close_windows(void *replay, const bytea *key)
{
	replay_begin_group(replay, key);
	replay_end_group(replay);
}

static void
finish(Fold *fold, void *state)
{
	Poll *poll = state;
	Search *search = poll->search;
	Alert *alert = poll->alert;
	bool has_given_notices = false;
	InputRows rows = input_settle(poll->input, fold, &has_given_notices);

	if (rows.is_kind_known)
		search_set_clock(search, rows.kind);

	MatchRequest request = search_match_request(search, &rows, &poll->position);
	KeptRows *kept = kept_rows_open(alert->name, search, rows.format, poll->names);

	request.selection.give = give_match;
	request.selection.state = poll;
	poll->replay = replay_create(&request, kept, fold->budget);
	poll->namer =
		partition_namer_create(rows.format, search->key_fields, poll->names, fold->budget);
	poll->lookback = kept_lookback_create(&rows, kept, poll->namer, fold->budget);
	poll->raising = raising_begin(alert, length_of(alert->quiet, "quiet", fold->budget),
								  fold->workers, fold->memory / SEARCH_MEMORY_PARTS);
	if (search->returns)
		poll->returning = returning_create(search, rows.format, fold->budget);
	match_new_rows(poll, fold, &rows);
	kept_rows_each_due(kept, alert->watermark, search->request.as_of.whole, close_windows,
					   poll->replay);
	kept_rows_close(kept);
	raising_finish(poll->raising, poll->result);
}

static const FoldSteps steps = {.begin = begin_scan, .add_row = input_add_row, .finish = finish};

static TimestampTz
new_watermark(const Alert *alert, TimestampTz as_of)
{
	Budget *budget = budget_create();
	int64 lateness = length_of(alert->lateness, "lateness", budget);

	budget_destroy(budget);
	if (TIMESTAMP_NOT_FINITE(as_of) || as_of < MIN_TIMESTAMP + lateness)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("as_of less the alert's lateness must be a finite time"),
				errdetail("A watermark never moves back."));
	return Max(alert->watermark, as_of - lateness);
}

void
alert_poll(Alert *alert, TimestampTz as_of, ResultSet *result)
{
	Source *source = source_open(alert->source);
	TimestampTz watermark = new_watermark(alert, as_of);
	Search *search = prepare_search(alert, source, watermark);
	Poll poll = {.alert = alert,
				 .result = result,
				 .search = search,
				 .names = search_field_names(search),
				 .per_match = AllocSetContextCreate(search->budget->context, "eventmine match",
													ALLOCSET_SMALL_SIZES)};
	Progress *progress = progress_create();

	source->may_lack_paths = true;

	SourcePlan *plan = search_plan_read(search, progress);

	if (alert->arrival)
		arrivals_count_late(alert, source, search->request.ts, search->budget);
	if (watermark > alert->watermark)
		fold_run(&(FoldRequest){.source = source, .plan = plan, .steps = &steps, .call = &poll},
				 search->budget, progress);
	alert->watermark = watermark;
	budget_destroy(search->budget);
}
