#include "support/launch.h"

#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>

tl_tensors tl_launch_tensors(tl_arena *arena, const tl_launch *launch) {
  tl_tensors tensors = {0};
  TL_EACH (argument, launch->arguments)
    if (argument->kind == TL_ARGUMENT_TENSOR)
      TL_APPEND(arena, tensors, argument);
  TL_EACH (base, launch->bases)
    TL_APPEND(arena, tensors, base);
  return tensors;
}

int64_t tl_argument_position(const tl_argument *tensor, int64_t index) {
  int64_t position = tensor->offset;
  for (int d = tensor->rank - 1; d >= 0; index /= tensor->shape[d--])
    position += index % tensor->shape[d] * tensor->strides[d];
  return position;
}

int64_t tl_argument_elements(const tl_argument *tensor) {
  int64_t elements = 1;
  for (int d = 0; d < tensor->rank; d++)
    elements = tl_multiply(elements, tensor->shape[d]);
  return elements;
}

bool tl_argument_is_dense(const tl_argument *tensor) {
  int64_t stride = 1;
  for (int d = tensor->rank - 1; d >= 0; d--) {
    if (tensor->shape[d] > 1 && tensor->strides[d] != stride)
      return false;
    stride = tl_multiply(stride, tensor->shape[d]);
  }
  return true;
}

bool tl_is_name_character(char character) {
  unsigned char code = character;
  return isalnum(code) || code == '_' || code == '.' || code >= 0x80;
}

const char *tl_format_shape(tl_arena *arena, const int64_t *shape, int rank) {
  tl_text text = {arena};
  for (int d = 0; d < rank; d++) {
    tl_text_print(&text, "%s", d ? ", " : "");
    if (shape[d] == TL_DYNAMIC)
      tl_text_print(&text, "\"?\"");
    else
      tl_text_print(&text, "%lld", (long long)shape[d]);
  }
  return tl_format(arena, "[%s]", tl_text_string(&text));
}

// Blanks are strings that are no numbers, so a launch that still has one is refused.
static void print_blank(tl_text *text, const tl_parameter *parameter) {
  const char *type = tl_dtype_name(parameter->type);
  if (parameter->kind == TL_PARAMETER_SCALAR && parameter->divisibility > 1) {
    tl_text_print(text, "\"? %s, a multiple of %lld\"", type, (long long)parameter->divisibility);
  } else if (parameter->kind == TL_PARAMETER_SCALAR) {
    tl_text_print(text, "\"? %s\"", type);
  } else {
    bool shaped = parameter->kind == TL_PARAMETER_SHAPED;
    int rank = shaped || parameter->rank ? parameter->rank : 1;
    int64_t shape[TL_MAX_RANK];
    for (int d = 0; d < rank; d++)
      shape[d] = shaped ? parameter->shape[d] : TL_DYNAMIC;
    tl_text_print(text, "{\"dtype\": \"%s\", \"shape\": %s}", type,
                  tl_format_shape(text->arena, shape, rank));
  }
}

const char *tl_launch_template(tl_arena *arena, const tl_signature *signature) {
  tl_text text = {arena};
  const char *separator = "";
  tl_text_print(&text, "{\n  \"version\": 1,\n%s  \"args\": {",
                signature->has_grid ? "  \"grid\": [\"?\", 1, 1],\n" : "");
  TL_EACH (parameter, signature->parameters) {
    if (parameter->kind > TL_PARAMETER_SHAPED)
      continue;
    tl_text_print(&text, "%s\n    \"%s\": ", separator, parameter->name);
    print_blank(&text, parameter);
    separator = ",";
  }
  tl_text_print(&text, "\n  }\n}\n");
  return tl_text_string(&text);
}
