/*
 * An alert does not store the matcher's runs, whose form is free to change. It stores the few rows
 * from which the matcher builds those runs again.
 *
 * The runs that begin at one row depend on no other run, except through AFTER MATCH SKIP. So it is
 * enough to keep
 *
 * - the first row of each run that is open and that no skip has passed. In a replay only these
 *   rows start runs, so the matches that were kept before need no record of their own;
 * - each later row that one of those runs took or was changed by;
 * - the rows in which a negation may still be looked for. For a leading one that is recalled, those
 *   are only the last that fits it before each of the first rows, and the last of all.
 *
 * The matcher says which rows had an effect on any run, and at the end which first rows are still
 * open. Many of those effects were on runs that have since ended: each payment ended the run of its
 * order. So the chosen rows are replayed once more, with only the open runs, and those that have no
 * effect then are dropped. What is stored thus follows the open runs, and not the window's length.
 *
 * A replay finds again any match of an open run that was decided before the last watermark. The
 * selection passes over those, as in any poll.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pattern/alert/replay.h"

/* A row that may have to be kept. */
typedef struct HeldRow
{
	KeptRow stored; /* its purpose is NOT_KEPT if it is not in the table */
	RowPurpose purpose;
	Moment time;
	Size offset;     /* in the block of rows */
	uint64 position; /* which the matcher gave it */
	ReplayedRow replayed;
	bool is_open;

	/* These are for a row that fits a recalled negation (vetoes.h). */
	bool has_later_veto; /* in its partition */
	uint64 needed_for;   /* the negations for which it is the last veto before some start */
	Moment needed_at;    /* the time of the earliest such start */
} HeldRow;

struct Replay
{
	const Program *program;
	const RowFormat *format;
	const Clock *clock;
	Moment watermark;
	bool is_first_poll;
	KeptRows *kept;
	Budget *budget;

	/* The second matcher finds nothing new, and only thins out the rows. */
	MatchRequest requests[2];
	Matcher *matcher;
	Matcher *thinner;

	bytea *key; /* of the group at hand */
	RowBlock rows;
	HeldRow *held_rows;
	Size count;
	Size capacity;
	int64 next_place;
};

static int
compare_positions(const void *position, const void *held)
{
	uint64 wanted = *(const uint64 *) position;
	uint64 found = ((const HeldRow *) held)->position;

	return (wanted > found) - (wanted < found);
}

static HeldRow *
find_row(const Replay *replay, uint64 position)
{
	return bsearch(&position, replay->held_rows, replay->count, sizeof(HeldRow), compare_positions);
}

static void
note_open_start(void *replay, uint64 position)
{
	find_row(replay, position)->is_open = true;
}

static Matcher *
create_matcher(Replay *replay, MatchRequest *request)
{
	request->selection.note_open_start = note_open_start;
	request->selection.open_state = replay;

	Matcher *matcher = matcher_create(request, replay->budget);

	selection_begin_pass(matcher_selection(matcher), setting_max_result_rows);
	return matcher;
}

Replay *
replay_create(const MatchRequest *request, KeptRows *kept, Budget *budget)
{
	Replay *replay = budget_alloc(budget, sizeof(Replay));

	*replay = (Replay){.program = request->program,
					   .format = request->format,
					   .clock = request->selection.clock,
					   .watermark = request->horizon.surely,
					   .is_first_poll = moment_compare(request->selection.since, NO_MOMENT) == 0,
					   .kept = kept,
					   .budget = budget,
					   .requests = {*request, *request}};
	replay->requests[1].selection.since = replay->watermark;
	replay->matcher = create_matcher(replay, &replay->requests[0]);
	replay->thinner = create_matcher(replay, &replay->requests[1]);
	return replay;
}

static inline const KeyedRow *
row_of(const Replay *replay, const HeldRow *held)
{
	return (const KeyedRow *) (replay->rows.data + held->offset);
}

static void
match_row(const Replay *replay, Matcher *matcher, HeldRow *held, const KeyedRow *row)
{
	held->replayed = matcher_replay_row(matcher, row, held->purpose == STARTS_RUNS);
	held->position = *replay->requests->position;
	held->is_open = held->has_later_veto = false;
	held->needed_for = 0;
}

/* A leading negation looks one window back from a run that may itself be a window old. */
static bool
is_out_of_reach(const Replay *replay, Moment time)
{
	Moment reach = clock_deadline(replay->clock, time);

	if (replay->program->has_leading_negation)
		reach = clock_deadline(replay->clock, reach);
	return !moment_is_before(replay->watermark, reach);
}

static void
add_row(Replay *replay, const KeptRow *stored, RowPurpose purpose, const KeyedRow *row)
{
	HeldRow held = {.stored = *stored,
					.purpose = purpose,
					.time = row_time(replay->format, row),
					.offset = replay->rows.bytes};

	match_row(replay, replay->matcher, &held, row);
	if (stored->purpose == NOT_KEPT && is_out_of_reach(replay, held.time))
		return;
	(void) row_append_copy(&replay->rows, replay->budget, row, keyed_row_body_bytes(row));
	budget_reserve(replay->budget, replay->held_rows, replay->capacity, replay->count + 1);
	replay->held_rows[replay->count++] = held;
}

static void
add_stored_row(void *state, const KeptRow *stored, const KeyedRow *row)
{
	Replay *replay = state;

	replay->next_place = stored->place + 1;
	add_row(replay, stored, stored->purpose, row);
}

void
replay_begin_group(Replay *replay, const bytea *key)
{
	replay->key =
		memcpy(budget_resize(replay->budget, replay->key, VARSIZE_ANY(key)), key, VARSIZE_ANY(key));
	replay->count = 0;
	replay->next_place = 0;
	row_block_clear(&replay->rows);
	if (!replay->is_first_poll)
		kept_rows_read(replay->kept, replay->key, add_stored_row, replay);
}

void
replay_add_row(Replay *replay, const KeyedRow *row)
{
	add_row(replay, &(KeptRow){.place = replay->next_place++}, STARTS_RUNS, row);
}

/* Says whether the row lies where a negation has been, or may still be, looked for. */
static bool
is_in_history(const Replay *replay, const HeldRow *held, Moment first_open)
{
	const Program *program = replay->program;

	if (!program->goes_in_history[*row_type(replay->format, row_of(replay, held))] &&
		!program->searches_contiguously)
		return false;
	return program->searches_back
			   ? moment_is_before(first_open, clock_deadline(replay->clock, held->time))
			   : !moment_is_before(held->time, first_open);
}

static void
pass_on_need(HeldRow *veto, uint64 negations, Moment time)
{
	if (veto == NULL || negations == 0)
		return;
	if (veto->needed_for == 0 || moment_is_before(time, veto->needed_at))
		veto->needed_at = time;
	veto->needed_for |= negations;
}

/*
 * Each start, open or still to come, needs the last veto of each negation before it. That need is
 * passed back from veto to veto within a partition, since a group may have several partitions.
 */
static void
find_needed_vetoes(Replay *replay)
{
	for (Size i = replay->count; i-- > 0;)
	{
		HeldRow *held = &replay->held_rows[i];
		uint64 vetoes = held->replayed.vetoes;
		HeldRow *before =
			held->replayed.veto_before != 0 ? find_row(replay, held->replayed.veto_before) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (held->is_open)
			pass_on_need(before, PG_UINT64_MAX, held->time);
		if (vetoes == 0)
			continue;
		if (!held->has_later_veto)
			pass_on_need(held, PG_UINT64_MAX, replay->watermark);
		pass_on_need(before, held->needed_for & ~vetoes, held->needed_at);
		if (before)
			before->has_later_veto = true;
	}
}

static bool
is_needed_veto(const Replay *replay, const HeldRow *held)
{
	return (held->needed_for & held->replayed.vetoes) != 0 &&
		   moment_is_before(held->needed_at, clock_deadline(replay->clock, held->time));
}

/* Drops the rows that no open run needs. Returns true if a replay might drop more. */
static bool
drop_needless(Replay *replay)
{
	Size first_open = 0;
	Size count = 0;
	bool may_drop_more = false;

	while (first_open < replay->count && !replay->held_rows[first_open].is_open)
		first_open++;

	Moment since =
		first_open < replay->count ? replay->held_rows[first_open].time : replay->watermark;

	find_needed_vetoes(replay);
	for (Size i = 0; i < replay->count; i++)
	{
		HeldRow held = replay->held_rows[i];
		bool has_moved_runs = held.replayed.had_effect && i > first_open;

		CHECK_FOR_INTERRUPTS();
		may_drop_more |= has_moved_runs && !held.is_open;
		held.purpose = held.is_open ? STARTS_RUNS : MOVES_RUNS;
		if (held.is_open || has_moved_runs || is_needed_veto(replay, &held) ||
			is_in_history(replay, &held, since))
			replay->held_rows[count++] = held;
		else if (held.stored.purpose != NOT_KEPT)
			kept_rows_remove(replay->kept, &held.stored);
	}
	replay->count = count;
	return may_drop_more;
}

static void
end_matching(Matcher *matcher)
{
	matcher_end_group(matcher);
	selection_check_size(matcher_selection(matcher)->result_rows);
}

/* The first watermark at which the row's window has closed, unless this one is past that. */
static TimestampTz
due_time(const Replay *replay, const HeldRow *held)
{
	Moment deadline = clock_deadline(replay->clock, held->time);

	if (!moment_is_before(replay->watermark, deadline) || !IS_VALID_TIMESTAMP(deadline.whole))
		return DT_NOEND;
	return deadline.whole + (deadline.fraction > 0);
}

static void
store(Replay *replay, const HeldRow *held)
{
	const KeptRow *stored = &held->stored;
	KeptRow wanted = {
		.place = stored->place, .purpose = held->purpose, .due = due_time(replay, held)};

	CHECK_FOR_INTERRUPTS();
	if (stored->purpose == wanted.purpose && stored->due == wanted.due)
		return;
	if (stored->purpose != NOT_KEPT)
		kept_rows_remove(replay->kept, stored);
	kept_rows_add(replay->kept, replay->key, &wanted, row_of(replay, held));
}

void
replay_end_group(Replay *replay)
{
	end_matching(replay->matcher);
	if (drop_needless(replay))
	{
		for (Size i = 0; i < replay->count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			match_row(replay, replay->thinner, &replay->held_rows[i],
					  row_of(replay, &replay->held_rows[i]));
		}
		end_matching(replay->thinner);
		(void) drop_needless(replay);
	}
	for (Size i = 0; i < replay->count; i++)
		store(replay, &replay->held_rows[i]);
}
