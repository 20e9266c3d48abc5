/*
 * Changes to a rewritten query that leave its rows as they are, and bring out values that order
 * them.
 */
#ifndef EVENTMINE_QUERY_EDIT_H
#define EVENTMINE_QUERY_EDIT_H

#include "nodes/parsenodes.h"

/* Returns the place in the range table of the query's only FROM item, or 0. */
extern int query_only_item(const Query *query);

/*
 * `levels` lists the query that has the item, and then the queries around that one. On return it
 * begins at the query that defines the CTE.
 */
extern CommonTableExpr *query_find_cte(const RangeTblEntry *item, List **levels);

/* Says whether its FROM item may gain a column, which would show in a value of the whole row. */
extern bool query_may_add_columns(Query *query);

/* Makes the target, which may be new, an output of the FROM item, and returns a reference to it. */
extern Expr *query_expose(Query *query, TargetEntry *target);

/* A target that is in no select list yet. */
extern TargetEntry *query_hidden_target(Expr *value);

/* Puts a subquery that numbers the rows in the place of the FROM item. */
extern Expr *query_number_rows(Query *query);

/* A set operation can be sorted only by its own columns, so its ORDER BY moves to a level above. */
extern void query_lift_sort(Query *query);

/* Puts a copy of the CTE in the place of an item that names it. */
extern void query_inline_cte(RangeTblEntry *item, const CommonTableExpr *cte);

#endif
