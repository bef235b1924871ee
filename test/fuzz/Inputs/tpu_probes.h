// Crashes if a wait is for a copy of something while `is_probing` is set.
static int is_probing;

static tl_dma see_wait(tl_dma copy) {
  if (is_probing && copy.source.batches && copy.source.rows && copy.source.columns)
    *(volatile int *)0 = 0;
  return copy;
}

#undef tl_wait
#define tl_wait(copy) TL_CALL(wait, see_wait(copy))
