/*
 * How a pattern is matched: by a nondeterministic automaton with a shared match buffer, as in SASE.
 * docs/patterns.md defines the language and its runs.
 *
 * 1. Set up. The pattern is compiled into automata whose edges carry its conditions, and the source
 *    is planned (search_setup.h). Each worker compiles the pattern again. If an expression is not
 *    parallel safe, there are no workers.
 *
 * 2. Scan. A fold (fold.h) reads the source. Each row that the pattern can use is kept under the
 *    key of its partition (input.h). All the rows of one key are a group. A pattern with no key has
 *    one group. So has one with strict contiguity, where a row breaks the runs of other partitions.
 *
 * 3. Match. Each process claims groups, puts the rows of each in order (sorted_groups.h), and gives
 *    them to its matcher (matcher.h). For each row, a stepper moves the runs that can use it, and
 *    merges runs that have the same future. In a burst they merge even if their windows differ
 *    (crowd.h). The bindings of all runs share one graph (buffer.h), which knows how many it holds.
 *    The selection applies GREEDY and AFTER MATCH SKIP to the matches that are decided, and lists
 *    the rest (selection.h). If the pattern has PREV, each row is first given the values of the
 *    rows before it (lookback.h).
 *
 * 4. Merge. Counts are added up. A listed match is turned into its values at once, and the leader
 *    merges the matches of all the groups by their last rows (match_output.h).
 *
 * A small pattern can have more matches than anyone could list. So a process that has listed
 * MOST_UNCHECKED_ROWS only counts the rest. If the total is within eventmine.max_result_rows, step
 * 3 is done once more, and lists them all.
 *
 * Groups are matched in no fixed order. So a fault in the order of the rows is only noted when it
 * is met, and the earliest of all is raised at the end (order_faults.h).
 *
 * Memory: of a process's share, the batches keep a sixth. The groups, the sort of one large group
 * and the sort of the output take an eighth each, and go on in temporary files. What is left is for
 * the runs of one group and the rows that they hold, which must fit.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "utils/builtins.h"

#include "base/memory/settings.h"
#include "pattern/run/input.h"
#include "pattern/run/lookback.h"
#include "pattern/run/match_search.h"
#include "pattern/run/matcher.h"
#include "pattern/run/order_faults.h"
#include "pattern/run/sorted_groups.h"

#define MOST_UNCHECKED_ROWS 1000000

/* One process's state for a call. It outlasts an attempt with workers that runs short. */
typedef struct SearchCall
{
	Search *search;
	Input *input;
	uint64 position; /* see MatchRequest */
	bool has_given_notices;

	/* These are the leader's. */
	MatchReceiver receiver;
	MemoryContext context; /* for the count */
	Numeric count;
} SearchCall;

/* What one process needs to match its groups. */
typedef struct Matching
{
	Workers *workers;
	MatchRequest request;
	Matcher *matcher;
	Selection *selection;
	SortedGroups *groups;
	OrderFaults faults;
	Lookback *lookback;
	MatchOutput *output; /* NULL if the matches are only counted */
} Matching;

static void
write_call(const void *state, StringInfo out)
{
	search_copy_write(out, ((const SearchCall *) state)->search);
}

static void
read_call(void *state, const Fold *fold, StringInfo in)
{
	((SearchCall *) state)->search = search_copy_read(in, fold->source, fold->plan, fold->budget);
}

static void *
begin_scan(Fold *fold, void *state)
{
	SearchCall *call = state;

	return call->input = input_begin(fold, call->search);
}

/* Without as_of, time has passed until now, or until the last row if that is later. */
static Horizon
find_horizon(const Search *search, Moment last_row)
{
	const SearchRequest *request = &search->request;
	TimestampTz now = GetCurrentTransactionStartTimestamp();
	Timestamp local = now;

	if (search_has_as_of(search) || !search->clock.is_time)
		return (Horizon){request->as_of, request->as_of};
	if (search_has_doubtful_clock(search))
		local =
			DatumGetTimestamp(DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(now)));

	Moment surely = {Min(now, local), 0};
	Moment perhaps = {Max(now, local), 0};

	return (Horizon){moment_is_before(surely, last_row) ? last_row : surely,
					 moment_is_before(perhaps, last_row) ? last_row : perhaps};
}

MatchRequest
search_match_request(const Search *search, const InputRows *rows, uint64 *position)
{
	const SearchRequest *request = &search->request;

	return (MatchRequest){.program = search->program,
						  .format = rows->format,
						  .key_fields = rows->key_fields,
						  .position = position,
						  .is_in_time_order = search_is_in_time_order(search),
						  .horizon = find_horizon(search, rows->last_time),
						  .is_poll = search_is_poll(search),
						  .selection = {.pattern = request->pattern,
										.clock = &search->clock,
										.since = request->since,
										.has_timeouts = request->has_timeouts,
										.is_delayed = pattern_decides_late(request->pattern) ||
													  request->has_timeouts ||
													  search->program->has_trailing_negation,
										.gives_each_row = request->goal == GOAL_EVENTS}};
}

/* Collective. The leader goes first, so that it is the one to refuse a window or a poll. */
static void
settle_clock(Search *search, TimeKind kind, Workers *workers)
{
	if (workers->own != LEADER)
		workers_sync(workers);
	search_set_clock(search, kind);
	if (workers->own == LEADER)
		workers_sync(workers);
}

static void
begin_matching(Matching *matching, Fold *fold, SearchCall *call)
{
	Search *search = call->search;
	const SearchRequest *request = &search->request;
	InputRows rows = input_settle(call->input, fold, &call->has_given_notices);
	Size memory = fold->memory / SEARCH_MEMORY_PARTS;

	if (rows.is_kind_known)
		settle_clock(search, rows.kind, fold->workers);
	matching->workers = fold->workers;
	matching->groups = sorted_groups_open(fold, &rows, memory);
	matching->faults = order_faults_create(search, &rows, fold);
	matching->lookback = lookback_create(&rows, fold->budget);
	matching->output =
		request->goal == GOAL_COUNT
			? NULL
			: match_output_create(search, &rows, call->receiver, fold->workers, memory);
	matching->request = search_match_request(search, &rows, &call->position);
	matching->request.selection.give = matching->output ? match_output_add : NULL;
	matching->request.selection.state = matching->output;
	matching->matcher = matcher_create(&matching->request, fold->budget);
	matching->selection = matcher_selection(matching->matcher);
}

/* Once the call is bound to fail, the rows are read on only to find the earliest fault. */
static void
match_groups(Matching *matching)
{
	Matcher *matcher = matching->matcher;
	OrderFaults *faults = &matching->faults;
	bool may_find_faults = faults->refuses_ties || matcher_checks_time(matcher);
	uint64 rows = 0;

	workers_phase(matching->workers, "matching", "rows");
	while (sorted_groups_next(matching->groups))
	{
		order_faults_begin_group(faults);
		for (const KeyedRow *row; (row = sorted_groups_next_row(matching->groups));)
		{
			if (faults->refuses_ties && !order_faults_check_tie(faults, row))
				matcher_stop(matcher);
			if (!matcher_add_row(matcher, lookback_fill(matching->lookback, row)))
				order_faults_note_time_going_back(faults, row);
			progress_step(matching->workers->progress, rows++);
		}
		matcher_end_group(matcher);
		lookback_end_group(matching->lookback);
		if (!may_find_faults)
			selection_check_size(matching->selection->result_rows);
	}
}

/* Collective. Raises any error that has been put off. Returns false if some were only counted. */
static bool
check_outcome(Matching *matching)
{
	const Selection *selection = matching->selection;
	uint64 result_rows = (uint64) Min(selection->result_rows, setting_max_result_rows + 1.0);
	uint64 doubts = matcher_is_in_doubt(matching->matcher);
	uint64 stops = selection_has_stopped(selection);

	order_faults_raise(&matching->faults);
	workers_sum(matching->workers, &result_rows, 1);
	workers_sum(matching->workers, &doubts, 1);
	if (matching->workers->own == LEADER)
	{
		selection_check_size((double) result_rows);
		if (doubts > 0)
			clock_refuse_doubt("whether a window has closed by now depends on the clock of ts");
	}
	workers_sum(matching->workers, &stops, 1);
	return stops == 0;
}

/* Collective. Returns false if more rows than `most_unchecked` kept it from listing them all. */
static bool
match_once(Matching *matching, double most_unchecked)
{
	selection_begin_pass(matching->selection, most_unchecked);
	if (matching->output)
		match_output_begin(matching->output);
	match_groups(matching);
	return check_outcome(matching);
}

static void
add_up_counts(const Matching *matching, SearchCall *call)
{
	Workers *workers = matching->workers;
	Numeric count = selection_count(matching->selection);
	Contribution *counts = workers_gather(workers, count, VARSIZE(count));

	if (workers->own == LEADER)
	{
		for (int process = LEADER + 1; process < workers->processes; process++)
			count = bindings_add_counts(count, (Numeric) counts[process].data);
		call->count =
			memcpy(MemoryContextAlloc(call->context, VARSIZE(count)), count, VARSIZE(count));
	}
	workers_free_gathered(workers, counts);
}

static void
finish(Fold *fold, void *state)
{
	Matching matching;

	begin_matching(&matching, fold, state);
	if (!match_once(&matching, MOST_UNCHECKED_ROWS))
	{
		sorted_groups_restart(matching.groups);
		(void) match_once(&matching, INFINITY);
	}
	sorted_groups_close(matching.groups);
	if (matching.output)
		match_output_finish(matching.output);
	else
		add_up_counts(&matching, state);
}

static const FoldSteps steps = {.write_call = write_call,
								.read_call = read_call,
								.begin = begin_scan,
								.add_row = input_add_row,
								.finish = finish};

WORKER_MAIN(eventmine_pattern_worker)
{
	fold_serve(toc, &steps, &(SearchCall){0});
}

static void
run_search(SearchCall *call)
{
	const Search *search = call->search;
	Progress *progress = progress_create();

	fold_run(&(FoldRequest){.source = search->request.source,
							.plan = search_plan_read(search, progress),
							.steps = &steps,
							.call = call,
							.worker_main = search_is_parallel_safe(search)
											   ? "eventmine_pattern_worker"
											   : NULL},
			 search->budget, progress);
}

void
search_list(Search *search, MatchReceiver receiver)
{
	Assert(search->request.goal != GOAL_COUNT);
	run_search(&(SearchCall){.search = search, .receiver = receiver});
}

Numeric
search_count(Search *search)
{
	SearchCall call = {.search = search, .context = CurrentMemoryContext};

	Assert(search->request.goal == GOAL_COUNT);
	run_search(&call);
	return call.count;
}
