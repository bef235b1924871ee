// Descriptions made from other tools' files.
#ifndef TL_HW_IMPORT_H
#define TL_HW_IMPORT_H

#include "support/job.h"

// From Tenstorrent's SoC descriptor, which gives places and sizes. The XML extends `base` for all
// else or, if that is NULL, the shipped hardware of the descriptor's architecture.
bool tl_import_soc_descriptor(tl_job *job, const char *path, const char *base, const char **xml);

#endif
