// Text files built into the library: hw-descriptions/ and every lib/*/resources/.
#ifndef TL_SUPPORT_RESOURCE_H
#define TL_SUPPORT_RESOURCE_H

typedef struct {
  const char *path; // from the project's root
  const char *text;
} tl_resource;

// Sorted by path, and ended by a NULL path.
extern const tl_resource tl_resources[];

// The text, or NULL.
const char *tl_resource_text(const char *path);

#endif
