/*
 * Takes sets of matches as they are decided, applies GREEDY, AFTER MATCH SKIP and since, and gives
 * out the rest in order.
 */
#ifndef EVENTMINE_SELECTION_H
#define EVENTMINE_SELECTION_H

#include "base/memory/settings.h"
#include "pattern/compile/clock.h"
#include "pattern/run/buffer.h"

typedef struct Match
{
	Chain *chain;
	Moment decided_at;
	bool is_complete;
} Match;

typedef struct SelectionRequest
{
	const Pattern *pattern;
	const Clock *clock;
	Moment since;
	bool has_timeouts;
	bool is_delayed; /* a match may be decided after one with a later last row */

	/* With no `give`, matches are only counted. */
	void (*give)(void *state, const Match *match);
	void *state;
	bool gives_each_row;

	/* May be NULL. At a poll's end it gets the position of each row that may yet start a match. */
	void (*note_open_start)(void *state, uint64 position);
	void *open_state;
} SelectionRequest;

typedef struct Selection
{
	SelectionRequest request;
	MatchBuffer *buffer;
	Bindings counted;   /* when the buffer only counts */
	uint64 chosen;      /* otherwise */
	double result_rows; /* of this pass, whether they were given out or not */
	double most_given;  /* past so many result rows, it only counts them */
	Match *waiting;
	Size waiting_count;
	Size waiting_capacity;
	Size next_flush; /* the count at which sorting them is worth it again */
	struct Visit *visits;
	Size visit_count;
	Size visit_capacity;
} Selection;

extern Selection *selection_create(const SelectionRequest *request, MatchBuffer *buffer);

/* Comes before each pass over the rows. It gives out no more result rows than `most_given`. */
extern void selection_begin_pass(Selection *selection, double most_given);

/*
 * Takes over matches that are decided at this time. NO_MOMENT means at their last rows, and
 * LAST_MOMENT when their windows close, which must be after `since`. If the pattern chooses among
 * its matches, any that are longer than the window are passed over.
 */
extern void selection_decide(Selection *selection, Bindings matches, Moment time,
							 bool are_complete);

/*
 * Is shown the bindings that are still undecided at the end of a poll, after all that are decided.
 * It passes over those whose windows have closed by `time`.
 */
extern void selection_leave_open(Selection *selection, Bindings open, Moment time);

/* Gives out those waiting matches that no match decided after this time can come before. */
extern void selection_flush(Selection *selection, Moment time);

/* Only with no `give`. The result is in the current context, or in the selection. */
extern Numeric selection_count(const Selection *selection);

static inline bool
selection_wants(const Selection *selection, Moment decided_at)
{
	Moment since = selection->request.since;

	return moment_compare(since, NO_MOMENT) == 0 || moment_is_before(since, decided_at);
}

/* Says whether GREEDY or a skip has ruled out any further match from this row. */
static inline bool
row_is_passed(const Row *first)
{
	return first->starts_a_match || first->position <= first->partition->passed;
}

/* Says whether it has stopped giving out matches in this pass. */
static inline bool
selection_has_stopped(const Selection *selection)
{
	return selection->result_rows > selection->most_given;
}

static inline bool
selection_is_too_large(const Selection *selection)
{
	return selection->result_rows > setting_max_result_rows;
}

/* Refuses more rows than eventmine.max_result_rows. */
extern void selection_check_size(double result_rows);

#endif
