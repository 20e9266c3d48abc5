/*
 * Formats that people mistake for CSV or XES, known by their first bytes.
 */
#ifndef EVENTMINE_SIGNATURE_H
#define EVENTMINE_SIGNATURE_H

/* Raises an error that names the format and the cure, if the file begins like one of them. */
extern void signature_refuse_other_formats(const char *start, Size length);
extern void signature_refuse_for_xes(const char *start, Size length);

/* The same for JSON, XML and HTML, in text that has been decoded. */
extern void signature_refuse_markup(const char *start, Size length);

#endif
