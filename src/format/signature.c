#include "postgres.h"

#include "format/signature.h"

#define SAVE_AS "Save the sheet as CSV."
#define UNPACK "Unpack it first. Of compressed files, only gzip is read."
#define EXPORT "Export the data as CSV."

typedef struct Signature
{
	Size offset;
	const char *bytes;
	Size length;
	const char *format;
	const char *cure;
} Signature;

#define BYTES(literal) literal, sizeof(literal) - 1

/* Each is long enough that no header begins with it. */
static const Signature signatures[] = {
	{0, BYTES("PK\x03\x04"), "a zip archive, or a spreadsheet such as xlsx or ods",
	 "Save the sheet as CSV, or unpack the archive."},
	{0, BYTES("\xd0\xcf\x11\xe0\xa1\xb1"), "an Excel spreadsheet (xls, or xlsx with a password)",
	 SAVE_AS},
	{0, BYTES("\x1f\x8b"), "gzip inside gzip", "Compress it only once."},
	{4, BYTES("1AY&SY"), "compressed with bzip2", UNPACK},
	{0, BYTES("\xfd\x37zXZ\0"), "compressed with xz", UNPACK},
	{0, BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK},
	{0, BYTES("\x04\x22\x4d\x18"), "compressed with lz4", UNPACK},
	{0, BYTES("7z\xbc\xaf"), "a 7z archive", UNPACK},
	{0, BYTES("Rar!\x1a"), "a rar archive", UNPACK},
	{257, BYTES("ustar\0"), "a tar archive", UNPACK},
	{257, BYTES("ustar  \0"), "a tar archive", UNPACK},
	{0, BYTES("PAR1\x15"), "Parquet", EXPORT},
	{0, BYTES("ARROW1\0"), "Arrow", EXPORT},
	{0, BYTES("SQLite format 3\0"), "an SQLite database", EXPORT},
	{0, BYTES("%PDF-"), "a PDF document", EXPORT},
	{0, BYTES("<?xml "), "XML", EXPORT},
	{0, BYTES("<!DOCTYPE "), "HTML", EXPORT},
	{0, BYTES("<!doctype "), "HTML", EXPORT},
	{0, BYTES("<html"), "HTML", EXPORT},
	{0, BYTES("{\""), "JSON", EXPORT},
	{0, BYTES("[{\""), "JSON", EXPORT},
	{0, BYTES("\xff\xfe\0\0"), "UTF-32", "Save it as UTF-8."},
	{0, BYTES("\0\0\xfe\xff"), "UTF-32", "Save it as UTF-8."},
};

void
signature_refuse_other_formats(const char *start, Size length)
{
	for (Size i = 0; i < lengthof(signatures); i++)
	{
		const Signature *signature = &signatures[i];

		if (signature->offset + signature->length <= length &&
			memcmp(start + signature->offset, signature->bytes, signature->length) == 0)
			ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
					errmsg("the file cannot be read as CSV: it is %s", signature->format),
					errhint("%s", signature->cure));
	}
}
