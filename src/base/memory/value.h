/*
 * A value is its canonical text: two are equal when their bytes are, whatever their types were.
 */
#ifndef EVENTMINE_VALUE_H
#define EVENTMINE_VALUE_H

#include "base/compat.h"

/* So many bytes from a value's start must be readable, so that a short one loads as two words. */
#define VALUE_READABLE_BYTES 16

typedef struct Value
{
	const char *data; /* not terminated */
	uint32 length;
	uint32 hash; /* set by dictionary_prepare() */
} Value;

/* Takes NULL too. */
static inline Value
value_of_string(const char *string)
{
	return (Value){.data = string, .length = string ? strlen(string) : 0};
}

/* Takes NULL too. The text must not be toasted. */
static inline Value
value_of_text(const text *whole)
{
	return whole ? (Value){.data = VARDATA_ANY(whole), .length = VARSIZE_ANY_EXHDR(whole)}
				 : (Value){0};
}

static inline uint64
load_word(const void *unaligned)
{
	uint64 word;

	memcpy(&word, unaligned, sizeof(word));
	return word;
}

static inline int
value_compare(Value a, Value b)
{
	int order = memcmp(a.data, b.data, Min(a.length, b.length));

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static inline bool
value_is(Value value, const char *word)
{
	return value.length == strlen(word) && memcmp(value.data, word, value.length) == 0;
}

static inline bool
value_is_in_any_case(Value value, const char *word)
{
	return value.length == strlen(word) && pg_strncasecmp(value.data, word, value.length) == 0;
}

/* For values that may have no data. */
static inline int
value_compare_null_last(Value a, Value b)
{
	return a.data && b.data ? value_compare(a, b) : (a.data == NULL) - (b.data == NULL);
}

/*
 * Packed values travel between processes: a length of one byte or five, then the text. A buffer
 * of them must end with VALUE_READABLE_BYTES to spare.
 */
#define VALUE_LONG_MARK 255

static inline Size
value_packed_size(Value value)
{
	return (value.length < VALUE_LONG_MARK ? 1 : 1 + sizeof(uint32)) + value.length;
}

static inline char *
value_pack(char *to, Value value)
{
	*(uint8 *) to++ = (uint8) Min(value.length, VALUE_LONG_MARK);
	if (value.length >= VALUE_LONG_MARK)
	{
		memcpy(to, &value.length, sizeof(uint32));
		to += sizeof(uint32);
	}
	memcpy(to, value.data, value.length);
	return to + value.length;
}

static inline const char *
value_unpack(const char *from, Value *value)
{
	*value = (Value){.length = *(const uint8 *) from++};
	if (value->length == VALUE_LONG_MARK)
	{
		memcpy(&value->length, from, sizeof(uint32));
		from += sizeof(uint32);
	}
	value->data = from;
	return from + value->length;
}

#endif
