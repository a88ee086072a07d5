; An operator on tensors that no kernel takes, passed to NumPy without a Python frame.

declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare ptr @PyObject_CallOneArg(ptr, ptr)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare ptr @PyType_GenericAlloc(ptr, i64)
declare ptr @decline()

; What NumPy is given for an operand, without a new reference: a number, or a tensor's array. Null for anything else.
define private ptr @operand(ptr %object) noinline nounwind {
  %class_at = getelementptr i8, ptr %object, i64 $OBJECT_CLASS
  %class = load ptr, ptr %class_at
  %is_tensor = icmp eq ptr %class, $TENSOR
  br i1 %is_tensor, label %tensor, label %other
tensor:
  %array_at = getelementptr i8, ptr %object, i64 $TENSOR_ARRAY
  %array = load ptr, ptr %array_at
  ret ptr %array
other:
  %is_float = icmp eq ptr %class, $FLOAT
  %is_int = icmp eq ptr %class, $INT
  %is_number = or i1 %is_float, %is_int
  %number = select i1 %is_number, ptr %object, ptr null
  ret ptr %number
}

; A METH_FASTCALL | METH_KEYWORDS function. `self` is the tuple (definition, *Shortcut).
; The definition gets every other kind of call, and repeats one that fails, in order to explain the failure.
define ptr @shortcut(ptr %self, ptr %args, i64 %count, ptr %keywords) nounwind {
start:
  %operands = alloca [2 x ptr]
  %items = getelementptr i8, ptr %self, i64 $TUPLE_ITEMS
  %parts = load [5 x ptr], ptr %items
  %definition = extractvalue [5 x ptr] %parts, 0
  %compute = extractvalue [5 x ptr] %parts, 1
  %finish = extractvalue [5 x ptr] %parts, 2
  %unary_flag = extractvalue [5 x ptr] %parts, 3
  %reflected_flag = extractvalue [5 x ptr] %parts, 4
  %is_unary = icmp eq ptr %unary_flag, $TRUE
  %arity = select i1 %is_unary, i64 1, i64 2
  %has_arity = icmp eq i64 %count, %arity
  %has_no_keywords = icmp eq ptr %keywords, null
  %is_regular = and i1 %has_arity, %has_no_keywords
  br i1 %is_regular, label %unwrap, label %in_python
unwrap:
  %last_index = sub i64 %count, 1
  %last_at = getelementptr ptr, ptr %args, i64 %last_index
  %first_object = load ptr, ptr %args
  %last_object = load ptr, ptr %last_at
  %first = call ptr @operand(ptr %first_object)
  %last = call ptr @operand(ptr %last_object)
  %has_first = icmp ne ptr %first, null
  %first_is_array = icmp ne ptr %first, %first_object
  %has_last = icmp ne ptr %last, null
  %has_array = and i1 %has_first, %first_is_array
  %has_both = and i1 %has_array, %has_last
  br i1 %has_both, label %call, label %in_python
call:
  %is_reflected = icmp eq ptr %reflected_flag, $TRUE
  %left = select i1 %is_reflected, ptr %last, ptr %first
  %right = select i1 %is_reflected, ptr %first, ptr %last
  %right_at = getelementptr ptr, ptr %operands, i64 1
  store ptr %left, ptr %operands
  store ptr %right, ptr %right_at
  ; NumPy writes into a large operand that has a single reference, taking it for a temporary.
  call void @Py_IncRef(ptr %left)
  call void @Py_IncRef(ptr %right)
  %result = call ptr @PyObject_Vectorcall(ptr %compute, ptr %operands, i64 %count, ptr null)
  call void @Py_DecRef(ptr %left)
  call void @Py_DecRef(ptr %right)
  %has_failed = icmp eq ptr %result, null
  br i1 %has_failed, label %failed, label %classify
classify:
  %class_at = getelementptr i8, ptr %result, i64 $OBJECT_CLASS
  %class = load ptr, ptr %class_at
  %is_array = icmp eq ptr %class, $NDARRAY
  br i1 %is_array, label %allocate, label %scalar
allocate:
  %tensor = call ptr @PyType_GenericAlloc(ptr $TENSOR, i64 0)
  %exists = icmp ne ptr %tensor, null
  br i1 %exists, label %wrap, label %release
wrap:
  %array_at = getelementptr i8, ptr %tensor, i64 $TENSOR_ARRAY
  store ptr %result, ptr %array_at
  ret ptr %tensor
scalar:
  %finished = call ptr @PyObject_CallOneArg(ptr %finish, ptr %result)
  br label %release
release:
  %answer = phi ptr [null, %allocate], [%finished, %scalar]
  call void @Py_DecRef(ptr %result)
  ret ptr %answer
failed:
  %verdict = call ptr @decline()
  %is_interrupt = icmp eq ptr %verdict, null
  br i1 %is_interrupt, label %interrupted, label %in_python
interrupted:
  ret ptr null
in_python:
  %explained = call ptr @PyObject_Vectorcall(ptr %definition, ptr %args, i64 %count, ptr %keywords)
  ret ptr %explained
}
