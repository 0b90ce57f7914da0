// What code that sees __NVCC__ may ask about a lambda. Under Clang, either side can call any lambda.
#pragma once

#ifdef __CUDA__
namespace __rewarp {

template <class T>
constexpr bool isLambda() {
  return __builtin_strncmp(__builtin_strchr(__PRETTY_FUNCTION__, '='), "= (lambda at ", 13) == 0;
}

}  // namespace __rewarp

#define __nv_is_extended_host_device_lambda_closure_type(...) ::__rewarp::isLambda<__remove_cv(__VA_ARGS__)>()
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
#endif
