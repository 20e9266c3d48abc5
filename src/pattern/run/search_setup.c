#include "postgres.h"

#include "common/int.h"
#include "libpq/pqformat.h"
#include "nodes/makefuncs.h"
#include "pgtime.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"
#include "engine/source/order_key.h"
#include "engine/source/source_copy.h"
#include "engine/source/value_reader.h"
#include "pattern/run/search_setup.h"
#include "pattern/syntax/parser.h"

static void
refuse(const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", problem),
			errhint("%s", hint));
}

static void
compile_returns(Search *search, const Fragment *fragment, TupleDesc fields)
{
	const Pattern *pattern = search->request.pattern;
	List *lowered = NIL;
	ListCell *cell;

	foreach(cell, fragment->references)
	{
		const Reference *reference = lfirst(cell);
		const Variable *variable = pattern_variable(pattern, reference->variable);

		if (reference->percentage == NULL && !variable->can_be_bound)
			pattern_refuse(
				pattern->text, reference->place, ERRCODE_INVALID_COLUMN_REFERENCE,
				psprintf("variable \"%s\" is negated, so it has no row to return", variable->name),
				NULL);
	}

	List *expressions = fragment_expressions(fragment, fields, search->request.returned);

	search->return_slots = slots_create(fields, &search->meter);
	if (search->request.goal == GOAL_ALERT && list_length(expressions) > FUNC_MAX_ARGS)
		pattern_refuse(pattern->text, fragment->span.start, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					   psprintf("an alert's RETURN has more than %d expressions", FUNC_MAX_ARGS),
					   "Gather some of them in an array.");
	if (search->request.goal == GOAL_ALERT)
		expressions = list_make1(makeFuncExpr(F_JSONB_BUILD_ARRAY_ANY, JSONBOID, expressions,
											  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
	foreach(cell, expressions)
	{
		Lowered *one = palloc(sizeof(Lowered));

		*one = compile_lower(search->return_slots, fragment, lfirst(cell), (Viewpoint){0});
		lowered = lappend(lowered, one);
	}
	search->returns = compile_values(lowered);
	slots_finish(search->return_slots);
}

static List *
append_role(List *attributes, Attribute *role)
{
	return role ? lappend(attributes, role) : attributes;
}

/* An attribute may come several times, since json_probe() corrects each mention of a path. */
static List *
named_attributes(const Search *search)
{
	const SearchRequest *request = &search->request;
	List *attributes = append_role(append_role(NIL, request->event_id), request->ts);

	attributes = list_concat(attributes, order_keys_with_ties(request->source, request->order_by));
	attributes = list_concat(attributes, search->keys.attributes);
	attributes = list_concat(attributes, search->kept.attributes);
	return append_role(attributes, request->activity);
}

List *
search_source_fields(const Search *search)
{
	return fields_for(NIL, named_attributes(search));
}

List *
search_field_names(const Search *search)
{
	List *names = NIL;

	for (int field = 0; field < list_length(search->kept.attributes); field++)
		names = lappend(names, fields_name(&search->kept, field));
	return names;
}

TupleDesc
search_describe(const Search *search, const SourcePlan *plan, const List *attributes)
{
	List *fields = search_source_fields(search);
	TupleDesc described = CreateTemplateTupleDesc(list_length(attributes));
	ListCell *cell;

	Assert(plan->fields->natts == list_length(fields));
	foreach(cell, attributes)
		TupleDescCopyEntry(described, (AttrNumber) (foreach_current_index(cell) + 1), plan->fields,
						   (AttrNumber) (field_of_role(fields, lfirst(cell)) + 1));
	return described;
}

static Search *
create_search(const SearchRequest *request, Budget *budget)
{
	Search *search = palloc(sizeof(Search));

	*search = (Search){.request = *request,
					   .budget = budget,
					   .meter = meter_create(budget),
					   .kept = {request->source},
					   .keys = {request->source}};
	return search;
}

/* Finds the attributes that the pattern names. */
static Fragments
scan_pattern(Search *search)
{
	const Pattern *pattern = search->request.pattern;
	MemoryContext caller = MemoryContextSwitchTo(search->meter.context);
	ListCell *key;

	foreach(key, pattern->keys)
	{
		(void) fields_add(&search->keys, fragment_attribute(pattern, *(TextSpan *) lfirst(key),
															search->request.source));
		meter_charge(&search->meter);
	}

	Fragments fragments = fragments_scan(pattern, &search->kept, &search->meter);

	MemoryContextSwitchTo(caller);
	return fragments;
}

static void
compile_fragments(Search *search, const Fragments *fragments, const SourcePlan *plan)
{
	const SearchRequest *request = &search->request;
	TupleDesc fields = search_describe(search, plan, search->kept.attributes);

	if (request->ts)
		search->ts_type = getBaseType(
			TupleDescAttr(search_describe(search, plan, list_make1(request->ts)), 0)->atttypid);

	MemoryContext caller = MemoryContextSwitchTo(search->meter.context);

	search->program = program_create(request->pattern, fragments, fields, &search->meter);
	if (fragments->returns)
		compile_returns(search, fragments->returns, fields);
	meter_charge(&search->meter);
	MemoryContextSwitchTo(caller);
}

Search *
search_compile(const SearchRequest *request)
{
	Search *search = create_search(request, budget_create());
	ListCell *key;

	search->budget->hint = "Shorten the pattern, or raise eventmine.max_memory.";

	Fragments fragments = scan_pattern(search);

	search->id_field = fields_add(&search->kept, request->event_id);
	foreach(key, request->goal == GOAL_ALERT ? search->keys.attributes : NIL)
		search->key_fields =
			lappend_int(search->key_fields, fields_add(&search->kept, lfirst(key)));
	compile_fragments(search, &fragments,
					  source_plan(request->source, search_source_fields(search), NULL));
	return search;
}

static bool
session_is_in_utc(void)
{
	long offset;

	return pg_get_timezone_offset(session_timezone, &offset) && offset == 0;
}

bool
search_has_doubtful_clock(const Search *search)
{
	return (search->ts_type == TIMESTAMPOID || search->ts_type == DATEOID) && !session_is_in_utc();
}

void
search_set_clock(Search *search, TimeKind kind)
{
	search->clock = clock_create(search->request.pattern, kind, search->ts_type, search->budget);
	if (search_is_poll(search) && kind != TIME_INSTANT)
		refuse(search->request.goal == GOAL_ALERT ? "an alert needs a ts that is a time"
												  : "since and as_of need a ts that is a time",
			   "Name a timestamptz or ISO 8601 text as ts, or convert it with to_timestamp() in a "
			   "source query.");
}

static void
check_poll_without_window(const Program *program)
{
	if (program->pattern->is_greedy)
		refuse("since and as_of need WITHIN in a pattern that has GREEDY",
			   "Without a window, a longer match could always be still to come.");
	if (program->pattern->is_leftmost)
		refuse("since and as_of need WITHIN in a pattern that has LEFTMOST",
			   "Without a window, a match that begins earlier could always be still to come.");
	if (program->has_leading_negation || program->has_trailing_negation)
		refuse("since and as_of need WITHIN in a pattern that can begin or end with a negation",
			   "Add WITHIN, which says how far the absence must reach.");
}

Search *
search_prepare(const SearchRequest *request)
{
	const Pattern *pattern = request->pattern;
	Search *search = search_compile(request);
	TimeReader time = {0};

	search->budget->hint = "Add WITHIN or a key to the pattern, use a stricter strategy, or raise "
						   "eventmine.max_memory.";
	if (request->ts)
		time_reader_init(&time, request->source, request->ts, search->ts_type, search->budget);
	search_set_clock(search, !time.is_written         ? time.kind
							 : search_is_poll(search) ? TIME_INSTANT
													  : clock_likely_kind(pattern));
	if (search_is_poll(search) && search_has_doubtful_clock(search))
		clock_refuse_doubt(request->goal == GOAL_ALERT
							   ? "an alert's watermark cannot be compared with ts"
							   : "since and as_of cannot be compared with ts");
	if (search_is_poll(search) && !search->clock.has_window)
		check_poll_without_window(search->program);
	if (request->has_timeouts && !search->clock.has_window)
		refuse("timeouts need a window", "Add WITHIN to the pattern.");
	if (moment_compare(request->since, request->as_of) > 0)
		refuse("since is later than as_of",
			   "A poll returns what was decided after since, up to as_of.");
	return search;
}

/* No match that is decided after `since` has a row at or before the time that this returns. */
static TimestampTz
start_of_poll(const Search *search)
{
	const SearchRequest *request = &search->request;
	TimestampTz start = request->since.whole;

	if (request->goal == GOAL_ALERT)
		return start;
	if (!search->clock.has_window || pattern_passes_rows(request->pattern) ||
		search->kept.prevs != NIL)
		return DT_NOBEGIN;
	for (int windows = 1 + search->program->has_leading_negation; windows > 0; windows--)
		if (pg_sub_s64_overflow(start, search->clock.window.whole, &start))
			return DT_NOBEGIN;
	return start;
}

bool
search_is_in_time_order(const Search *search)
{
	const SearchRequest *request = &search->request;

	return order_place_of(order_keys_with_ties(request->source, request->order_by), request->ts) ==
		   0;
}

SourcePlan *
search_plan_read(const Search *search, Progress *progress)
{
	const SearchRequest *request = &search->request;

	/* An event that has no id is known by its number, which counts all the rows before it. */
	bool numbers_rows = request->goal == GOAL_EVENTS && request->event_id == NULL;
	bool narrows = search_is_poll(search) && !numbers_rows && search_is_in_time_order(search) &&
				   instant_is_type(search->ts_type);
	TimeBounds bounds = {request->ts, search->ts_type, start_of_poll(search), request->as_of.whole};

	/* The probe may correct a path's case, so the source is planned again. */
	json_probe(request->source, named_attributes(search), narrows ? &bounds : NULL, progress);
	return source_plan(request->source, search_source_fields(search), narrows ? &bounds : NULL);
}

bool
search_is_parallel_safe(const Search *search)
{
	return search->program->slots->is_parallel_safe &&
		   (search->return_slots == NULL || search->return_slots->is_parallel_safe);
}

/* The parts of a search that hold no pointer. */
typedef struct SearchScalars
{
	SearchGoal goal;
	Moment since;
	Moment as_of;
	bool has_timeouts;
	int id_field;
	Clock clock;
} SearchScalars;

void
search_copy_write(StringInfo out, const Search *search)
{
	const SearchRequest *request = &search->request;
	SearchScalars scalars = {request->goal,         request->since,   request->as_of,
							 request->has_timeouts, search->id_field, search->clock};

	pq_sendbytes(out, (const char *) &scalars, sizeof(scalars));
	source_copy_write_attribute(out, request->activity);
	source_copy_write_attribute(out, request->ts);
	source_copy_write_attribute(out, request->event_id);
	source_copy_write_attributes(out, request->order_by);
	if (request->goal == GOAL_RETURNED)
		source_copy_write_fields(out, request->returned);
	source_copy_write_string(out, request->pattern->text);
	source_copy_write_attributes(out, search->keys.attributes);
	source_copy_write_attributes(out, search->kept.attributes);
}

Search *
search_copy_read(StringInfo in, const Source *source, const SourcePlan *plan, Budget *budget)
{
	int usual_messages = client_min_messages;
	SearchScalars scalars;

	pq_copymsgbytes(in, (char *) &scalars, sizeof(scalars));

	SearchRequest request = {.source = source,
							 .goal = scalars.goal,
							 .since = scalars.since,
							 .as_of = scalars.as_of,
							 .has_timeouts = scalars.has_timeouts};

	request.activity = source_copy_read_attribute(in);
	request.ts = source_copy_read_attribute(in);
	request.event_id = source_copy_read_attribute(in);
	request.order_by = source_copy_read_attributes(in);
	if (request.goal == GOAL_RETURNED)
		request.returned = source_copy_read_fields(in);

	/* The leader has given any notice that compiling draws. An error ends the worker. */
	client_min_messages = ERROR;
	request.pattern = pattern_parse(source_copy_read_string(in));

	Search *search = create_search(&request, budget);
	Fragments fragments = scan_pattern(search);

	/* The leader's fields have the same numbers, but its paths have been corrected. */
	search->keys.attributes = source_copy_read_attributes(in);
	search->kept.attributes = source_copy_read_attributes(in);
	search->id_field = scalars.id_field;
	search->clock = scalars.clock;
	compile_fragments(search, &fragments, plan);
	client_min_messages = usual_messages;
	return search;
}
