/*
 * What a PNML file says, before its ids are resolved. Pages are flattened.
 */
#ifndef EVENTMINE_PNML_READER_H
#define EVENTMINE_PNML_READER_H

#include "nodes/pg_list.h"

#include "core/budget.h"

typedef enum PnmlKind
{
	PNML_PLACE,
	PNML_TRANSITION,
	PNML_REFERENCE, /* stands for a node, usually one on another page */
	PNML_ARC,
	PNML_FINAL_MARKING,
	PNML_FINAL_PLACE /* of the final marking before it */
} PnmlKind;

typedef struct PnmlItem
{
	PnmlKind kind;
	unsigned long long line;
	const char *id;     /* of a node */
	const char *source; /* of an arc */
	const char *target; /* of an arc, a reference or a final place */
	const char *name;
	uint32 tokens;       /* at the start, on the arc, or at the end */
	uint32 final_tokens; /* of a place that gives its own */
	bool is_silent;
} PnmlItem;

/* Returns the items in the file's order. `is_utf8` overrides the encoding that it declares. */
extern List *pnml_read(const char *data, Size length, bool is_utf8, Budget *budget);

/* Raises an error about the item's line. */
extern void pnml_refuse(unsigned long long line, const char *problem, const char *hint);

#endif
