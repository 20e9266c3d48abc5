/*
 * How a stream is read.
 *
 * The tables hold only rows, and a session keeps what it has found in them (stream_cache.h). A read
 * takes the first of these ways that is open:
 *
 * 1. If nothing was appended since the last read, it returns the same answer.
 *
 * 2. It brings the session's mirror of the rows up to date (stream_mirror.h), and moves the counts
 *    of the last read to the new window (window_counts.h).
 *
 * 3. It mines the mirror's window, and keeps the counts. If the last counts failed because a rare
 *    episode became frequent, the new ones also extend rarer episodes, so that this happens less
 *    often.
 *
 * 4. If there is no room for a mirror, it loads the window and mines it as episodes() would.
 */
#include "postgres.h"

#include "episode/mine/results.h"
#include "episode/stream/stream_cache.h"
#include "episode/stream/stream_read.h"

#define THRESHOLD_DIVISOR 4

/* A lower threshold is given up if it takes so many times the steps, and so many more. */
#define MOST_STEP_GROWTH 8
#define SPARE_STEPS 10000000

static void
answer_from_mirror(StreamCache *cache, void *state, Budget *work)
{
	const Stream *stream = state;
	StreamMirror *mirror = cache->mirror;
	KeptEvents *kept = mirror->kept;
	Stretch window = {kept->end - (uint32) stream->window_events, kept->end};
	Effort effort = effort_create(progress_create());

	if (mirror->counts)
		stream_mirror_move_counts(mirror, window, work);
	if (mirror->counts && window_counts_lack_episodes(mirror->counts))
	{
		if (cache->may_lower_threshold)
		{
			cache->threshold /= THRESHOLD_DIVISOR;
			effort.limit =
				Min(effort.limit, mirror->counts->steps * MOST_STEP_GROWTH + SPARE_STEPS);
		}
		stream_mirror_free_counts(mirror);
	}
	if (mirror->counts == NULL)
		mirror->counts = window_counts_create(kept, window, stream->request.wanted,
											  cache->threshold, &effort, work);

	uint32 count = name_set_count(&kept->activities);
	Value *names = budget_array(work, Value, count);

	for (uint32 activity = 0; activity < count; activity++)
		names[activity] = name_set_name(&kept->activities, activity);
	cache->answer_budget = budget_create_part(cache->budget);
	cache->answer =
		stream_answer_create(mirror->counts->common.tree, mirror->counts->supports,
							 stream->request.wanted.min_support, names, cache->answer_budget);
}

/* Only the kept rows order each other, so that a mirror finds the same order. */
static StreamAnswer
mine_stored_window(const Stream *stream, Budget *budget)
{
	EpisodeRequest request = stream_read_request(stream);
	LoadedRows stored = stream_rows_begin(stream, rows_create(budget, progress_create()));
	EventRows *rows = stored.rows;
	uint32 kept = 0;

	stream_rows_load(stream, &stored, stream->first_place, stream->next_place);

	Moment *stamps = budget_array(budget, Moment, rows->count);

	for (uint32 row = 0; row < rows->count; row++)
		if (stored.states[row].state == ROW_KEPT)
		{
			stamps[kept] = stored.states[row].stamp;
			rows->rows[kept++] = rows->rows[row];
		}
	rows->count = kept;
	budget_free(budget, stored.states);
	if (kept < stream->window_events)
		stream_refuse_damaged(stream, psprintf("has only %u of the %lld events of its window", kept,
											   (long long) stream->window_events));

	OrderedEvents *ordered = request_order(&request, rows);
	uint32 *order =
		lamport_sort(ordered->causality,
					 lamport_stamps(ordered->causality, lamport_unit(stream->decimals), stamps));
	Poset *poset = poset_make(ordered->maker, order + (kept - stream->window_events),
							  (uint32) stream->window_events, budget);

	return (StreamAnswer){mine(&poset, 1, request.wanted, ordered->effort),
						  unconstify(Value *, rows->activity_names)};
}

void
stream_read(ResultSet *result, const Stream *stream, Budget *budget)
{
	if (stream->window_events == 0)
		return;

	StreamCache *cache = stream_cache_open(stream);
	StreamAnswer answer;

	if (cache &&
		(cache->answer_budget || stream_cache_use_mirror(cache, stream, answer_from_mirror,
														 unconstify(Stream *, stream), budget)))
		answer = cache->answer;
	else
		answer = mine_stored_window(stream, budget);
	if (cache && cache->answer_budget == NULL)
	{
		cache->answer_budget = budget_create_part(cache->budget);
		cache->answer = stream_answer_create(answer.tree, NULL, stream->request.wanted.min_support,
											 answer.activity_names, cache->answer_budget);
	}
	return_episodes(result, answer.tree, answer.activity_names, &stream->request);
	if (cache)
		stream_cache_close(cache, stream);
}
