// Each *_test.c is one program, run from the project's root.
#ifndef TL_TEST_UNIT_H
#define TL_TEST_UNIT_H

#include <check.h>

void tl_add_tests(TCase *tests);

#endif
