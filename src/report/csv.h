/* Cells of comma-separated values. */
#ifndef REPORT_CSV_H
#define REPORT_CSV_H

#include "base/strbuf.h"

/* One cell. Text may be another's, and a spreadsheet would run what looks like a formula. */
void csv_text(struct strbuf *out, const char *text);

#endif
