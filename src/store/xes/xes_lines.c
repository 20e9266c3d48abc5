#include "postgres.h"

#include "miscadmin.h"

#include "base/file/xml_text.h"
#include "base/dates/date_text.h"
#include "store/xes/xes_lines.h"
#include "store/xes/xes_value.h"
#include "store/xes/xes_writer.h"

typedef struct LineReader
{
	Arena *arena;
	const char *at;
	const char *end;
} LineReader;

/* Returns the end of the text if the character is not there. */
static const char *
find(const char *from, const char *end, char wanted)
{
	const char *found = from < end ? memchr(from, wanted, end - from) : NULL;

	return found ? found : end;
}

static const char *
unescaped(Arena *arena, const char *start, const char *end, uint32 *length)
{
	char *copy = unconstify(char *, xes_copy_text(arena, start, end - start));

	*length = xml_unescape(copy, end - start);
	return copy;
}

/* The writer escapes quotes and angle brackets in values, so each of them here is syntax. */
static XesNode *
read_tag(Arena *arena, const char *name, const char *end)
{
	const char *at = find(name, end, ' ');
	const char *tag = xes_copy_text(arena, name, at - name);
	XesNode *node = xes_node(arena, xes_type_named(tag), NULL, NULL);

	if (node->type == XES_OTHER)
		node->tag = tag;
	for (const char *quote; (quote = find(at, end, '"')) < end;)
	{
		const char *closing = find(quote + 1, end, '"');

		if (strncmp(at, " key=", quote - at) == 0)
			node->key = unescaped(arena, quote + 1, closing, &node->key_length);
		else if (strncmp(at, " value=", quote - at) == 0)
			node->value = unescaped(arena, quote + 1, closing, &node->value_length);
		at = Min(closing + 1, end);
	}
	if (node->value && !xes_read_value(node, node->type == XES_DATE ? date_text_utc() : NULL))
		node->type = XES_STRING;
	return node;
}

static void
read_siblings(LineReader *reader, XesList *nodes)
{
	check_stack_depth();
	for (;;)
	{
		const char *start = find(reader->at, reader->end, '<');
		const char *end = find(start, reader->end, '>');

		CHECK_FOR_INTERRUPTS();
		reader->at = end;
		if (end == reader->end || start[1] == '/')
			return;

		bool is_empty = end[-1] == '/';
		XesNode *node = xes_append(nodes, read_tag(reader->arena, start + 1, end - is_empty));
		XesList children = {0};

		if (!is_empty)
			read_siblings(reader, &children);
		node->children = children.first;
	}
}

void
xes_lines_read(Arena *arena, const char *lines, Size length, XesList *nodes)
{
	LineReader reader = {arena, lines, lines + length};

	read_siblings(&reader, nodes);
}
