#include "support/resource.h"

#include <string.h>

const char *tl_resource_text(const char *path) {
  for (const tl_resource *resource = tl_resources; resource->path; resource++)
    if (!strcmp(resource->path, path))
      return resource->text;
  return NULL;
}
