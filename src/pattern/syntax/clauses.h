/*
 * What follows a pattern's components: WHERE, WITHIN, AFTER MATCH and RETURN, in any order.
 */
#ifndef EVENTMINE_CLAUSES_H
#define EVENTMINE_CLAUSES_H

#include "pattern/syntax/tokens.h"

/* Says whether the token at hand begins one of them. */
extern bool clauses_at_start(const Tokens *tokens);

extern void clauses_parse(Pattern *pattern, Tokens *tokens);

#endif
