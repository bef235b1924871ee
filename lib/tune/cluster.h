// The link to a Dask cluster: a driver process, which is told of tasks' folders and puts the
// replies there.
#ifndef TL_TUNE_CLUSTER_H
#define TL_TUNE_CLUSTER_H

#include "support/job.h"

#include <sys/types.h>

typedef struct {
  pid_t driver;
  int socket; // its standard input
} tl_cluster;

// `driver` is the path of tileloom-cluster.
bool tl_cluster_connect(tl_job *job, const char *driver, const char *address, tl_cluster *cluster);
void tl_cluster_disconnect(tl_cluster *cluster);

// Any thread may call these two. Each is false once the driver has gone.
bool tl_cluster_send(const tl_cluster *cluster, const char *folder);
bool tl_cluster_wait_briefly(const tl_cluster *cluster);

#endif
