/*
 * Spells attributes so that pm4py and ProM read every value.
 *
 * pm4py passes over a container, fails on a list within a list, and keeps one value of a repeated
 * key. ProM fails on the standard's spelling of an infinite float.
 */
#ifndef EVENTMINE_XES_FLAT_H
#define EVENTMINE_XES_FLAT_H

#include "store/xes/unique_names.h"
#include "store/xes/xes_node.h"

/* Says whether they need no other spelling, provided that no key repeats. */
extern bool xes_are_flat(const XesNode *first);

/*
 * Gives what is nested a dotted key, with places in a list counted from 0. Of attributes with one
 * key, the last keeps it. Returns new nodes, which share text with the old.
 */
extern XesList xes_flatten(Arena *arena, const XesNode *first);

/* Takes the key, or else the first free one of key_2, key_3 and so on, which is palloc'd. */
extern const char *xes_take_key(UniqueNames *taken, const char *key);
extern void xes_taken_keys_init(UniqueNames *taken, Budget *budget);

#endif
