/*
 * Keeps what a function has made of some arguments, such as a model or a calendar, so that a query
 * prepares each once however many rows it has. All the calls in one query that give the same
 * `prepare` share what it has made, and the arguments may change from row to row.
 *
 * It uses the call's fn_extra. All that is kept is dropped when it has grown by a quarter of the
 * memory that the first object left, and after an error that may have left any of it half changed.
 */
#ifndef EVENTMINE_PREPARED_ARGUMENTS_H
#define EVENTMINE_PREPARED_ARGUMENTS_H

#include "fmgr.h"

#include "base/memory/budget.h"

/* It runs in the budget's context, which has the object and whatever that grows by later. */
typedef void *(*PrepareArguments)(FunctionCallInfo fcinfo, Budget *budget);

/*
 * Returns the object for `count` arguments from `first`, which are of varying length and not null.
 * It is valid until the next call here.
 */
extern void *prepared_arguments(FunctionCallInfo fcinfo, int first, int count,
								PrepareArguments prepare);

/*
 * For a stable function whose result leads to such an argument, as a tree or a forecast does. The
 * planner moves it out of a WITH or a subquery into the calls above, where it would run for each
 * row. This calls it once for each set of arguments instead, while the results fit in a quarter of
 * the memory. The result must be of varying length, and so must any argument passed by reference.
 */
extern Datum prepared_result(FunctionCallInfo fcinfo, PGFunction make);

/*
 * These two surround any change to the object that this call has just been given. PL/pgSQL can
 * catch an error between them and call again, and the object is then prepared anew.
 */
extern void prepared_arguments_begin_change(FunctionCallInfo fcinfo);
extern void prepared_arguments_end_change(FunctionCallInfo fcinfo);

#endif
