/*
 * How shards fold their own cases.
 *
 * 1. Ask. If the partitioning keeps each case on one shard, one query runs the aggregate _summary
 *    on every partition (shard_reader.h). Each folds its rows with the code of traces.c, and sends
 *    what its sink got (trace_summary_writer.h).
 *
 * 2. Compare. Whether text holds times, numbers or neither depends on all of its values, and
 *    a shard has judged by its own. Its order is the right one if all the shards came to the same
 *    judgement, and if it sorts text as this server does.
 *
 * 3. Read. The leader joins the shards' names, and checks and renumbers their partial results. A
 *    row's number counts on from those of the shards before it, as in a scan of the whole table, so
 *    cases that tie keep their order. The results go into batches, and from there into the sinks of
 *    the leader and its workers.
 *
 * Whatever goes wrong in the first two steps, short of a lost or damaged answer, the rows are
 * fetched after all. That includes a missing time and a tie, whose errors count and number the rows
 * of the whole source.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"

#include "base/memory/subtransaction.h"
#include "engine/cases/trace_shards.h"
#include "engine/cases/trace_summary_reader.h"
#include "engine/exec/shard_reader.h"
#include "engine/exec/shared_names.h"
#include "engine/source/attribute.h"

struct TraceShards
{
	const TraceRequest *request;
	const SourcePlan *plan;
	Budget *budget;
	List *keys; /* the attributes that order events */
	List *shards;
	SummaryRequest *asked;

	List *answers;
	TraceSummary *summaries; /* of each answer */
	WrittenKind *kinds;      /* over all the shards, of each key and then of ts */
};

static Form_pg_attribute
type_of_key(const TraceShards *shards, const Attribute *key)
{
	return TupleDescAttr(shards->plan->fields,
						 field_of_role(trace_scan_fields(shards->request), key));
}

static bool
has_shard_that_folds(const List *shards)
{
	ListCell *shard;

	foreach(shard, shards)
		if (((const Shard *) lfirst(shard))->is_remote &&
			!((const Shard *) lfirst(shard))->reads_rows)
			return true;
	return false;
}

/* Returns NULL if nothing stands in the way. */
static const char *
find_unsendable(const TraceShards *shards, const List *attributes, const List *columns)
{
	ListCell *key;

	if (list_length(columns) > MAX_SUMMARY_COLUMNS ||
		list_length(attributes) > MAX_TRACE_ATTRIBUTES)
		return "The call names too many attributes to send.";
	foreach(key, shards->keys)
	{
		Oid type = type_of_key(shards, lfirst(key))->atttypid;

		if (!trace_summary_sends_key(type))
			return psprintf("A shard cannot order events by \"%s\", which is of type %s.",
							attribute_name(shards->request->source, lfirst(key)),
							format_type_be(type));
	}
	return NULL;
}

static void
ask_for_traces(void *state)
{
	TraceShards *shards = state;

	shards->answers = shards_ask(shards->shards, shards->request->source, list_make1(shards->asked),
								 shards->budget, budget_remaining(shards->budget) / 2);
}

/* An error in the data needs no notice, since the call is about to end with one of its own. */
static bool
try_to_get_answers(TraceShards *shards)
{
	ErrorData *error = subtransaction_try(ask_for_traces, shards, CurrentMemoryContext);

	if (error == NULL)
		return true;

	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	if (category == ERRCODE_INSUFFICIENT_RESOURCES || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE)
		shards_report_reading_rows(
			shards->request->source->text,
			psprintf("The shards cannot fold their cases: %s.", error->message));
	else if (category != ERRCODE_DATA_EXCEPTION)
		ReThrowError(error);
	return false;
}

static void
open_summaries(TraceShards *shards)
{
	shards->summaries = budget_array(shards->budget, TraceSummary, list_length(shards->answers));
	for (int i = 0; i < list_length(shards->answers); i++)
	{
		ShardAnswer *answer = list_nth(shards->answers, i);
		ErrorContextCallback context = {error_context_stack, shards_name_answer, answer};

		error_context_stack = &context;
		shards->summaries[i] =
			trace_summary_open(answer->summary, list_length(shards->keys), shards->budget);
		error_context_stack = context.previous;
	}
}

static bool
is_numbers(WrittenKind kind)
{
	return kind == WRITTEN_NUMBERS || kind == WRITTEN_LONG_NUMBERS;
}

/* Sets the kind with this number, or returns false if the shards differ on it. */
static bool
join_kinds(TraceShards *shards, int number)
{
	WrittenKind *joined = &shards->kinds[number];

	for (int i = 0; i < list_length(shards->answers); i++)
	{
		WrittenKind kind = shards->summaries[i].kinds[number];

		if (is_numbers(kind) && is_numbers(*joined))
			*joined = Max(*joined, kind);
		else if (*joined == WRITTEN_NOTHING)
			*joined = kind;
		else if (kind != WRITTEN_NOTHING && kind != *joined)
			return false;
	}
	return true;
}

/*
 * JSON compares its strings by the database's collation. A shard that has only blank text took it
 * for null, but among other text it sorts as it is.
 */
static bool
sort_text_alike(const TraceShards *shards, int number)
{
	Form_pg_attribute type = type_of_key(shards, list_nth(shards->keys, number));
	bool is_bytewise = trace_summary_is_bytewise(type->attcollation);
	bool is_default = type->atttypid == JSONBOID || type->attcollation == DEFAULT_COLLATION_OID;
	const char *own = trace_summary_collation();

	for (int i = 0; i < list_length(shards->answers); i++)
	{
		const TraceSummary *summary = &shards->summaries[i];
		bool has_same_default = *own != '\0' && strcmp(summary->collation, own) == 0;

		if (summary->kinds[number] != WRITTEN_TEXT ||
			!(is_bytewise || (is_default && has_same_default)))
			return false;
	}
	return true;
}

/* Returns why the shards' results cannot be merged, or else NULL. */
static const char *
find_disagreement(TraceShards *shards)
{
	int key_count = list_length(shards->keys);

	shards->kinds = budget_array0(shards->budget, WrittenKind, key_count + 1);
	for (int i = 0; i <= key_count; i++)
	{
		const Attribute *attribute =
			i < key_count ? list_nth(shards->keys, i) : shards->request->ts;
		const char *name = attribute ? attribute_name(shards->request->source, attribute) : "ts";

		if (!join_kinds(shards, i))
			return psprintf("The shards differ on whether \"%s\" holds times, numbers or text.",
							name);
		if (i < key_count && shards->kinds[i] == WRITTEN_TEXT && !sort_text_alike(shards, i))
			return psprintf("A shard may sort the text of \"%s\" in another way.", name);
	}
	return NULL;
}

static bool
get_mergeable_answers(TraceShards *shards)
{
	if (!try_to_get_answers(shards))
		return false;
	open_summaries(shards);

	const char *disagreement = find_disagreement(shards);

	if (disagreement)
		shards_report_reading_rows(shards->request->source->text, disagreement);
	return disagreement == NULL;
}

/* Sets the shards and what they are to be asked, or returns false if they cannot help. */
static bool
prepare_question(TraceShards *shards)
{
	const Source *source = shards->request->source;
	List *attributes = trace_question_attributes(shards->request);
	List *columns = attributes_whole_columns(attributes);

	shards->shards = shards_find(source, columns);
	if (!has_shard_that_folds(shards->shards))
		return false;
	shards->keys = order_keys_with_ties(source, shards->request->order_by);

	const char *obstacle = find_unsendable(shards, attributes, columns);

	if (obstacle)
	{
		shards_report_reading_rows(source->text, obstacle);
		return false;
	}

	EncoderSpec spec = encoder_spec(source, columns, attributes, NIL, false);
	TupleDesc fields = source_plan_in_any_order(source, columns, NULL)->fields;

	/* A local partition is folded here, while the other half holds the answers. */
	shards->asked = shards_request(&spec, fields, 0, SUMMARY_OF_TRACES, shards->budget);
	trace_question_write(shards->asked, shards->request, fields,
						 budget_remaining(shards->budget) / 2);
	return true;
}

TraceShards *
trace_shards_ask(const TraceRequest *request, const SourcePlan *plan, Budget *budget)
{
	/* A source that has a stored order has no foreign table. A summary holds no traces. */
	if (request->source->has_order || request->trace || request->wants_traces ||
		request->wants_events || case_key_needs_all_rows(request->case_rule) ||
		!shards_keep_together(request->source, rule_keys(request->case_rule)))
		return NULL;

	TraceShards *shards = palloc(sizeof(TraceShards));

	*shards = (TraceShards){.request = request, .plan = plan, .budget = budget};
	if (!prepare_question(shards))
		return NULL;

	Budget before = budget_enter_scope(budget);

	if (!get_mergeable_answers(shards))
	{
		budget_leave_scope(budget, &before);
		return NULL;
	}
	budget->context = before.context;
	return shards;
}

static void
learn_kind(TimeReader *time, WrittenKind kind)
{
	if (time == NULL || !time->is_written || kind == WRITTEN_NOTHING)
		return;
	time->has_value = true;
	time->is_exact = kind != WRITTEN_LONG_NUMBERS;
	time->kind = kind == WRITTEN_TIMES ? TIME_INSTANT : is_numbers(kind) ? TIME_NUMBER : TIME_NONE;
}

uint64
trace_shards_read(TraceShards *shards, TraceScan *scan)
{
	Fold *fold = scan->fold;
	ErrorContextCallback context = {.previous = error_context_stack,
									.callback = shards_name_answer};
	uint64 rows = 0;

	for (int i = 0; i < scan->keys->count; i++)
		learn_kind(&scan->keys->keys[i].time, shards->kinds[i]);
	learn_kind(scan->time, shards->kinds[scan->keys->count]);
	for (int i = 0; i < list_length(shards->answers); i++)
	{
		context.arg = list_nth(shards->answers, i);
		error_context_stack = &context;
		trace_summary_read_scan(&shards->summaries[i], scan);
		error_context_stack = context.previous;
	}

	/* No other process has names, so the fold will come to the same places. */
	SharedNames names = shared_names_create(fold->workers, &fold->own_names);

	for (int i = 0; i < list_length(shards->answers); i++)
	{
		ShardAnswer *answer = list_nth(shards->answers, i);

		context.arg = answer;
		error_context_stack = &context;
		trace_summary_read_results(&shards->summaries[i], scan, names.places[LEADER], rows);
		error_context_stack = context.previous;
		budget_free(fold->budget, answer->summary);
		rows += shards->summaries[i].rows;
	}
	budget_free(fold->budget, names.names);
	budget_free(fold->budget, names.places[LEADER]);
	return rows;
}
