/*
 * Matches a pattern against groups of rows, one group at a time. Within a group each row goes to
 * its partition, and windows close as time passes. Nothing of one group affects the next.
 */
#ifndef EVENTMINE_MATCHER_H
#define EVENTMINE_MATCHER_H

#include "pattern/run/windows.h"

typedef struct MatchRequest
{
	const Program *program;
	const RowFormat *format;
	List *key_fields; /* among the record's, or NIL if each group is one partition */

	/*
	 * Counts the rows that any matcher has given to this program. The program's tests remember
	 * their last answers by this number, so it must never repeat.
	 */
	uint64 *position;
	bool is_in_time_order; /* if not, a partition's windows close only by its own rows */
	Horizon horizon;
	bool is_poll; /* so a later call gives what a window that is still open holds */
	SelectionRequest selection;
} MatchRequest;

typedef struct Matcher Matcher;

/* All that it makes lives in the budget. The request must outlast it. */
extern Matcher *matcher_create(const MatchRequest *request, Budget *budget);
extern Selection *matcher_selection(const Matcher *matcher);

/* Takes a group's rows in order. Returns false, and stops, if the row's time goes back. */
extern bool matcher_add_row(Matcher *matcher, const KeyedRow *row);

typedef struct ReplayedRow
{
	bool had_effect; /* if not, the runs that were there before it would be the same without it */
	uint64 vetoes;   /* a bit for each recalled negation that it fits (vetoes.h) */
	uint64 veto_before; /* the position of its partition's last earlier row with a veto, or 0 */
} ReplayedRow;

/* Adds an alert's row, in time order. The row starts no run unless `may_start`. */
extern ReplayedRow matcher_replay_row(Matcher *matcher, const KeyedRow *row, bool may_start);

/* Closes the windows that end by the horizon, gives out the last matches, and frees the runs. */
extern void matcher_end_group(Matcher *matcher);

/*
 * For a call that is bound to fail. From here on the matcher only checks times. It also stops by
 * itself once its matches have more rows than eventmine.max_result_rows.
 */
extern void matcher_stop(Matcher *matcher);

/* Says whether matcher_add_row() can ever return false. */
extern bool matcher_checks_time(const Matcher *matcher);

/* Says whether some result has depended on which of the horizon's two moments is the true one. */
extern bool matcher_is_in_doubt(const Matcher *matcher);

#endif
