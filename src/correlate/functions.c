/*
 * The SQL functions that examine many attributes at once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/memutils.h"

#include "correlate/log/c2mb.h"
#include "correlate/rfgrap/groups.h"
#include "correlate/rfgrap/rfgrap.h"
#include "correlate/suggest/suggest.h"
#include "engine/call/arguments.h"
#include "engine/call/result.h"
#include "engine/cases/rule.h"
#include "engine/source/attribute.h"

static RfGrapRequest
begin_request(FunctionCallInfo fcinfo, RfGrapGoal goal, double alpha, int attributes_number,
			  int null_values_number)
{
	Source *source = argument_source(fcinfo, 0);

	return (RfGrapRequest){.source = source,
						   .goal = goal,
						   .alpha = alpha,
						   .attributes = argument_attributes(fcinfo, attributes_number, source),
						   .null_values = argument_null_values(fcinfo, null_values_number)};
}

static char *
candidate_text(const Source *source, const RfGrapResult *found, const Candidate *rule)
{
	return rule_atomic_text(source, found->attributes[rule->a], found->attributes[rule->b]);
}

SQL_FUNCTION(eventmine_attribute_profile);
Datum
eventmine_attribute_profile(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	RfGrapRequest request = begin_request(fcinfo, GOAL_DISTINCT_VALUES, 0, 1, 2);
	Budget *budget = budget_create();
	RfGrapResult found = rfgrap_run(&request, budget);

	for (int i = 0; i < found.profile.attribute_count; i++)
	{
		result_begin_row(result);
		result_text(result, attribute_name(request.source, found.attributes[i]));
		result_bigint(result, found.profile.cells[i]);
		result_bigint(result, found.profile.distinct[i]);
		result_ratio(result, found.profile.distinct[i], found.profile.cells[i]);
		result_end_row(result);
	}
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_correlation_rules);
Datum
eventmine_correlation_rules(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	double alpha = argument_fraction(fcinfo, 1, "alpha");
	double beta = argument_fraction(fcinfo, 2, "beta");
	double min_pi_ratio = argument_fraction(fcinfo, 3, "min_pi_ratio");
	bool only_interesting = DatumGetBool(argument_required(fcinfo, 5, "only_interesting"));
	RfGrapRequest request = begin_request(fcinfo, GOAL_VERIFIED_RULES, alpha, 4, 6);
	Budget *budget = budget_create();

	if (min_pi_ratio > beta)
		ereport(WARNING,
				errmsg("no rule can be interesting, because min_pi_ratio (%s) is above beta (%s)",
					   float8out_internal(min_pi_ratio), float8out_internal(beta)),
				errhint("Lower min_pi_ratio, or raise beta."));

	RfGrapResult found = rfgrap_run(&request, budget);

	for (Size i = 0; i < found.candidates.count; i++)
	{
		const Candidate *rule = &found.candidates.rules[i];
		double pi_ratio = (double) rule->instances / rule->non_null_events;
		bool interesting = min_pi_ratio <= pi_ratio && pi_ratio <= beta;

		if (only_interesting && !interesting)
			continue;
		result_begin_row(result);
		result_text(result, candidate_text(request.source, &found, rule));
		result_text(result, rule->a == rule->b ? "key" : "reference");
		result_text(result, attribute_name(request.source, found.attributes[rule->a]));
		result_text(result, attribute_name(request.source, found.attributes[rule->b]));
		result_ratio(result, rule->values, rule->out_of);
		result_bigint(result, rule->instances);
		result_bigint(result, rule->correlated_events);
		result_bigint(result, rule->non_null_events);
		result_ratio(result, rule->instances, rule->non_null_events);
		result_datum(result, BOOLOID, BoolGetDatum(interesting));
		result_end_row(result);
	}
	budget_destroy(budget);
	return (Datum) 0;
}

static void
add_group(ResultSet *result, const Source *source, const RfGrapResult *found, int group,
		  Budget *budget)
{
	Bitmapset *held = NULL;
	List *attributes = NIL;
	List *rules = NIL;
	uint64 cells = 0;
	Size text_bytes = 0;

	result_begin_row(result);
	for (Size i = 0; i < found->candidates.count; i++)
	{
		const Candidate *rule = &found->candidates.rules[i];

		if (rule->group != group)
			continue;
		CHECK_FOR_INTERRUPTS();
		held = bms_add_member(bms_add_member(held, rule->a), rule->b);
		rules = lappend(rules, candidate_text(source, found, rule));
		budget_charge(budget, GetMemoryChunkSpace(llast(rules)));
		text_bytes += GetMemoryChunkSpace(llast(rules));
	}
	for (int i = bms_next_member(held, -1); i >= 0; i = bms_next_member(held, i))
	{
		attributes = lappend(attributes, attribute_name(source, found->attributes[i]));
		cells += found->profile.cells[i];
	}
	result_datum(result, INT4OID, Int32GetDatum(group + 1));
	result_text_array(result, attributes);
	result_text_array(result, rules);
	result_bigint(result, cells);
	result_end_row(result);
	budget_refund(budget, text_bytes);
}

SQL_FUNCTION(eventmine_correlation_plan);
Datum
eventmine_correlation_plan(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	int groups = argument_integer(fcinfo, 1, "groups", 1, MAX_GROUPS);
	double alpha = argument_fraction(fcinfo, 2, "alpha");
	RfGrapRequest request = begin_request(fcinfo, GOAL_CANDIDATES, alpha, 3, 4);
	Budget *budget = budget_create();
	RfGrapResult found = rfgrap_run(&request, budget);

	groups_assign(&found.profile, &found.candidates, groups, budget);
	for (int group = 0; group < found.candidates.group_count; group++)
		add_group(result, request.source, &found, group, budget);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_c2mb);
Datum
eventmine_c2mb(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Source *source = argument_source(fcinfo, 0);
	C2mbRequest request = {.source = source,
						   .attributes = argument_attributes(fcinfo, 1, source),
						   .event_id = argument_role(fcinfo, 2, "event_id", source),
						   .null_values = argument_null_values(fcinfo, 3)};
	Budget *budget = budget_create();
	C2mb buffer = c2mb_build(&request, budget);

	result_expect(buffer.count);
	progress_phase(buffer.set->progress, "listing the sets of events", "sets");
	for (Size i = 0; i < buffer.count; i++)
	{
		const EventSet *set = &buffer.sets[i];
		Value value = dictionary_value(&buffer.set->dictionary, set->value);

		result_begin_row(result);
		result_value(result, value);
		result_text(result,
					attribute_name(source, &buffer.set->columns[set->attribute]->attribute));
		result_datum(result, TEXTARRAYOID, c2mb_labels(&buffer, set));
		result_end_row(result);
		progress_step(buffer.set->progress, i);
	}
	budget_destroy(budget);
	return (Datum) 0;
}

static void
report_doubts(const Source *source, const Suggestions *found)
{
	if (found->unusable_time)
		ereport(NOTICE,
				errmsg("attribute \"%s\" looks like times, but was not picked as ts",
					   attribute_name(source, found->unusable_time)),
				errdetail("It is null in some events, or holds something other than ISO 8601 dates "
						  "and timestamps."),
				errhint("In a source query, leave out the rows that have no time with WHERE, "
						"convert text with to_timestamp(), or add a time of day to its date."));
	if (found->untried_keys > 0)
		ereport(NOTICE,
				errmsg_plural("%d attribute was not tried as the case id",
							  "%d attributes were not tried as the case id", found->untried_keys,
							  found->untried_keys),
				errhint("Name the likely ones in attributes."));
	if (found->events == 0)
		return;
	if (found->activity == NULL)
		ereport(NOTICE, errmsg("no attribute looks like an activity"),
				errdetail("An activity is filled in most events, and has a few values that recur."),
				errhint("Name one with the argument activity."));
	else if (found->are_streams || found->ranked == NIL ||
			 ((Suggestion *) linitial(found->ranked))->score < SOME_PROCESS)
		ereport(NOTICE, errmsg("no rule reveals a clear process"),
				errdetail("The activity was \"%s\", ordered by %s. %s",
						  attribute_name(source, found->activity),
						  found->ts ? psprintf("\"%s\"", attribute_name(source, found->ts))
									: "source order",
						  found->are_streams
							  ? "The best rule's instances begin and end again and again, as "
								"several cases do when they are run together. The source may hold "
								"no id for its cases."
							  : "The source may be too small, or hold no process or no id for its "
								"cases."),
				errhint("Name the activity and ts, and list placeholders such as N/A in "
						"null_values."));
}

SQL_FUNCTION(eventmine_suggest_cases);
Datum
eventmine_suggest_cases(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Source *source = argument_source(fcinfo, 0);
	SuggestRequest request = {.source = source,
							  .activity = argument_role(fcinfo, 1, "activity", source),
							  .ts = argument_role(fcinfo, 2, "ts", source),
							  .attributes = argument_attributes(fcinfo, 3, source),
							  .max_rules =
								  argument_integer(fcinfo, 4, "max_rules", 1, PG_INT32_MAX),
							  .null_values = argument_null_values(fcinfo, 5)};
	Budget *budget = budget_create();
	Suggestions found = suggest_cases(&request, budget);
	ListCell *cell;
	ListCell *twin;

	report_doubts(source, &found);
	foreach(cell, found.ranked)
	{
		const Suggestion *suggestion = lfirst(cell);
		List *same_as = NIL;

		result_begin_row(result);
		foreach(twin, suggestion->same_as)
			same_as = lappend(same_as, rule_text(source, lfirst(twin)));
		result_datum(result, INT4OID, Int32GetDatum(foreach_current_index(cell) + 1));
		result_text(result, rule_text(source, suggestion->rule));
		result_float(result, suggestion->score);
		result_bigint(result, suggestion->instances);
		result_ratio(result, suggestion->correlated_events, found.events);
		result_text_array(result, same_as);
		result_text(result, attribute_name(source, found.activity));
		result_text(result, found.ts ? attribute_name(source, found.ts) : NULL);
		result_end_row(result);
	}
	budget_destroy(budget);
	return (Datum) 0;
}
