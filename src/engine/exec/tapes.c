#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "utils/wait_event.h"

#include "base/containers/word_packing.h"
#include "engine/exec/tapes.h"

/* The packed words follow. It need not be aligned. */
typedef struct BlockHeader
{
	TapeLink next;
	uint32 rows;
	uint32 words;
	uint32 row_words; /* of the first row, which the others resemble; 0 if it is not packed */
	uint32 unused;
} BlockHeader;

/* A system call moves at most so much, and a cancel is answered in between. */
#define MAX_TRANSFER ((Size) 16 * 1024 * 1024)

void
tape_store_init(TapeStore *store, Budget *budget, Size memory_limit)
{
	*store = (TapeStore){.budget = budget, .memory_limit = memory_limit, .file = -1};
}

void
tape_store_free(TapeStore *store)
{
	if (store->file >= 0)
		FileClose(store->file);
	budget_free(store->budget, store->memory);
	budget_free(store->budget, store->packed);
	tape_store_init(store, store->budget, store->memory_limit);
}

static void
write_to_file(TapeStore *store, uint64 place, char *data, Size bytes)
{
	for (Size done = 0; done < bytes;)
	{
		CHECK_FOR_INTERRUPTS();

		int64 written =
			FileWrite(store->file, data + done, (int) Min(bytes - done, MAX_TRANSFER),
					  (off_t) (place - store->memory_bytes + done), WAIT_EVENT_BUFFILE_WRITE);

		if (written <= 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not write to file \"%s\": %m", FilePathName(store->file)));
		done += written;
	}
}

static void
read_from_file(const TapeStore *store, uint64 place, char *data, Size bytes)
{
	for (Size done = 0; done < bytes;)
	{
		int64 read =
			FileRead(store->file, data + done, (int) Min(bytes - done, MAX_TRANSFER),
					 (off_t) (place - store->memory_bytes + done), WAIT_EVENT_BUFFILE_READ);

		if (read < 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read file \"%s\": %m", FilePathName(store->file)));
		if (read == 0)
			ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
					errmsg("a temporary file is cut short"));
		done += read;
		CHECK_FOR_INTERRUPTS();
	}
}

static inline uint64
first_unwritten(const TapeStore *store)
{
	return store->memory_bytes + store->file_bytes - store->unwritten_bytes;
}

static void
finish_writing(TapeStore *store)
{
	write_to_file(store, first_unwritten(store), store->packed, store->unwritten_bytes);
	store->unwritten_bytes = 0;
}

static char *
room_for_transfer(TapeStore *store, Size bytes)
{
	finish_writing(store);
	if (bytes > store->packed_capacity)
	{
		budget_free(store->budget, store->packed);
		store->packed = budget_alloc(store->budget, bytes);
		store->packed_capacity = bytes;
	}
	return store->packed;
}

/* Once one block has gone to the file, all later ones do, so that places only grow. */
static char *
room_for_block(TapeStore *store, Size bytes)
{
	Size needed = store->memory_bytes + bytes;

	if (store->file < 0 && needed > store->memory_limit)
	{
		ereport(DEBUG1, errmsg_internal("going on in temporary files"));
		PrepareTempTablespaces();
		store->file = OpenTemporaryFile(false);
	}
	if (store->file >= 0 && store->unwritten_bytes + bytes > store->packed_capacity)
		return room_for_transfer(store, Max(bytes, store->write_bytes));
	if (store->file >= 0)
		return store->packed + store->unwritten_bytes;
	if (needed > store->memory_capacity)
	{
		store->memory_capacity = Min(Max(needed, 2 * store->memory_capacity), store->memory_limit);
		store->memory = budget_resize(store->budget, store->memory, store->memory_capacity);
	}
	return store->memory + store->memory_bytes;
}

static uint64
take_room(TapeStore *store, Size bytes)
{
	uint64 place = store->memory_bytes + store->file_bytes;

	if (store->file < 0)
		store->memory_bytes += bytes;
	else
	{
		store->unwritten_bytes += bytes;
		store->file_bytes += bytes;
	}
	return place;
}

/* It leaves a word to spare, because tapes_share() copies one past the last piece. */
void *
tape_store_append(TapeStore *store, Size bytes, uint64 *place)
{
	char *room = room_for_block(store, bytes + sizeof(uint64));

	Assert(bytes == ROW_ALIGN(bytes));
	*place = take_room(store, bytes);
	return room;
}

/* The buffer has a word to spare, because unpacking reads a whole word at the end of a block. */
void *
tape_store_fetch(TapeStore *store, uint64 place, Size bytes)
{
	if (place < store->memory_bytes)
		return store->memory + place;
	read_from_file(store, place, room_for_transfer(store, bytes + sizeof(uint64)), bytes);
	return store->packed;
}

static void
write_block(TapeStore *store, Tape *tape, const RowBlock *rows, uint32 row_words, uint32 label)
{
	BlockHeader header = {.rows = rows->count,
						  .words = (uint32) (rows->bytes / sizeof(uint64)),
						  .row_words = row_words};
	char *room = room_for_block(store, sizeof(header) + words_packed_room(header.words));
	Size bytes = sizeof(header);

	if (row_words > 0)
		bytes += words_pack((const uint64 *) rows->data, header.words, row_words,
							(uint8 *) room + sizeof(header));
	else
	{
		memcpy(room + sizeof(header), rows->data, rows->bytes);
		bytes += rows->bytes;
	}

	TapeLink link = {take_room(store, bytes), (uint32) bytes, label};

	memcpy(room, &header, sizeof(header));
	if (tape->rows == 0)
		tape->first = link;
	else if (tape->last_place < store->memory_bytes)
		memcpy(store->memory + tape->last_place, &link, sizeof(link));
	else if (tape->last_place >= first_unwritten(store))
		memcpy(store->packed + (tape->last_place - first_unwritten(store)), &link, sizeof(link));
	else
		write_to_file(store, tape->last_place, (char *) &link, sizeof(link));
	tape->last_place = link.place;
	tape->rows += rows->count;
	tape->bytes += rows->bytes;
}

void
tape_write(TapeStore *store, Tape *tape, const RowBlock *rows, uint32 label)
{
	Assert(rows->count > 0);
	write_block(store, tape, rows, ((const KeyedRow *) rows->data)->size / sizeof(uint64), label);
}

void
tape_write_words(TapeStore *store, Tape *tape, const RowBlock *words)
{
	Assert(words->count > 0);
	write_block(store, tape, words, 0, 0);
}

void
tape_read(TapeStore *store, TapeLink *position, RowBlock *rows)
{
	Assert(!tape_is_at_end(position));
	CHECK_FOR_INTERRUPTS();

	const char *block = tape_store_fetch(store, position->place, position->packed_bytes);
	BlockHeader header;

	memcpy(&header, block, sizeof(header));
	row_block_reserve(rows, store->budget, rows->bytes + header.words * sizeof(uint64));
	if (header.row_words > 0)
		words_unpack((const uint8 *) block + sizeof(header), header.words, header.row_words,
					 (uint64 *) (rows->data + rows->bytes));
	else
		memcpy(rows->data + rows->bytes, block + sizeof(header), header.words * sizeof(uint64));
	rows->bytes += header.words * sizeof(uint64);
	rows->count += header.rows;
	*position = header.next;
}

static File
open_file_of_other(Workers *workers, const char *path)
{
	File file = PathNameOpenTemporaryFile(path, O_RDONLY);

	if (file < 0)
		workers_await_failure(workers);
	return file;
}

/*
 * Each process opens the others' files by their names. A SharedFileSet would do the same, but needs
 * a shared memory segment from before the first block, when it is not known if workers will start.
 */
SharedTapes
tapes_share(Workers *workers, TapeStore *store)
{
	finish_writing(store);

	/* Unpacking reads a whole word where the last block may have less. */
	Size spare = store->memory_bytes > 0 ? sizeof(uint64) : 0;
	char *path = store->file >= 0 ? FilePathName(store->file) : NULL;
	Contribution *paths = workers_gather(workers, path, path ? strlen(path) + 1 : 0);
	SharedTapes shared = {.workers = workers,
						  .stores = budget_array(workers->budget, TapeStore, workers->processes),
						  .memories =
							  workers_gather(workers, store->memory, store->memory_bytes + spare)};

	for (int process = 0; process < workers->processes; process++)
	{
		TapeStore *view = &shared.stores[process];
		const Contribution *memory = &shared.memories[process];

		tape_store_init(view, workers->budget, 0);
		view->memory = memory->data;
		view->memory_bytes = memory->bytes > 0 ? memory->bytes - sizeof(uint64) : 0;
		if (process == workers->own)
			view->file = store->file;
		else if (paths[process].bytes > 0)
			view->file = open_file_of_other(workers, paths[process].data);
	}
	workers_free_gathered(workers, paths);
	return shared;
}

void
tapes_free_private_copy(const SharedTapes *shared, TapeStore *store)
{
	if (shared->workers->processes == 1)
		return;
	budget_free(store->budget, store->memory);
	store->memory = NULL;
}

void
tapes_unshare(SharedTapes *shared)
{
	Workers *workers = shared->workers;

	for (int process = 0; process < workers->processes; process++)
	{
		TapeStore *view = &shared->stores[process];

		if (process != workers->own && view->file >= 0)
			FileClose(view->file);
		budget_free(workers->budget, view->packed);
	}
	budget_free(workers->budget, shared->stores);
	workers_free_gathered(workers, shared->memories);
	workers_sync(workers);
}
