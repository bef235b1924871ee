// Tables as spreadsheets and scripts save them.
#ifndef TL_SUPPORT_CSV_H
#define TL_SUPPORT_CSV_H

#include "support/job.h"

typedef struct {
  int line;                    // on which it starts
  TL_LIST(const char *) cells; // without quotes or the spaces around them
} tl_csv_row;

typedef TL_LIST(tl_csv_row) tl_csv_rows;

// Leaves out empty rows and lines that start with '#'. Cells are separated by commas, semicolons
// or tabs: whichever the first line that has any has most of, or as a `sep=;` line says.
bool tl_csv_read(tl_job *job, const char *path, tl_csv_rows *rows);

// Reads a number with a decimal point or comma, and leaves `rest` after it and any spaces. Fails
// for one such as 1,250, which may have either a decimal comma or a thousands separator, unless
// `comma_is_decimal`.
bool tl_csv_number(tl_job *job, tl_location location, const char *cell, bool comma_is_decimal,
                   double *number, const char **rest);
// Whether the cell holds a comma that cannot be a thousands separator.
bool tl_csv_shows_decimal_comma(const char *cell);

#endif
