#include <dlfcn.h>

#include "check.h"

// Runs the test that the argument names.
int main(int count, char** arguments) {
  CHECK(count == 2);
  void (*test)(void) = NULL;
  *(void**)&test = dlsym(dlopen(NULL, RTLD_NOW), arguments[1]);
  if (test == NULL) return 2;
  test();
  return 0;
}
