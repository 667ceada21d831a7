// better-sqlite3's own source, made to compile for Node-API 9, which is the newest that Node 20 has.
// All that it needs of version 10 is references to strings and other primitives. Here they are kept in tagged arrays.
#include <node_api.h>

static const napi_type_tag BOX = {0x6f1c2d8e5b7a4c93, 0xa41e97d03c58b26f};

static napi_status CreateReference(napi_env env, napi_value value, uint32_t count, napi_ref* result) {
  napi_valuetype type;
  if (napi_status status = napi_typeof(env, value, &type)) return status;
  if (type == napi_object || type == napi_function) return napi_create_reference(env, value, count, result);
  napi_value box;
  if (napi_status status = napi_create_array_with_length(env, 1, &box)) return status;
  if (napi_status status = napi_set_element(env, box, 0, value)) return status;
  if (napi_status status = napi_type_tag_object(env, box, &BOX)) return status;
  return napi_create_reference(env, box, count, result);
}

static napi_status GetReferenceValue(napi_env env, napi_ref reference, napi_value* result) {
  if (napi_status status = napi_get_reference_value(env, reference, result)) return status;

  bool is_array = false, is_box = false;
  if (*result) napi_is_array(env, *result, &is_array);
  if (!is_array) return napi_ok;
  // Version 10 reads a reference even while an exception is pending, but tags and elements cannot be read then.
  bool is_pending = false;
  napi_value exception;
  napi_is_exception_pending(env, &is_pending);
  if (is_pending) napi_get_and_clear_last_exception(env, &exception);
  napi_status status = napi_check_object_type_tag(env, *result, &BOX, &is_box);
  if (is_box) status = napi_get_element(env, *result, 0, result);
  if (is_pending) napi_throw(env, exception);
  return status;
}

#define napi_create_reference CreateReference
#define napi_get_reference_value GetReferenceValue
#include "src/better_sqlite3.cpp"
