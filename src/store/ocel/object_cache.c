#include "postgres.h"

#include "store/log/row_finder.h"
#include "store/ocel/object_cache.h"
#include "store/ocel/ocel_catalog.h"

/* For its entry, its slot and its type, in arrays that may be half empty. */
#define BYTES_PER_OBJECT 64

struct ObjectCache
{
	Budget *budget;
	OcelTypes *types;
	const char *log;
	Size memory;
	Size used;
	NameSet ids;
	uint32 *type_of; /* by an id's number */
	Size capacity;
	RowFinder stored; /* not open until an object has been forgotten */
};

ObjectCache *
object_cache_create(const char *log, OcelTypes *types, Size memory)
{
	Budget *budget = types->keys.budget;
	ObjectCache *cache = budget_alloc(budget, sizeof(ObjectCache));

	*cache = (ObjectCache){.budget = budget, .types = types, .log = log, .memory = memory};
	name_set_init(&cache->ids, budget);
	return cache;
}

static void
forget_all(ObjectCache *cache)
{
	MemoryContext caller = MemoryContextSwitchTo(cache->budget->context);

	dictionary_clear(&cache->ids.dictionary);
	cache->used = 0;
	if (cache->stored.lookup == NULL)
		cache->stored = row_finder_open(ocel_table_name(OCEL_OBJECTS_TABLE), cache->log);
	MemoryContextSwitchTo(caller);
}

/* Returns where the object's type belongs, and whether it has yet to be put there. */
static uint32 *
place_of(ObjectCache *cache, Value id, bool *is_new)
{
	if (cache->used > cache->memory)
		forget_all(cache);

	uint32 count = name_set_count(&cache->ids);
	uint32 number = name_set_add_slowly(&cache->ids, id);

	*is_new = number == count;
	if (*is_new)
	{
		cache->used += BYTES_PER_OBJECT + id.length;
		budget_reserve(cache->budget, cache->type_of, cache->capacity, count + 1);
	}
	return &cache->type_of[number];
}

void
object_cache_add(ObjectCache *cache, Value id, uint32 type)
{
	bool is_new;

	if (cache->stored.lookup == NULL)
		*place_of(cache, id, &is_new) = type;
}

static uint32
look_up(ObjectCache *cache, Value id)
{
	HeapTupleHeader row = row_finder_find(&cache->stored, pnstrdup(id.data, id.length));
	const char *type = row ? row_finder_text(row, "type") : NULL;

	return type ? ocel_types_add(cache->types, OCEL_OBJECT, value_of_string(type)) : NO_VALUE;
}

void
object_cache_prefetch(const ObjectCache *cache, Value id)
{
	char padded[VALUE_READABLE_BYTES] = {0};

	if (id.length < sizeof(padded))
		id.data = memcpy(padded, id.data, id.length);
	(void) dictionary_prepare(&cache->ids.dictionary, id);
}

uint32
object_cache_find(ObjectCache *cache, Value id)
{
	bool is_new;
	uint32 *type = place_of(cache, id, &is_new);

	if (is_new)
		*type = cache->stored.lookup ? look_up(cache, id) : NO_VALUE;
	return *type;
}
