#include <stdio.h>

int main(void) {
  return puts("tileloom " TL_VERSION) < 0;
}
