/*
 * A pointer for each name. The names are copied, and numbered from 0 as they are added.
 */
#ifndef EVENTMINE_NAME_MAP_H
#define EVENTMINE_NAME_MAP_H

#include "miscadmin.h"

#include "base/containers/name_set.h"

typedef struct NameMap
{
	NameSet names;
	void **pointers; /* by the name's number */
	Size capacity;
} NameMap;

static inline void
name_map_init(NameMap *map, Budget *budget)
{
	*map = (NameMap){0};
	name_set_init(&map->names, budget);
}

/* Returns the name's number. A new name's pointer is NULL. */
static inline uint32
name_map_add(NameMap *map, Value name)
{
	uint32 known = name_set_count(&map->names);

	CHECK_FOR_INTERRUPTS();
	budget_reserve(map->names.budget, map->pointers, map->capacity, known + 1);
	map->pointers[known] = NULL;
	return name_set_add(&map->names, name);
}

/* The same, but returns the place of its pointer, which is valid until the next name is added. */
static inline void **
name_map_slot(NameMap *map, Value name)
{
	uint32 number = name_map_add(map, name);

	return &map->pointers[number];
}

#endif
