/*
 * Folds a source of links, on the engine of exec/fold.h: first by its events, and then by its
 * objects, each of which is a case. object_links.c describes the steps.
 *
 * A feature gives a task, which every process runs, and which calls one of the two folds once.
 */
#ifndef EVENTMINE_OBJECT_LINKS_H
#define EVENTMINE_OBJECT_LINKS_H

#include "engine/cases/traces.h"
#include "process/object/link_scan.h"

/* Numbered bytewise. The null name, if there is one, is last and has no data. */
typedef struct LinkNames
{
	const Value *names;
	uint32 count;
	const uint32 *of_pair;
} LinkNames;

typedef struct Links
{
	Workers *workers;
	Budget *budget;
	Size memory; /* this process's share, of which either fold takes up to three quarters */

	/* The pairs of a type and an activity that occur, numbered by type and then by activity. */
	uint32 pair_count;
	LinkNames types;
	LinkNames activities;

	struct LinkCall *call;
	const Fold *fold;
	RowComparison order;
	bool has_times;
} Links;

typedef struct ObjectLink
{
	const KeyedRow *run;
	uint32 row; /* its number in the source */
	uint32 pair;
} ObjectLink;

/* An event, with each of its objects once. It is valid only during the call that gets it. */
typedef struct ObjectEvent
{
	uint32 number; /* that of its first row, which tells it from every other */
	uint32 count;
	const ObjectLink *links;
	Value *objects;        /* the key of each link's object */
	const uint32 *of_type; /* how many of those have each type */
} ObjectEvent;

typedef void (*EventHandler)(const ObjectEvent *event, void *state);

/* It may be run again, and has no state in a worker, as a TraceTask does (cases/traces.h). */
typedef void (*LinkTask)(Links *links, void *state);

/* `worker_main` calls links_serve() with the same task. */
extern void links_run(const LinkRequest *request, LinkTask task, void *state,
					  const char *worker_main, Budget *budget);
extern void links_serve(shm_toc *toc, LinkTask task);

/*
 * Collective. It refuses a link with no event, and an event with two activities or times. It
 * counts, in a WARNING, the rows that have no object.
 */
extern void links_fold_events(Links *links, EventHandler handler, void *state);

/*
 * Collective. It does the same, with a handler that may be NULL, and returns the objects for
 * traces_fold(). What those number as activities are the pairs, so their graph has a separate part
 * for each type. If the order does not matter, no tie is refused.
 *
 * An event's identity, if the request wants those, is 0 unless it has another object of the type.
 */
extern Traces *links_fold_objects(Links *links, bool order_matters, EventHandler handler,
								  void *state);

/* An object's key is the number of its type, as a varint, and then its id. */
static inline uint32
object_key_split(Value key, Value *id)
{
	ByteReader in = bytes_open(key, "key of an object");
	uint32 type = (uint32) varint_get(&in);

	*id = (Value){.data = (const char *) in.next, .length = (uint32) bytes_left(&in)};
	return type;
}

static inline uint32
links_type_of(const Links *links, const ObjectLink *link)
{
	return links->types.of_pair[link->pair];
}

#endif
