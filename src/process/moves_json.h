/*
 * An alignment's moves as JSON: [{"kind": "match", "activity": "a"}, ...].
 */
#ifndef EVENTMINE_MOVES_JSON_H
#define EVENTMINE_MOVES_JSON_H

#include "process/aligner.h"

typedef struct MovesJson
{
	const CostedNet *net;
	Jsonb **objects; /* by activity and kind, made when first needed */
} MovesJson;

extern const char *move_kind_name(MoveKind kind);

extern MovesJson moves_json_begin(const CostedNet *net);

/* The array is in the current context. */
extern Jsonb *moves_json(MovesJson *json, const Alignment *alignment);

#endif
