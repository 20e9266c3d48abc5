#include "postgres.h"

#include "miscadmin.h"

#include "core/temp_file.h"

#define BUFFILE_MEMORY (TEMP_FILE_MEMORY - sizeof(TempFile))

TempFile *
temp_file_create(Budget *budget)
{
	TempFile *file = budget_alloc(budget, sizeof(TempFile));
	MemoryContext caller = MemoryContextSwitchTo(budget->context);

	budget_charge(budget, BUFFILE_MEMORY);
	*file = (TempFile){.budget = budget, .file = BufFileCreateTemp(false), .end = BLCKSZ};
	MemoryContextSwitchTo(caller);
	return file;
}

void
temp_file_close(TempFile *file)
{
	BufFileClose(file->file);
	budget_refund(file->budget, BUFFILE_MEMORY);
	budget_free(file->budget, file);
}

static void
flush(TempFile *file)
{
	CHECK_FOR_INTERRUPTS();
	BufFileWrite(file->file, file->buffer, file->next);
	file->bytes += file->next;
	file->next = 0;
}

void
temp_file_rewind(TempFile *file)
{
	if (!file->is_reading)
		flush(file);
	if (BufFileSeek(file->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not rewind a temporary file"));
	file->is_reading = true;
	file->unread = file->bytes;
	file->next = file->end = 0;
}

void
temp_file_write_across(TempFile *file, const char *data, Size bytes)
{
	while (bytes > 0)
	{
		if (file->next == file->end)
			flush(file);

		Size part = Min(bytes, file->end - file->next);

		memcpy(file->buffer + file->next, data, part);
		file->next += part;
		data += part;
		bytes -= part;
	}
}

static void
refill(TempFile *file)
{
	CHECK_FOR_INTERRUPTS();
	file->next = 0;
	file->end = Min(file->unread, BLCKSZ);
	file->unread -= file->end;
	if (file->end == 0 || BufFileRead(file->file, file->buffer, file->end) != file->end)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a temporary file is cut short"));
}

void
temp_file_read_across(TempFile *file, char *data, Size bytes)
{
	while (bytes > 0)
	{
		if (file->next == file->end)
			refill(file);

		Size part = Min(bytes, file->end - file->next);

		memcpy(data, file->buffer + file->next, part);
		file->next += part;
		data += part;
		bytes -= part;
	}
}
