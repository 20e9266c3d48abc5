#include "postgres.h"

#include <math.h>

#include "common/int.h"
#include "utils/datum.h"

#include "core/instant.h"
#include "core/json_probe.h"
#include "pattern/input.h"
#include "pattern/search.h"

/* A larger result is counted before it is listed, so that one past the limit is refused quickly. */
#define MOST_UNCHECKED_ROWS 1000000

static void
refuse(const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", problem),
			errhint("%s", hint));
}

static bool
has_since(const SearchRequest *request)
{
	return moment_compare(request->since, NO_MOMENT) != 0;
}

static bool
has_as_of(const SearchRequest *request)
{
	return moment_compare(request->as_of, LAST_MOMENT) != 0;
}

static void
compile_returns(Search *search, const Fragment *fragment)
{
	const Pattern *pattern = search->request.pattern;
	List *lowered = NIL;
	ListCell *cell;

	foreach(cell, fragment->references)
	{
		const Reference *reference = lfirst(cell);
		const Variable *variable = pattern_variable(pattern, reference->variable);
		bool is_bound = reference->percentage != NULL;
		ListCell *part;

		foreach(part, variable->parts)
			is_bound |= part_negation(lfirst(part)) == NULL;
		if (!is_bound)
			pattern_refuse(
				pattern->text, reference->place, ERRCODE_INVALID_COLUMN_REFERENCE,
				psprintf("variable \"%s\" is negated, so it has no row to return", variable->name),
				NULL);
	}
	search->return_slots = slots_create(search->plan->fields, &search->meter);
	foreach(cell, fragment_expressions(fragment, search->plan->fields, search->request.returned))
	{
		Lowered *one = palloc(sizeof(Lowered));

		*one = compile_lower(search->return_slots, fragment, lfirst(cell), (Viewpoint){0});
		lowered = lappend(lowered, one);
	}
	search->returns = compile_values(lowered);
	slots_finish(search->return_slots);
}

/* The activity comes last, so that it is not kept unless an expression names it. */
Search *
search_compile(const SearchRequest *request)
{
	const Pattern *pattern = request->pattern;
	Search *search = palloc(sizeof(Search));
	Fields *fields = &search->fields;
	ListCell *cell;

	*search = (Search){.request = *request, .budget = budget_create(), .fields = {request->source}};
	search->budget->hint = "Shorten the pattern, or raise eventmine.max_memory.";
	search->meter = meter_create(search->budget);
	search->id_field = fields_add(fields, request->event_id);
	search->ts_field = fields_add(fields, request->ts);
	foreach(cell, request->order_by)
		search->order_fields = lappend_int(search->order_fields, fields_add(fields, lfirst(cell)));
	foreach(cell, pattern->keys)
		search->key_fields = list_append_unique_int(
			search->key_fields,
			fields_add(fields,
					   fragment_attribute(pattern, *(TextSpan *) lfirst(cell), request->source)));

	Fragments fragments = fragments_scan(pattern, fields);
	int kept = list_length(fields->attributes);

	search->activity_field = fields_add(fields, request->activity);
	search->plan = source_plan(request->source, fields->attributes);
	search->layout = record_layout(search->plan->fields, kept);

	MemoryContext caller = MemoryContextSwitchTo(search->meter.context);

	search->program = program_create(pattern, &fragments, search->plan->fields, &search->meter);
	if (fragments.returns)
		compile_returns(search, fragments.returns);
	meter_charge(&search->meter);
	MemoryContextSwitchTo(caller);
	return search;
}

Search *
search_prepare(const SearchRequest *request)
{
	const Pattern *pattern = request->pattern;
	Search *search = search_compile(request);
	bool is_poll = has_since(request) || has_as_of(request);

	search->budget->hint = "Add WITHIN or a key to the pattern, use a stricter strategy, or raise "
						   "eventmine.max_memory.";
	search->clock = clock_create(
		pattern,
		request->ts ? TupleDescAttr(search->plan->fields, search->ts_field)->atttypid : InvalidOid,
		search->budget);
	if (is_poll && !search->clock->is_time)
		refuse("since and as_of need a ts that is a time",
			   "Name a timestamptz, timestamp or date as ts, or cast one in a source query.");
	if (is_poll && pattern->is_greedy && !search->clock->has_window)
		refuse("since and as_of need WITHIN in a pattern that has GREEDY",
			   "Without a window, a longer match could always be still to come.");
	if (request->has_timeouts && !search->clock->has_window)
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

	if (!search->clock->has_window || request->pattern->after_match == SKIP_PAST_LAST)
		return DT_NOBEGIN;
	for (int windows = 1 + search->program->has_leading_negation; windows > 0; windows--)
		if (pg_sub_s64_overflow(start, search->clock->window.whole, &start))
			return DT_NOBEGIN;
	return start;
}

static bool
is_in_time_order(const Search *search)
{
	return search->order_fields != NIL && linitial_int(search->order_fields) == search->ts_field;
}

static MatchRequest
read_rows(Search *search, Progress *progress)
{
	const SearchRequest *request = &search->request;
	const Program *program = search->program;
	bool is_poll = has_since(request) || has_as_of(request);
	bool narrows = is_poll && !request->numbers_rows && is_in_time_order(search);

	/* The probe may correct a path's case, so the source is planned again. */
	json_probe(request->source, search->fields.attributes, progress);

	SourcePlan *plan = source_plan_between(
		request->source, search->fields.attributes, narrows ? request->ts : NULL,
		search->clock->type.base_type, start_of_poll(search), request->as_of.whole);
	InputRequest input = {.fields = &search->fields,
						  .plan = plan,
						  .layout = &search->layout,
						  .types = request->pattern->types,
						  .activity_field = search->activity_field,
						  .keeps_other_types = program->needs_every_row,
						  .notes_absent_types = !has_since(request),
						  .order_fields = search->order_fields,
						  .ts_field = search->ts_field,
						  .clock = search->clock,
						  .needs_time =
							  is_poll || search->clock->has_window || is_in_time_order(search),
						  .latest = request->as_of};

	return (MatchRequest){.program = program,
						  .layout = &search->layout,
						  .key_fields = search->key_fields,
						  .rows = input_read(&input, search->budget, progress),
						  .is_in_time_order = is_in_time_order(search),
						  .as_of = request->as_of,
						  .selection = {.pattern = request->pattern,
										.clock = search->clock,
										.since = request->since,
										.has_timeouts = request->has_timeouts,
										.is_delayed = request->pattern->is_greedy ||
													  request->has_timeouts ||
													  program->has_trailing_negation}};
}

/* Returns false if it only counted the result's end. What a pass leaves is freed before the next.
 */
static bool
list_once(Search *search, const MatchRequest *request, Progress *progress)
{
	Budget *budget = search->budget;
	Budget before = budget_enter_scope(budget);
	bool is_whole = !selection_has_stopped(matcher_run(request, budget, progress));

	budget_leave_scope(budget, &before);
	return is_whole;
}

void
search_list(Search *search, MatchOutput output)
{
	Progress *progress = progress_create();
	MatchRequest request = read_rows(search, progress);

	request.selection.give = output.give;
	request.selection.state = output.state;
	request.selection.gives_each_row = output.gives_each_row;
	request.selection.most_unchecked = MOST_UNCHECKED_ROWS;
	if (!list_once(search, &request, progress))
	{
		output.start_again(output.state);
		request.selection.most_unchecked = INFINITY;
		(void) list_once(search, &request, progress);
	}
	spool_free(request.rows);
}

Numeric
search_count(Search *search)
{
	Progress *progress = progress_create();
	MatchRequest request = read_rows(search, progress);
	const Selection *selection = matcher_run(&request, search->budget, progress);
	Bindings count =
		selection->buffer->only_counts ? selection->counted : (Bindings){NULL, selection->chosen};

	spool_free(request.rows);
	return DatumGetNumeric(datumCopy(NumericGetDatum(bindings_count(count)), false, -1));
}
