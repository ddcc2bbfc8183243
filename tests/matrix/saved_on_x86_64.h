/*
 * Chains of tokens.c, as x86-64 saved them in format version 1. Never write them anew. For a new
 * case, start with an empty text, and the program prints its bytes.
 */
#ifndef MATRIX_SAVED_ON_X86_64_H
#define MATRIX_SAVED_ON_X86_64_H

static const char saved_mirostat_v1[] = "";

static const char saved_mirostat_v2[] = "";

static const char saved_adaptive_p[] = "";

static const char saved_healing[] = "";

static const char saved_turn[] = "";

static const char saved_phrases[] = "";

#endif
