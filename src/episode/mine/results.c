#include "postgres.h"

#include "catalog/pg_type.h"

#include "base/datum/json_string.h"
#include "episode/mine/concurrency.h"
#include "episode/mine/results.h"

static void
return_json(ResultSet *result, JsonbValue *value)
{
	result_datum(result, JSONBOID, JsonbPGetDatum(JsonbValueToJsonb(value)));
}

static void
return_spellings(ResultSet *result, const Value *activity_names, const EpisodeTree *tree,
				 uint32 node)
{
	uint32 size = tree->nodes[node].size;
	uint32 *path = palloc(size * sizeof(uint32));
	JsonbParseState *stages = NULL;
	StringInfoData text;

	for (uint32 place = size; place-- > 0; node = tree->nodes[node].parent)
		path[place] = node;
	initStringInfo(&text);
	pushJsonbValue(&stages, WJB_BEGIN_ARRAY, NULL);
	for (uint32 place = 0; place < size; place++)
	{
		Value name = activity_names[tree->nodes[path[place]].activity];
		bool starts_stage = tree_starts_stage(tree, path[place]);

		if (place > 0)
			appendStringInfoString(&text, starts_stage ? " -> " : "|");
		appendBinaryStringInfo(&text, name.data, (int) name.length);
		if (starts_stage && place > 0)
			pushJsonbValue(&stages, WJB_END_ARRAY, NULL);
		if (starts_stage)
			pushJsonbValue(&stages, WJB_BEGIN_ARRAY, NULL);
		json_string_push(&stages, WJB_ELEM, name.data, name.length);
	}
	pushJsonbValue(&stages, WJB_END_ARRAY, NULL);
	result_text(result, text.data);
	return_json(result, pushJsonbValue(&stages, WJB_END_ARRAY, NULL));
}

static const char *
kind_of(const EpisodeNode *episode)
{
	if (episode->stages == episode->size)
		return "serial";
	return episode->stages == 1 ? "parallel" : "mixed";
}

static int
compare_episodes(const void *x, const void *y, void *state)
{
	const EpisodeTree *tree = state;
	uint32 a = *(const uint32 *) x;
	uint32 b = *(const uint32 *) y;

	if (tree->nodes[a].support[0] != tree->nodes[b].support[0])
		return tree->nodes[a].support[0] > tree->nodes[b].support[0] ? -1 : 1;
	return tree_compare(tree, a, b);
}

void
return_episodes(ResultSet *result, const EpisodeTree *tree, const Value *activity_names,
				const EpisodeRequest *request)
{
	uint32 *frequent = budget_array(tree->budget, uint32, tree->count);
	uint32 found = 0;
	uint32 longest = 0;

	for (uint32 node = 0; node < tree->count; node++)
	{
		allow_cancel(node);
		if (!tree_is_frequent(tree, node))
			continue;
		frequent[found++] = node;
		longest = Max(longest, tree->nodes[node].size);
	}
	result_expect(found);
	qsort_interruptible(frequent, found, sizeof(uint32), compare_episodes,
						unconstify(EpisodeTree *, tree));
	for (const uint32 *node = frequent; node < frequent + found; node++)
	{
		const EpisodeNode *episode = &tree->nodes[*node];

		result_begin_row(result);
		return_spellings(result, activity_names, tree, *node);
		result_text(result, kind_of(episode));
		result_integer(result, episode->size);
		result_bigint(result, episode->support[0]);
		result_ratio(result, episode->support[0], tree->nodes[episode->prefix].support[0]);
		result_end_row(result);
	}
	budget_free(tree->budget, frequent);
	if (longest == request->wanted.max_size && longest < request->max_span)
		ereport(NOTICE,
				errmsg("some frequent episodes have reached max_size, which is %u", longest),
				errhint("Longer ones may exist. Raise max_size to see them."));
}

static void
return_position(ResultSet *result, const EventRows *rows, const EventRow *row)
{
	result_value(result, rows_name(rows, row->origin));
	result_datum(result, INT8OID, Int64GetDatum(row->seq));
}

void
return_occurrence_event(ResultSet *result, const OccurrenceEvent *event, TimeKind time_kind)
{
	result_begin_row(result);
	result_bigint(result, event->occurrence);
	result_integer(result, event->stage);
	result_value(result, event->activity);
	result_value(result, event->case_id);
	result_value(result, event->origin);
	result_datum(result, INT8OID, Int64GetDatum(event->seq));
	if (time_kind == TIME_INSTANT && event->time.whole != NO_MOMENT.whole)
		result_instant(result, event->time.whole);
	result_end_row(result);
}

void
return_occurrences(ResultSet *result, const EventRows *rows, const Episode *episode,
				   const Occurrences *occurrences)
{
	for (uint64 kept = 0; kept < occurrences->kept; kept++)
	{
		int stage = 0;

		for (uint32 place = 0; place < episode->size; place++)
		{
			const EventRow *row = &rows->rows[occurrences_rows(occurrences, kept)[place]];

			stage += episode->starts_stage[place];
			return_occurrence_event(
				result,
				&(OccurrenceEvent){.occurrence = occurrences->count - occurrences->kept + kept + 1,
								   .stage = stage,
								   .activity = rows_activity(rows, row),
								   .case_id = rows_name(rows, row->case_id),
								   .origin = rows_name(rows, row->origin),
								   .seq = row->seq,
								   .time = row->time},
				rows->shape.time_kind);
		}
	}
}

static void
push_entry(JsonbParseState **clock, const EventRows *rows, const EventRow *row)
{
	rows_push_clock_entry(rows, (ClockEntry){row->seq, row->origin}, clock);
}

/* Only the first `columns` of the event's clock are looked at. */
static void
return_clock(ResultSet *result, const EventRows *rows, const Poset *poset, uint32 event,
			 uint32 columns)
{
	const EventRow *row = &rows->rows[poset->row[event]];
	JsonbParseState *clock = NULL;

	result_begin_row(result);
	return_position(result, rows, row);
	pushJsonbValue(&clock, WJB_BEGIN_OBJECT, NULL);
	push_entry(&clock, rows, row);
	for (uint32 other = 0; other < columns; other++)
		if (other != poset->column[event] && poset_clock(poset, event)[other] > 0)
			push_entry(&clock, rows, &rows->rows[poset->row[poset_clock(poset, event)[other] - 1]]);
	return_json(result, pushJsonbValue(&clock, WJB_END_OBJECT, NULL));
	result_value(result, rows_name(rows, row->case_id));
	result_end_row(result);
}

void
return_clocks(ResultSet *result, const EventRows *rows, const Poset *poset, Effort *effort)
{
	result_expect(poset->events);
	effort_phase(effort, "listing the clocks", FEWER_ORIGINS_HINT);
	for (const PosetCase *one = poset->cases; one < poset->cases + poset->case_count; one++)
		for (uint32 at = one->first_event; at < one->end_event; at++)
		{
			uint32 event = one->chain_count > 1 ? poset->chains.items[at] : at;
			bool has_clock = one->chain_count > 1 && poset->clock_place[event] != EMPTY_CLOCK;
			uint32 columns = has_clock ? one->chain_count : 0;

			return_clock(result, rows, poset, event, columns);
			effort->events_done = at;
			effort_spend(effort, 1 + columns / 4);
		}
}

static void
return_range(ResultSet *result, const EventRows *rows, const Poset *poset, uint32 event,
			 const ChainRange *range)
{
	const EventRow *row = &rows->rows[poset->row[event]];
	const EventRow *last = &rows->rows[poset->row[poset->chains.items[range->end - 1]]];

	result_begin_row(result);
	return_position(result, rows, row);
	return_position(result, rows, &rows->rows[poset->row[poset->chains.items[range->first]]]);
	result_datum(result, INT8OID, Int64GetDatum(last->seq));
	result_value(result, rows_name(rows, row->case_id));
	result_end_row(result);
}

/* With no result, it only counts the rows. */
static void
sweep_ranges(ResultSet *result, const EventRows *rows, const Poset *poset, Effort *effort)
{
	ChainRange *ranges = budget_array(poset->budget, ChainRange, poset->most_chains);
	uint64 count = 0;

	effort_phase(effort, "listing concurrent events", FEWER_ORIGINS_HINT);
	for (const PosetCase *one = poset->cases; one < poset->cases + poset->case_count; one++)
		for (uint32 at = one->first_event; at < one->end_event && !one->is_total; at++)
		{
			uint32 event = poset->chains.items[at];

			if (at == poset->chains.starts[one->first_chain + poset->column[event]])
				concurrency_begin(poset, one, poset->column[event], ranges);
			for (uint32 other = 0; other < one->chain_count; other++)
			{
				concurrency_advance(poset, event, other, &ranges[other]);
				count += ranges[other].first < ranges[other].end;
				if (result && ranges[other].first < ranges[other].end)
					return_range(result, rows, poset, event, &ranges[other]);
			}
			result_expect(count);
			effort->events_done = at;
			effort_spend(effort, one->chain_count);
		}
}

void
return_concurrent(ResultSet *result, const EventRows *rows, const Poset *poset, Effort *effort)
{
	sweep_ranges(NULL, rows, poset, effort);
	sweep_ranges(result, rows, poset, effort);
}
