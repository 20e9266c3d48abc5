/*
 * A piece of SQL in a pattern, through PostgreSQL's parser.
 *
 * What SQL does not have, such as a[..i-1].price, PREV(a.price) and 80%, is first overwritten by a
 * name of the same length, so errors still point at the right place. In the result each reference
 * is a Param, whose id is the place in `references`, from 1, of the first like it.
 */
#ifndef EVENTMINE_FRAGMENT_H
#define EVENTMINE_FRAGMENT_H

#include "access/tupdesc.h"
#include "nodes/primnodes.h"

#include "base/memory/context_charge.h"
#include "pattern/compile/fields.h"
#include "pattern/syntax/syntax.h"

typedef enum Subscript
{
	SUBSCRIPT_NONE,
	SUBSCRIPT_FIRST,    /* [1] */
	SUBSCRIPT_CURRENT,  /* [i] */
	SUBSCRIPT_PREVIOUS, /* [i-n] */
	SUBSCRIPT_EARLIER,  /* [..i-1] */
	SUBSCRIPT_SO_FAR,   /* [..i] */
	SUBSCRIPT_LAST,     /* [a.LEN] */
	SUBSCRIPT_ALL,      /* [] */
	SUBSCRIPT_LENGTH    /* .LEN, which has no field */
} Subscript;

typedef struct Reference
{
	const char *place;
	int variable;
	Subscript subscript;
	int distance; /* the n of [i-n] */
	int field;
	Node *percentage; /* if set, this is a constant such as 80%, and names no variable */
} Reference;

typedef struct Fragment
{
	const Pattern *pattern;
	TextSpan span;
	char *sql;
	List *references;
} Fragment;

/* Adds the attributes that it names to the fields. The meter's context must be the current one. */
extern Fragment *fragment_scan(const Pattern *pattern, TextSpan span, Fields *fields, Meter *meter);

/* A name that stands alone, as a key does. */
extern Attribute *fragment_attribute(const Pattern *pattern, TextSpan span, const Source *source);

/* These refuse subqueries, window functions, sets and volatile functions. */
extern Node *fragment_condition(const Fragment *fragment, TupleDesc fields);

/* Each is cast as by assignment to its column, unless `columns` is NULL. */
extern List *fragment_expressions(const Fragment *fragment, TupleDesc fields, TupleDesc columns);

static inline const Reference *
fragment_reference(const Fragment *fragment, const Param *param)
{
	return list_nth(fragment->references, param->paramid - 1);
}

static inline bool
subscript_is_list(Subscript subscript)
{
	return subscript == SUBSCRIPT_EARLIER || subscript == SUBSCRIPT_SO_FAR ||
		   subscript == SUBSCRIPT_ALL;
}

#endif
