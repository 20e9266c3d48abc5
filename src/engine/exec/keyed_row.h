/*
 * The one form in which the engine keeps a row: in memory, in shared memory and in temporary files.
 *
 * A row is this header, a body and a key. The engine reads only the header and the key, and the
 * body is its writer's own. A row holds no pointers, and each of its parts is a multiple of eight
 * bytes, so rows lie end to end and can be read where they are.
 */
#ifndef EVENTMINE_KEYED_ROW_H
#define EVENTMINE_KEYED_ROW_H

#include "base/memory/budget.h"
#include "base/memory/value.h"

typedef struct KeyedRow
{
	uint32 size; /* in bytes, of all three parts */
	uint32 key_length;
	uint64 number; /* of a source's row, its place in source order from 0; it breaks every tie */
} KeyedRow;

#define ROW_ALIGN(bytes) TYPEALIGN(sizeof(uint64), bytes)
#define MAX_KEYED_ROW_BYTES ((Size) 2 * 1024 * 1024 * 1024)

/* Rows that lie end to end. VALUE_READABLE_BYTES may be read past the last. */
typedef struct RowBlock
{
	char *data;
	Size bytes;
	Size capacity;
	uint32 count;
} RowBlock;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first `row` is being declared. */
#define for_each_row(row, block)                                                                   \
	for (KeyedRow *row = (KeyedRow *) (block)->data;                                               \
		 (uintptr_t) (row) < (uintptr_t) (block)->data + (block)->bytes;                           \
		 (row) = (KeyedRow *) ((char *) (row) + (row)->size))
/* NOLINTEND(bugprone-macro-parentheses) */

extern void keyed_row_refuse_size(void) __attribute__((noreturn));

static inline Size
keyed_row_size(Size body_bytes, Value key)
{
	Size size = sizeof(KeyedRow) + body_bytes + ROW_ALIGN((Size) key.length);

	Assert(body_bytes == ROW_ALIGN(body_bytes));
	if (unlikely(size > MAX_KEYED_ROW_BYTES))
		keyed_row_refuse_size();
	return size;
}

/* Writes the header and the key. The caller must fill every byte of the body. */
static pg_attribute_always_inline KeyedRow *
keyed_row_begin(char *room, Size size, Value key, uint64 number)
{
	KeyedRow *row = (KeyedRow *) room;

	*row = (KeyedRow){(uint32) size, key.length, number};
	if (key.length == sizeof(uint64))
		memcpy(room + size - sizeof(uint64), key.data, sizeof(uint64));
	else if (key.length > 0)
	{
		memset(room + size - sizeof(uint64), 0, sizeof(uint64));
		memcpy(room + size - ROW_ALIGN(key.length), key.data, key.length);
	}
	return row;
}

static inline void *
keyed_row_body(const KeyedRow *row)
{
	return (void *) (row + 1);
}

static inline Size
keyed_row_body_bytes(const KeyedRow *row)
{
	return row->size - sizeof(KeyedRow) - ROW_ALIGN(row->key_length);
}

static inline Value
keyed_row_key(const KeyedRow *row)
{
	return (Value){.data = (const char *) row + row->size - ROW_ALIGN(row->key_length),
				   .length = row->key_length};
}

/* Makes room for so many bytes in all. The rows may move. */
extern void row_block_reserve(RowBlock *block, Budget *budget, Size bytes);
extern void row_block_free(RowBlock *block, Budget *budget);

/* Returns room for one more row. */
static inline char *
row_block_append(RowBlock *block, Budget *budget, Size size)
{
	if (unlikely(block->bytes + size > block->capacity))
		row_block_reserve(block, budget, Max(block->bytes + size, 2 * block->capacity));

	char *room = block->data + block->bytes;

	block->bytes += size;
	block->count++;
	return room;
}

/* Returns the copy. The row must not lie in this block, which may move. */
static inline KeyedRow *
row_block_add_copy(RowBlock *block, Budget *budget, const KeyedRow *row)
{
	return memcpy(row_block_append(block, budget, row->size), row, row->size);
}

static inline void
row_block_clear(RowBlock *block)
{
	block->bytes = 0;
	block->count = 0;
}

#endif
