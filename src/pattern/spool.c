#include "postgres.h"

#include "utils/memutils.h"

#include "pattern/spool.h"

Spool *
spool_create(Budget *budget, Size memory)
{
	Spool *spool = budget_alloc(budget, sizeof(Spool));

	*spool = (Spool){.budget = budget, .limit = memory};
	return spool;
}

void
spool_free(Spool *spool)
{
	if (spool->file)
		BufFileClose(spool->file);
	budget_free(spool->budget, spool->block);
	budget_free(spool->budget, spool);
}

static void
write_block(Spool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->budget->context);

	if (spool->file == NULL)
		spool->file = BufFileCreateTemp(false);
	MemoryContextSwitchTo(caller);
	BufFileWrite(spool->file, &spool->used, sizeof(spool->used));
	BufFileWrite(spool->file, spool->block, spool->used);
	spool->used = 0;
}

SpooledRow *
spool_add(Spool *spool, Size size)
{
	if (size >= MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the values that the pattern reads from one row take more than 1GB"));
	if (unlikely(spool->used + size > spool->capacity))
	{
		if (spool->used > 0 && spool->used + size > spool->limit)
			write_block(spool);
		spool->capacity = Max(Max(spool->capacity, spool->used + size),
							  Min(4 * (spool->used + size) + BLCKSZ, spool->limit));
		spool->block = budget_resize(spool->budget, spool->block, spool->capacity);
	}

	SpooledRow *row = (SpooledRow *) (spool->block + spool->used);

	row->size = (uint32) size;
	spool->used += size;
	spool->rows++;
	return row;
}

void
spool_rewind(Spool *spool)
{
	spool->read = 0;
	if (spool->file == NULL)
		return;
	if (!spool->is_reading)
		write_block(spool);
	spool->is_reading = true;
	spool->used = 0;
	if (BufFileSeek(spool->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not rewind a temporary file"));
}

bool
spool_load(Spool *spool)
{
	Size length;

	if (spool->file == NULL || BufFileRead(spool->file, &length, sizeof(length)) == 0)
		return false;
	if (length > spool->capacity || BufFileRead(spool->file, spool->block, length) != length)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a temporary file is cut short"));
	spool->used = length;
	spool->read = 0;
	return true;
}
