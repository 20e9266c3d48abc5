/*
 * The frequent episodes of a stream's window, which share no memory with what they were found in.
 */
#ifndef EVENTMINE_STREAM_ANSWER_H
#define EVENTMINE_STREAM_ANSWER_H

#include "base/memory/value.h"
#include "episode/mine/episode_tree.h"

typedef struct StreamAnswer
{
	EpisodeTree *tree;
	Value *activity_names; /* sorted bytewise */
} StreamAnswer;

/* `supports` is by node, or NULL for the tree's own. The names may be in any order. */
extern StreamAnswer stream_answer_create(const EpisodeTree *tree, const uint32 *supports,
										 uint64 min_support, const Value *names, Budget *budget);

#endif
