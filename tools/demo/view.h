/* The demo's output: UTF-8 on stdout, in colour on a terminal unless NO_COLOR is set. */
#ifndef VIEW_H
#define VIEW_H

#include "recording.h"
#include "trace.h"

void view_recording(const struct recording *recording);
void view_row(const struct recording *recording, size_t row);
void view_trace(const struct recording *recording, size_t row, const struct trace *trace);

#endif
