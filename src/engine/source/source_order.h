/*
 * The order that a source's rows have of their own, which breaks ties between events.
 *
 * A query has a stored order if it only filters, projects and appends local tables, VALUES and
 * set-returning functions. Sequential scans keep that order. Other plans may not: an index returns
 * rows in its own order, even a bitmap scan returns an updated row where it used to lie, an IN or
 * EXISTS may become a join, and PostgreSQL's sort is not stable. Such a query is planned again,
 * with each row's position as its last sort key. That is its ctid where it comes from a table,
 * which leaves the planner its indexes, and else a row_number().
 *
 * The functions that take a query need one that has been rewritten, and they change it.
 */
#ifndef EVENTMINE_SOURCE_ORDER_H
#define EVENTMINE_SOURCE_ORDER_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* Says whether the query has a stored order. If so, it now returns rows that tie in that order. */
extern bool source_order_enforce(Query *query);

/* Says whether any level of the query may have an ORDER BY. It changes nothing. */
extern bool source_order_has_sort(Query *query);

/* Lists the tables that hold a table's rows, in the order in which an Append scans them. */
extern List *source_order_tables(Oid table, bool with_descendants);

typedef enum PlanOrder
{
	PLAN_KEEPS_ORDER,
	PLAN_NEEDS_SORT,
	PLAN_LOSES_ORDER /* no sort helps, since another extension's scan may give rows no ctid */
} PlanOrder;

/* Judges the plan of a query that has a stored order, as it was before source_order_enforce(). */
extern PlanOrder source_order_of_plan(const PlannedStmt *statement);

typedef struct OwnSortKey
{
	TargetEntry *target; /* of the query that was given, if not yet in its select list */
	SortGroupClause *clause;
} OwnSortKey;

/*
 * Returns the keys of the ORDER BY that decides the query's order. It may be that of a view or a
 * subquery which the query only filters. Call it before source_order_enforce().
 */
extern List *source_order_sort_keys(Query *query);

#endif
