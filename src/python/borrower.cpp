#include "borrower.h"

#include <cmath>
#include <string_view>

namespace nb = nanobind;

namespace rewarp::python {
namespace {

using Kind = port::CallValue::Kind;

/// Made once and never freed, since a destructor would run after the interpreter has gone.
struct Constants {
  PyObject* dlpack = PyUnicode_InternFromString("__dlpack__");
  PyObject* exchangeApi = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  PyObject* keywords = Py_BuildValue("(N)", PyUnicode_InternFromString("max_version"));
  PyObject* version = Py_BuildValue("(ii)", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
};

const Constants& constants() {
  static const Constants instance;
  return instance;
}

/// Unlike getattr, this makes no exception for a name that the type lacks, which would cost more than a launch.
PyObject* findInType(nb::handle object, PyObject* name) { return _PyType_Lookup(Py_TYPE(object.ptr()), name); }

/// The C functions that PyTorch offers beside its `__dlpack__`, which is written in Python and is many times slower.
const DLPackExchangeAPI* exchangeApiOf(nb::handle object) {
  constexpr const char* kName = "dlpack_exchange_api";
  PyObject* capsule = findInType(object, constants().exchangeApi);
  if (PyCapsule_IsValid(capsule, kName) == 0) return nullptr;
  const auto* api = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule, kName));
  return api->header.version.major == DLPACK_MAJOR_VERSION ? api : nullptr;
}

nb::object exportCapsule(nb::handle object) {
  PyObject* arguments[] = {object.ptr(), constants().version};
  PyObject* capsule = PyObject_VectorcallMethod(constants().dlpack, arguments, 1, constants().keywords);
  // The standard has a consumer ask again in the older way if the producer does not know `max_version`.
  if (capsule == nullptr && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
    PyErr_Clear();
    capsule = PyObject_CallMethodNoArgs(object.ptr(), constants().dlpack);
  }
  if (capsule == nullptr) throw nb::python_error();
  return nb::steal(capsule);
}

void takeTensor(const DLManagedTensorVersioned& managed, port::CallValue& value) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) throw nb::buffer_error("the array's DLPack version is not 1.x");
  if ((managed.flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED) != 0) {
    throw nb::buffer_error("the array pads each value to a byte, and a kernel takes them packed");
  }
  value.tensor = &managed.dl_tensor;
  // What a kernel wrote to a copy would be lost.
  value.isReadOnly = (managed.flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
}

port::Number integerOf(nb::handle object) {
  const nb::object integer = nb::steal(PyNumber_Index(object.ptr()));
  if (!integer.is_valid()) throw nb::python_error();
  if (int64_t value = 0; nb::try_cast(integer, value)) return value;
  if (uint64_t value = 0; nb::try_cast(integer, value)) return value;
  // No integer parameter holds this, but rounding could make it the least int64.
  return std::nextafter(nb::cast<double>(integer), integer < nb::int_(0) ? -HUGE_VAL : HUGE_VAL);
}

}  // namespace

void Borrower::Release::operator()(DLManagedTensorVersioned* tensor) const {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

void Borrower::borrowArray(nb::handle object, port::CallValue& value) {
  Loan& loan = loans_.emplace_back();
  if (const DLPackExchangeAPI* api = exchangeApiOf(object)) {
    DLManagedTensorVersioned* managed = nullptr;
    if (api->managed_tensor_from_py_object_no_sync(object.ptr(), &managed) != 0) throw nb::python_error();
    loan.managed.reset(managed);
    return takeTensor(*managed, value);
  }

  // A capsule that keeps its name releases its tensor when it is freed.
  loan.capsule = exportCapsule(object);
  PyObject* capsule = loan.capsule.ptr();
  if (PyCapsule_IsValid(capsule, "dltensor_versioned") != 0) {
    return takeTensor(*static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule, "dltensor_versioned")),
                      value);
  }
  const auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
  if (managed == nullptr) throw nb::python_error();
  value.tensor = &managed->dl_tensor;
}

port::CallValue Borrower::borrow(nb::handle object) {
  PyObject* pointer = object.ptr();
  const std::string_view type = Py_TYPE(pointer)->tp_name;
  if (object.is_none()) return {.kind = Kind::None, .typeName = "None"};
  port::CallValue value{.kind = Kind::Other, .typeName = type};
  if (findInType(object, constants().dlpack) != nullptr) {
    value.kind = Kind::Tensor;
    borrowArray(object, value);
  } else if (PyBool_Check(pointer) || type.starts_with("numpy.bool")) {
    value.kind = Kind::Bool;
    value.number = PyObject_IsTrue(pointer);
  } else if (PyIndex_Check(pointer) != 0) {
    value.kind = Kind::Integer;
    value.number = integerOf(object);
  } else if (double number = 0; PyNumber_Check(pointer) != 0 && nb::try_cast(object, number)) {
    value.kind = Kind::Float;
    value.number = number;
  }
  return value;
}

}  // namespace rewarp::python
