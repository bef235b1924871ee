// MLIR holds a type of an unknown dialect as text, so Triton's are taken apart by hand.
#include "frontend/ttir.h"

#include <ctype.h>
#include <mlir-c/Diagnostics.h>
#include <string.h>

enum { MAX_TYPE_LENGTH = 200 };

// Copies the first parameter of `!tt.NAME<...>`.
static bool copy_parameter(MlirType type, const char *opening, char parameter[MAX_TYPE_LENGTH]) {
  if (mlirTypeIsNull(type) || !mlirTypeIsAOpaque(type) ||
      !mlirStringRefEqual(mlirOpaqueTypeGetDialectNamespace(type),
                          mlirStringRefCreateFromCString("tt")))
    return false;
  MlirStringRef data = mlirOpaqueTypeGetData(type);
  size_t start = strlen(opening), end = start;
  if (data.length >= MAX_TYPE_LENGTH || data.length < start ||
      memcmp(data.data, opening, start) != 0)
    return false;
  for (int depth = 0; end < data.length && (depth || !strchr(",>", data.data[end])); end++)
    depth += (data.data[end] == '<') - (data.data[end] == '>');
  memcpy(parameter, data.data + start, end - start);
  parameter[end - start] = '\0';
  return true;
}

static MlirLogicalResult ignore_diagnostic(MlirDiagnostic diagnostic, void *data) {
  (void)diagnostic, (void)data;
  return mlirLogicalResultSuccess();
}

static MlirType parse_type(MlirContext context, const char *text) {
  MlirDiagnosticHandlerID quiet =
      mlirContextAttachDiagnosticHandler(context, ignore_diagnostic, NULL, NULL);
  MlirType type = mlirTypeParseGet(context, mlirStringRefCreateFromCString(text));
  mlirContextDetachDiagnosticHandler(context, quiet);
  return type;
}

MlirType tl_tt_pointee(MlirType type) {
  char pointee[MAX_TYPE_LENGTH];
  return copy_parameter(type, "ptr<", pointee) ? parse_type(mlirTypeGetContext(type), pointee)
                                               : (MlirType){NULL};
}

MlirType tl_tt_descriptor_block(MlirType type) {
  char block[MAX_TYPE_LENGTH], spelled[MAX_TYPE_LENGTH + sizeof "tensor<>"];
  if (!copy_parameter(type, "tensordesc<", block))
    return (MlirType){NULL};
  char *sign = strstr(block, "xsi") ? strstr(block, "xsi") : strstr(block, "xui");
  if (sign)
    memmove(sign + 1, sign + 2, strlen(sign + 2) + 1);
  // Newer releases leave out the word "tensor".
  snprintf(spelled, sizeof spelled, isdigit((unsigned char)*block) ? "tensor<%s>" : "%s", block);
  MlirType parsed = parse_type(mlirTypeGetContext(type), spelled);
  return !mlirTypeIsNull(parsed) && mlirTypeIsARankedTensor(parsed) ? parsed : (MlirType){NULL};
}
