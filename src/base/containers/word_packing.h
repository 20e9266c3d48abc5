/*
 * Shrinks rows of 64-bit words, at a nanosecond or two a word. Each word is kept as its difference
 * from the word one row above, without the leading zero bytes. Ids, times and small numbers then
 * take a byte or two, and no input grows by more than a sixteenth.
 */
#ifndef EVENTMINE_WORD_PACKING_H
#define EVENTMINE_WORD_PACKING_H

/* The room that either function needs at `packed`, a little more than is ever used. */
static inline Size
words_packed_room(Size count)
{
	return (count + 1) / 2 + (count + 1) * sizeof(uint64);
}

/* A row has `row_words` words, at least one. Returns the packed size. */
extern Size words_pack(const uint64 *words, Size count, Size row_words, uint8 *packed);
extern void words_unpack(const uint8 *packed, Size count, Size row_words, uint64 *words);

#endif
