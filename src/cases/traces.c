#include "postgres.h"

#include "cases/case_id.h"
#include "cases/instances.h"
#include "cases/traces.h"
#include "core/buckets.h"

/* The events of each case, before the cases have their numbers. A group may be empty. */
typedef struct Groups
{
	uint32 *of_event;
	uint32 count;
	Buckets events;
} Groups;

static EventLog *
read_log(const TraceRequest *request, Budget *budget)
{
	LogRequest log_request = {.source = request->source,
							  .attributes = rule_attributes(request->case_rule),
							  .order_by = request->order_by,
							  .defers_order = true,
							  .ts = request->wants_times ? request->ts : NULL,
							  .tap = request->tap};

	if (request->activity)
		log_request.attributes = lappend(log_request.attributes, request->activity);
	return event_log_read(&log_request, budget);
}

/* The values of one key are its instances already. */
static Groups
find_groups(const EventLog *log, const Rule *rule)
{
	List *keys = rule_keys(rule);

	if (list_length(keys) == 1)
		return (Groups){.of_event = event_log_values(log, linitial(keys)),
						.count = log->set->dictionary.count};

	Instances instances = instances_of_rule(log, rule);

	return (Groups){.of_event = instances.of_event, .count = instances.count};
}

static uint32
leave_out_untimed(const EventLog *log, Groups *groups)
{
	uint32 left_out = 0;

	for (uint32 event = 0; event < log->events; event++)
	{
		allow_cancel(event);
		if (groups->of_event[event] < groups->count && event_order_is_null(log->keys, event))
		{
			groups->of_event[event] = NO_INSTANCE;
			left_out++;
		}
	}
	return left_out;
}

static int
compare_events(const void *x, const void *y, void *unused)
{
	uint32 a = *(const uint32 *) x;
	uint32 b = *(const uint32 *) y;

	return (a > b) - (a < b);
}

/* Sorts each group, and returns the first event of each case, in order. */
static uint32 *
order_groups(Traces *traces, const EventLog *log, Groups *groups)
{
	uint32 *firsts = budget_array(log->budget, uint32, groups->count);

	progress_phase(log->progress, "ordering the cases", "cases");
	for (uint32 group = 0; group < groups->count; group++)
	{
		uint32 *events = groups->events.items + groups->events.starts[group];
		uint32 size = buckets_size(&groups->events, group);

		allow_cancel(group);
		if (size == 0)
			continue;
		if (log->keys)
			event_order_sort(log->keys, events, size);
		progress_step(log->progress, traces->count);
		firsts[traces->count++] = events[0];
	}
	if (log->keys)
	{
		event_order_sort(log->keys, firsts, traces->count);
		event_order_free(log->keys);
	}
	else
		qsort_interruptible(firsts, traces->count, sizeof(uint32), compare_events, NULL);
	return firsts;
}

static void
lay_out_cases(Traces *traces, const Groups *groups, const uint32 *firsts)
{
	const Buckets *events = &groups->events;

	traces->starts = budget_array(traces->budget, uint32, (Size) traces->count + 1);
	traces->events = budget_array(traces->budget, uint32, events->starts[groups->count]);
	traces->starts[0] = 0;
	for (uint32 number = 0; number < traces->count; number++)
	{
		uint32 group = groups->of_event[firsts[number]];
		uint32 size = buckets_size(events, group);

		allow_cancel(number);
		memcpy(traces->events + traces->starts[number], events->items + events->starts[group],
			   size * sizeof(uint32));
		traces->starts[number + 1] = traces->starts[number] + size;
	}
}

static void
find_cases(Traces *traces, const EventLog *log, const TraceRequest *request)
{
	Groups groups = find_groups(log, request->case_rule);

	if (request->needs_time && log->timed_events < log->events)
		traces->untimed_events = leave_out_untimed(log, &groups);
	groups.events = buckets_fill(log->budget, groups.of_event, NULL, log->events, groups.count);

	uint32 *firsts = order_groups(traces, log, &groups);

	lay_out_cases(traces, &groups, firsts);
	traces->caseless_events = log->events - traces_positions(traces) - traces->untimed_events;
	budget_free(log->budget, firsts);
	budget_free(log->budget, groups.of_event);
	buckets_free(log->budget, &groups.events);
}

/* `numbers` has a place for each value and then one for null. It marks those that occur. */
static void
number_activities(Traces *traces, uint32 *numbers)
{
	const Dictionary *dictionary = traces->dictionary;
	uint32 *values = budget_array(traces->budget, uint32, dictionary->count);
	uint32 named = 0;

	for (uint32 value = 0; value < dictionary->count; value++)
	{
		allow_cancel(value);
		if (numbers[value])
			values[named++] = value;
	}
	dictionary_sort_ids(dictionary, values, named);
	traces->activity_count = named + numbers[dictionary->count];
	traces->activity_names = budget_array0(traces->budget, Value, traces->activity_count);
	for (uint32 activity = 0; activity < named; activity++)
	{
		allow_cancel(activity);
		numbers[values[activity]] = activity;
		traces->activity_names[activity] = dictionary_value(dictionary, values[activity]);
	}
	numbers[dictionary->count] = named;
	budget_free(traces->budget, values);
}

static void
gather_activities(Traces *traces, const EventLog *log, const Attribute *activity)
{
	uint32 positions = traces_positions(traces);
	uint32 null_value = traces->dictionary->count;
	uint32 *values = activity ? event_log_values(log, activity) : NULL;
	uint32 *numbers = budget_array0(log->budget, uint32, (Size) null_value + 1);
	uint32 *activities =
		budget_array(log->budget, uint32, positions + VALUE_READABLE_BYTES / sizeof(uint32));

	memset(activities + positions, 0, VALUE_READABLE_BYTES);
	for (uint32 at = 0; at < positions; at++)
	{
		allow_cancel(at);
		activities[at] = values ? Min(values[traces->events[at]], null_value) : null_value;
		numbers[activities[at]] = true;
	}
	budget_free(log->budget, values);
	number_activities(traces, numbers);
	for (uint32 at = 0; at < positions; at++)
	{
		allow_cancel(at);
		activities[at] = numbers[activities[at]];
	}
	budget_free(log->budget, numbers);
	traces->activities = activities;
}

static bool
keeps_source_order(const Traces *traces)
{
	uint32 positions = traces_positions(traces);

	for (uint32 at = 0; at < positions; at++)
	{
		allow_cancel(at);
		if (traces->events[at] != at)
			return false;
	}
	return true;
}

static void
gather_times(Traces *traces, const EventLog *log)
{
	uint32 positions = traces_positions(traces);

	traces->times = budget_array(log->budget, TimestampTz, positions);
	for (uint32 at = 0; at < positions; at++)
	{
		allow_cancel(at);
		traces->times[at] = log->times[traces->events[at]];
	}
	budget_free(log->budget, log->times);
}

static void
gather_case_keys(Traces *traces, const EventLog *log, const List *keys)
{
	ListCell *key;

	traces->key_count = list_length(keys);
	traces->case_keys = budget_array(log->budget, uint32, (Size) traces->count * traces->key_count);
	foreach(key, keys)
	{
		uint32 *values = event_log_values(log, lfirst(key));
		uint32 *case_key = traces->case_keys + foreach_current_index(key);

		for (Size number = 0; number < traces->count; number++)
		{
			allow_cancel(number);
			case_key[number * traces->key_count] = values[traces->events[traces->starts[number]]];
		}
		budget_free(log->budget, values);
	}
}

Traces *
traces_read(const TraceRequest *request, Budget *budget)
{
	EventLog *log = read_log(request, budget);
	Traces *traces = budget_alloc(budget, sizeof(Traces));

	*traces = (Traces){.budget = budget,
					   .progress = log->progress,
					   .source_events = log->events,
					   .dictionary = &log->set->dictionary};
	find_cases(traces, log, request);
	gather_activities(traces, log, request->activity);
	traces->times = log->times;
	if (log->times && !keeps_source_order(traces))
		gather_times(traces, log);
	if (request->wants_case_ids)
		gather_case_keys(traces, log, rule_keys(request->case_rule));
	return traces;
}

void
traces_warn_of_left_out(const Traces *traces)
{
	case_id_warn_of_caseless(traces->caseless_events, traces->source_events,
							 "suggest_cases() looks for a case_id that covers more events.");
	if (traces->untimed_events > 0)
		ereport(WARNING,
				errmsg_plural("%u of %u events has a null ts, and was left out",
							  "%u of %u events have a null ts, and were left out",
							  traces->untimed_events, traces->untimed_events,
							  traces->source_events),
				errhint("With order_by, an event needs no time to have a place in its case."));
}

TimeSpan
traces_span(const Traces *traces, uint32 number)
{
	TimeSpan span = {DT_NOEND, DT_NOBEGIN};

	for (uint32 at = traces->starts[number]; traces->times && at < traces->starts[number + 1]; at++)
	{
		allow_cancel(at);
		if (traces->times[at] != NO_INSTANT)
			span = (TimeSpan){Min(span.earliest, traces->times[at]),
							  Max(span.latest, traces->times[at])};
	}
	return span.earliest <= span.latest ? span : (TimeSpan){NO_INSTANT, NO_INSTANT};
}

text *
traces_case_id(const Traces *traces, uint32 number)
{
	return case_id_text(traces->dictionary, traces->case_keys + (Size) number * traces->key_count,
						traces->key_count, number);
}
