// A YAML file as a tree in the job's arena, each node with its place.
#ifndef TL_HW_YAML_TREE_H
#define TL_HW_YAML_TREE_H

#include "support/job.h"

typedef enum { TL_YAML_SCALAR, TL_YAML_LIST, TL_YAML_MAP } tl_yaml_kind;

typedef struct tl_yaml {
  tl_yaml_kind kind;
  tl_location location;
  const char *text;                      // of a scalar; otherwise ""
  TL_LIST(const struct tl_yaml *) items; // of a map: each key, then its value
} tl_yaml;

// Its first document. An alias is the node that it names, so the tree may have circles.
bool tl_yaml_read(tl_job *job, const char *path, const tl_yaml **root);
// NULL if the node is no map, or lacks the key.
const tl_yaml *tl_yaml_get(const tl_yaml *map, const char *key);

#endif
