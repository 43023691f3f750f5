/* Words about a machine that several text reports share. */
#ifndef REPORT_MACHINE_TEXT_H
#define REPORT_MACHINE_TEXT_H

#include "model/machine.h"
#include "report/page.h"

/* What was read and what it holds. */
void page_inventory(struct page *page, const struct machine *machine);

/* What the readers had to leave out or assume. */
void page_remarks(struct page *page, const struct machine *machine);

enum tint verdict_tint(gp_verdict verdict);

/* "NIC0 mlx5_0", or "NIC0". NULL for NULL. */
const char *device_label(struct page *page, const struct node *device);

/* "socket 0, NUMA node 1", either half, or NULL. */
const char *locality_text(struct page *page, const struct node *node);

/* A report's first line: "PASS: " or the like, and the text. */
void page_verdict(struct page *page, gp_verdict verdict, const char *text);

#endif
