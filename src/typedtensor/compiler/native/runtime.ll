; What all kernels share: reading operands, allocating results, and choosing a kernel.
; Names after a dollar sign are offsets and addresses, which runtime.py fills in.
;
; A "form" is the dtype and shape of a small array in one word. Bits 0-3 number the dtype, bits 4-7 hold the rank, and
; each further 10 bits hold a size, the first axis lowest. Any other array has the form 0.
; A tensor's `_packed` is a bytes object: its form, and then its elements in row-major order.

declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare ptr @PyBytes_FromStringAndSize(ptr, i64)
declare ptr @PyDict_GetItemWithError(ptr, ptr)
declare i32 @PyDict_Next(ptr, ptr, ptr, ptr)
declare void @PyErr_Clear()
declare i32 @PyErr_ExceptionMatches(ptr)
declare ptr @PyErr_Occurred()
declare void @PyErr_SetNone(ptr)
declare void @PyObject_GC_UnTrack(ptr)
declare i32 @PyObject_RichCompareBool(ptr, ptr, i32)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare ptr @PyType_GenericAlloc(ptr, i64)
declare ptr @PyArray_NewFromDescr(ptr, ptr, i32, ptr, ptr, ptr, i32, ptr)
declare i32 @PyArray_SetBaseObject(ptr, ptr)

define private ptr @field(ptr %object, i64 %offset) alwaysinline {
  %address = getelementptr i8, ptr %object, i64 %offset
  %value = load ptr, ptr %address
  ret ptr %value
}

define private i1 @has_one_owner(ptr %object) alwaysinline {
  %count = load i64, ptr %object
  %is_one = icmp eq i64 %count, 1
  ret i1 %is_one
}

; ---- Reading operands

; The form of an ndarray of floats in either byte order.
define private i64 @array_form(ptr %array) noinline nounwind {
start:
  %dtype = call ptr @field(ptr %array, i64 $ARRAY_DTYPE)
  %letter_at = getelementptr i8, ptr %dtype, i64 $DTYPE_LETTER
  %letter = load i8, ptr %letter_at
  %is_float64 = icmp eq i8 %letter, 100 ; "d"
  %is_float32 = icmp eq i8 %letter, 102 ; "f"
  %is_float = or i1 %is_float64, %is_float32
  %rank_at = getelementptr i8, ptr %array, i64 $ARRAY_RANK
  %rank32 = load i32, ptr %rank_at
  %rank = zext i32 %rank32 to i64
  %has_few_axes = icmp ule i64 %rank, $MOST_AXES
  %may_fit = and i1 %is_float, %has_few_axes
  %sizes = call ptr @field(ptr %array, i64 $ARRAY_SIZES)
  br i1 %may_fit, label %loop, label %other
loop:
  %left = phi i64 [%rank, %start], [%axis, %step]
  %word = phi i64 [0, %start], [%longer_word, %step]
  %count = phi i64 [1, %start], [%larger_count, %step]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %step
step:
  %axis = sub i64 %left, 1
  %size_at = getelementptr i64, ptr %sizes, i64 %axis
  %size = load i64, ptr %size_at
  %shifted = shl i64 %word, 10
  %longer_word = or i64 %shifted, %size
  %larger_count = mul i64 %count, %size ; NumPy has made sure that this does not overflow
  %last = sub i64 %larger_count, 1
  %fits = icmp ult i64 %last, $MOST_ELEMENTS
  br i1 %fits, label %loop, label %other
done:
  %number = select i1 %is_float64, i64 1, i64 2
  %rank_bits = shl i64 %rank, 4
  %size_bits = shl i64 %word, 8
  %head = or i64 %number, %rank_bits
  %form = or i64 %head, %size_bits
  ret i64 %form
other:
  ret i64 0
}

; Copy strided elements to `to`, in row-major and native byte order. Returns the end of the copy.
define private ptr @gather(ptr %to, ptr %from, i32 %rank, ptr %sizes, ptr %strides, i1 %is_wide, i1 %is_swapped) noinline nounwind {
start:
  %is_element = icmp eq i32 %rank, 0
  br i1 %is_element, label %element, label %axis
element:
  br i1 %is_wide, label %wide, label %narrow
wide:
  %long = load i64, ptr %from, align 1
  %long_swapped = call i64 @llvm.bswap.i64(i64 %long)
  %long_native = select i1 %is_swapped, i64 %long_swapped, i64 %long
  store i64 %long_native, ptr %to
  %after_long = getelementptr i64, ptr %to, i64 1
  ret ptr %after_long
narrow:
  %short = load i32, ptr %from, align 1
  %short_swapped = call i32 @llvm.bswap.i32(i32 %short)
  %short_native = select i1 %is_swapped, i32 %short_swapped, i32 %short
  store i32 %short_native, ptr %to
  %after_short = getelementptr i32, ptr %to, i64 1
  ret ptr %after_short
axis:
  %size = load i64, ptr %sizes
  %stride = load i64, ptr %strides
  %inner_rank = sub i32 %rank, 1
  %inner_sizes = getelementptr i64, ptr %sizes, i64 1
  %inner_strides = getelementptr i64, ptr %strides, i64 1
  br label %loop
loop:
  %left = phi i64 [%size, %axis], [%fewer, %loop]
  %target = phi ptr [%to, %axis], [%end, %loop]
  %source = phi ptr [%from, %axis], [%next, %loop]
  %end = call ptr @gather(ptr %target, ptr %source, i32 %inner_rank, ptr %inner_sizes, ptr %inner_strides, i1 %is_wide, i1 %is_swapped)
  %next = getelementptr i8, ptr %source, i64 %stride
  %fewer = sub i64 %left, 1
  %is_done = icmp eq i64 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  ret ptr %end
}

; The row-major elements of an ndarray, in place or copied to `scratch`. Null if it has another form.
define private ptr @read_any_array(ptr %array, i64 %form, ptr %scratch) noinline nounwind {
  %actual = call i64 @array_form(ptr %array)
  %matches = icmp eq i64 %actual, %form
  br i1 %matches, label %layout, label %other
layout:
  %data = call ptr @field(ptr %array, i64 $ARRAY_DATA)
  %flags_at = getelementptr i8, ptr %array, i64 $ARRAY_FLAGS
  %flags = load i32, ptr %flags_at
  %is_row_major = trunc i32 %flags to i1
  %dtype = call ptr @field(ptr %array, i64 $ARRAY_DTYPE)
  %order_at = getelementptr i8, ptr %dtype, i64 $DTYPE_ORDER
  %order = load i8, ptr %order_at
  %is_swapped = icmp eq i8 %order, $SWAPPED
  %is_usable = select i1 %is_swapped, i1 false, i1 %is_row_major
  br i1 %is_usable, label %in_place, label %copy
in_place:
  ret ptr %data ; kernels load without assuming alignment
copy:
  %rank_at = getelementptr i8, ptr %array, i64 $ARRAY_RANK
  %rank = load i32, ptr %rank_at
  %sizes = call ptr @field(ptr %array, i64 $ARRAY_SIZES)
  %strides = call ptr @field(ptr %array, i64 $ARRAY_STRIDES)
  %is_wide = trunc i64 %form to i1
  call ptr @gather(ptr %scratch, ptr %data, i32 %rank, ptr %sizes, ptr %strides, i1 %is_wide, i1 %is_swapped)
  ret ptr %scratch
other:
  ret ptr null
}

; The same, without a loop for a row-major vector or matrix that has NumPy's own object for its dtype.
define ptr @read_array(ptr %array, i64 %form, ptr %scratch) alwaysinline nounwind {
  %number = and i64 %form, 15
  %wanted_at = getelementptr ptr, ptr $DTYPES, i64 %number
  %wanted = load ptr, ptr %wanted_at
  %dtype = call ptr @field(ptr %array, i64 $ARRAY_DTYPE)
  %is_wanted = icmp eq ptr %dtype, %wanted
  %rank_at = getelementptr i8, ptr %array, i64 $ARRAY_RANK
  %rank32 = load i32, ptr %rank_at
  %rank = zext i32 %rank32 to i64
  %last_axis = sub i64 %rank, 1
  %has_few_axes = icmp ult i64 %last_axis, 2
  %is_usual = and i1 %is_wanted, %has_few_axes
  br i1 %is_usual, label %measure, label %other
measure:
  %sizes = call ptr @field(ptr %array, i64 $ARRAY_SIZES)
  %first = load i64, ptr %sizes
  %last_at = getelementptr i64, ptr %sizes, i64 %last_axis
  %last = load i64, ptr %last_at
  %either = or i64 %first, %last
  %fits = icmp ult i64 %either, 1024
  %shift = mul i64 %last_axis, 10
  %last_bits = shl i64 %last, %shift
  %word = or i64 %first, %last_bits
  %size_bits = shl i64 %word, 4
  %actual = or i64 %size_bits, %rank
  %shape = lshr i64 %form, 4
  %matches = icmp eq i64 %actual, %shape
  %flags_at = getelementptr i8, ptr %array, i64 $ARRAY_FLAGS
  %flags = load i32, ptr %flags_at
  %is_row_major = trunc i32 %flags to i1
  %has_form = and i1 %fits, %matches
  %is_usable = and i1 %has_form, %is_row_major
  br i1 %is_usable, label %in_place, label %other
in_place:
  %data = call ptr @field(ptr %array, i64 $ARRAY_DATA)
  ret ptr %data
other:
  %elements = tail call ptr @read_any_array(ptr %array, i64 %form, ptr %scratch)
  ret ptr %elements
}

; The same for a tensor.
define ptr @read_tensor(ptr %tensor, i64 %form, ptr %scratch) nounwind {
  %packed = call ptr @field(ptr %tensor, i64 $TENSOR_PACKED)
  %is_packed = icmp ne ptr %packed, null
  br i1 %is_packed, label %bytes, label %unpacked
bytes:
  %form_at = getelementptr i8, ptr %packed, i64 $BYTES_DATA
  %actual = load i64, ptr %form_at
  %data = getelementptr i64, ptr %form_at, i64 1
  %matches = icmp eq i64 %actual, %form
  %found = select i1 %matches, ptr %data, ptr null
  ret ptr %found
unpacked:
  %array = call ptr @field(ptr %tensor, i64 $TENSOR_ARRAY)
  %is_array = call i1 @is_array(ptr %array)
  br i1 %is_array, label %read, label %other
read:
  %elements = tail call ptr @read_array(ptr %array, i64 %form, ptr %scratch)
  ret ptr %elements
other:
  ret ptr null
}

define private i1 @is_array(ptr %object) alwaysinline {
  %exists = icmp ne ptr %object, null
  %safe = select i1 %exists, ptr %object, ptr $NONE
  %class = call ptr @field(ptr %safe, i64 $OBJECT_CLASS)
  %is_array = icmp eq ptr %class, $NDARRAY
  ret i1 %is_array
}

; 1 if `value` is `expected` or an equal object of its class, 0 if not, and -1 on an error.
define i32 @equals(ptr %value, ptr %expected) nounwind {
  %class = call ptr @field(ptr %value, i64 $OBJECT_CLASS)
  %expected_class = call ptr @field(ptr %expected, i64 $OBJECT_CLASS)
  %is_alike = icmp eq ptr %class, %expected_class
  br i1 %is_alike, label %compare, label %other
compare:
  %answer = tail call i32 @PyObject_RichCompareBool(ptr %value, ptr %expected, i32 2) ; Py_EQ
  ret i32 %answer
other:
  ret i32 0
}

; What `PyDict_GetItemWithError` gives, in half the time if iterating from `position` still leads straight to the key.
define ptr @look_up(ptr %dict, ptr %key, i64 %position) nounwind {
  %position_at = alloca i64
  %key_at = alloca ptr
  %value_at = alloca ptr
  store i64 %position, ptr %position_at
  store ptr null, ptr %key_at
  call i32 @PyDict_Next(ptr %dict, ptr %position_at, ptr %key_at, ptr %value_at)
  %next_key = load ptr, ptr %key_at
  %is_in_place = icmp eq ptr %next_key, %key
  br i1 %is_in_place, label %in_place, label %search
in_place:
  %value = load ptr, ptr %value_at
  ret ptr %value
search:
  %found = tail call ptr @PyDict_GetItemWithError(ptr %dict, ptr %key)
  ret ptr %found
}

; What a kernel returns when a guard could not be checked: a miss, unless that was an interrupt.
define ptr @decline() nounwind {
  %error = call ptr @PyErr_Occurred()
  %has_error = icmp ne ptr %error, null
  br i1 %has_error, label %classify, label %miss
classify:
  %matches = call i32 @PyErr_ExceptionMatches(ptr $EXCEPTION)
  %is_ordinary = icmp ne i32 %matches, 0
  br i1 %is_ordinary, label %miss, label %interrupt
miss:
  call void @PyErr_Clear()
  ret ptr $MISS
interrupt:
  ret ptr null
}

; ---- Making results

; A read-only ndarray of this form, whose elements are at `data`.
define private ptr @new_view(i64 %form, ptr %data) noinline nounwind {
  %sizes = alloca <8 x i64>
  %word = insertelement <8 x i64> poison, i64 %form, i32 0
  %words = shufflevector <8 x i64> %word, <8 x i64> poison, <8 x i32> zeroinitializer
  %shifted = lshr <8 x i64> %words, <i64 8, i64 18, i64 28, i64 38, i64 48, i64 0, i64 0, i64 0>
  %unpacked = and <8 x i64> %shifted, splat (i64 1023)
  store <8 x i64> %unpacked, ptr %sizes
  %number = and i64 %form, 15
  %dtype_at = getelementptr ptr, ptr $DTYPES, i64 %number
  %dtype = load ptr, ptr %dtype_at
  %head = trunc i64 %form to i8
  %rank8 = lshr i8 %head, 4
  %rank = zext i8 %rank8 to i32
  call void @Py_IncRef(ptr %dtype)
  %array = call ptr @PyArray_NewFromDescr(ptr $NDARRAY, ptr %dtype, i32 %rank, ptr %sizes, ptr null, ptr %data, i32 0, ptr null)
  ret ptr %array
}

; Whether only the pool knows of this tensor, and nothing was derived from its elements.
define private i1 @is_spare(ptr %tensor) alwaysinline {
  %is_alone = call i1 @has_one_owner(ptr %tensor)
  br i1 %is_alone, label %look, label %in_use
look:
  %array = call ptr @field(ptr %tensor, i64 $TENSOR_ARRAY)
  %packed = call ptr @field(ptr %tensor, i64 $TENSOR_PACKED)
  %has_no_array = icmp eq ptr %array, null
  %owns_bytes = call i1 @has_one_owner(ptr %packed)
  %is_spare = and i1 %has_no_array, %owns_bytes
  ret i1 %is_spare
in_use:
  ret i1 false
}

; A packed tensor for the caller to fill. `pool` is the two items of a list: None, or the tensors last made for this
; result. One that everybody has let go of is used again, as CPython does with the tuples of `zip`.
define ptr @new_tensor(ptr %class, i64 %form, i64 %byte_count, ptr %pool) nounwind {
start:
  %older_at = getelementptr ptr, ptr %pool, i64 1
  %newer = load ptr, ptr %pool
  %newer_is_spare = call i1 @is_spare(ptr %newer)
  br i1 %newer_is_spare, label %done, label %try_older
try_older:
  %older = load ptr, ptr %older_at
  %older_is_spare = call i1 @is_spare(ptr %older)
  br i1 %older_is_spare, label %done, label %allocate_bytes
allocate_bytes:
  %packed = call ptr @PyBytes_FromStringAndSize(ptr null, i64 %byte_count)
  %has_bytes = icmp ne ptr %packed, null
  br i1 %has_bytes, label %allocate, label %failed
allocate:
  %fresh = call ptr @PyType_GenericAlloc(ptr %class, i64 0)
  %has_tensor = icmp ne ptr %fresh, null
  br i1 %has_tensor, label %assemble, label %failed
assemble:
  call void @PyObject_GC_UnTrack(ptr %fresh) ; numbers can be in no cycle
  %form_at = getelementptr i8, ptr %packed, i64 $BYTES_DATA
  store i64 %form, ptr %form_at
  %packed_at = getelementptr i8, ptr %fresh, i64 $TENSOR_PACKED
  store ptr %packed, ptr %packed_at
  call void @Py_IncRef(ptr %fresh)
  ; Allocating may have run a collection, and with it other threads, so the pool is read again.
  %kept = load ptr, ptr %pool
  %dropped = load ptr, ptr %older_at
  store ptr %fresh, ptr %pool
  store ptr %kept, ptr %older_at
  call void @Py_DecRef(ptr %dropped)
  ret ptr %fresh
done:
  %spare = phi ptr [%newer, %start], [%older, %try_older]
  store i64 2, ptr %spare
  ret ptr %spare
failed:
  call void @Py_DecRef(ptr %packed)
  ret ptr null
}

; The getter of `Storage._array`.
define ptr @get_array(ptr %tensor, ptr %closure) nounwind {
start:
  %array_at = getelementptr i8, ptr %tensor, i64 $TENSOR_ARRAY
  %stored = load ptr, ptr %array_at
  %is_stored = icmp ne ptr %stored, null
  br i1 %is_stored, label %done, label %unpack
unpack:
  %packed = call ptr @field(ptr %tensor, i64 $TENSOR_PACKED)
  %is_packed = icmp ne ptr %packed, null
  br i1 %is_packed, label %view, label %unset
view:
  %form_at = getelementptr i8, ptr %packed, i64 $BYTES_DATA
  %form = load i64, ptr %form_at
  %data = getelementptr i64, ptr %form_at, i64 1
  %fresh = call ptr @new_view(i64 %form, ptr %data)
  %exists = icmp ne ptr %fresh, null
  br i1 %exists, label %keep, label %failed
keep:
  call void @Py_IncRef(ptr %packed)
  call i32 @PyArray_SetBaseObject(ptr %fresh, ptr %packed) ; cannot fail for a new array
  store ptr %fresh, ptr %array_at
  br label %done
done:
  %array = phi ptr [%stored, %start], [%fresh, %keep]
  call void @Py_IncRef(ptr %array)
  ret ptr %array
unset:
  call void @PyErr_SetNone(ptr $ATTRIBUTE_ERROR)
  br label %failed
failed:
  ret ptr null
}

; Its setter.
define i32 @set_array(ptr %tensor, ptr %array, ptr %closure) nounwind {
  %array_at = getelementptr i8, ptr %tensor, i64 $TENSOR_ARRAY
  %previous = load ptr, ptr %array_at
  call void @Py_IncRef(ptr %array)
  store ptr %array, ptr %array_at
  call void @Py_DecRef(ptr %previous)
  ret i32 0
}

; ---- Choosing a kernel

; The layouts of `_Table` in table.py and `Link` in kernel.py.
%Table = type {ptr, ptr, ptr, [$BUCKETS x ptr], i8}
%Link = type {ptr, ptr, ptr}

define private ptr @run(ptr %link, ptr %args, i64 %count, ptr %keywords) alwaysinline {
  %kernel_at = getelementptr %Link, ptr %link, i64 0, i32 1
  %constants_at = getelementptr %Link, ptr %link, i64 0, i32 2
  %kernel = load ptr, ptr %kernel_at
  %constants = load ptr, ptr %constants_at
  %result = call ptr %kernel(ptr %args, i64 %count, ptr %keywords, ptr %constants)
  ret ptr %result
}

; Run the kernel that takes these arguments: the latest one used, or one of those filed under their forms.
define ptr @dispatch(ptr %table, ptr %args, i64 %flagged_count, ptr %keywords, ptr %on_miss) noinline nounwind {
start:
  %count = and i64 %flagged_count, u0x7fffffffffffffff ; without PY_VECTORCALL_ARGUMENTS_OFFSET
  %latest_at = getelementptr %Table, ptr %table, i64 0, i32 2
  %latest = load ptr, ptr %latest_at
  %quick = call ptr @run(ptr %latest, ptr %args, i64 %count, ptr %keywords)
  %is_another = icmp eq ptr %quick, $MISS
  br i1 %is_another, label %next_argument, label %answered
next_argument:
  %index = phi i64 [0, %start], [%following, %tensor_or_other], [%following, %mix], [%following, %other_array]
  %hash = phi i64 [0, %start], [%hash, %tensor_or_other], [%mixed, %mix], [%hash, %other_array]
  %is_done = icmp eq i64 %index, %count
  br i1 %is_done, label %look_up, label %argument
argument:
  %following = add i64 %index, 1
  %object_at = getelementptr ptr, ptr %args, i64 %index
  %object = load ptr, ptr %object_at
  %class = call ptr @field(ptr %object, i64 $OBJECT_CLASS)
  %is_ndarray = icmp eq ptr %class, $NDARRAY
  br i1 %is_ndarray, label %measure, label %tensor_or_other
tensor_or_other:
  %is_plain_tensor = icmp eq ptr %class, $TENSOR
  %is_unit_vector = icmp eq ptr %class, $UNIT_VECTOR
  %is_tensor = or i1 %is_plain_tensor, %is_unit_vector
  br i1 %is_tensor, label %tensor, label %next_argument
tensor:
  %packed = call ptr @field(ptr %object, i64 $TENSOR_PACKED)
  %is_packed = icmp ne ptr %packed, null
  br i1 %is_packed, label %bytes, label %unpacked
bytes:
  %form_at = getelementptr i8, ptr %packed, i64 $BYTES_DATA
  %packed_form = load i64, ptr %form_at
  %number = and i64 %packed_form, 15
  %holds_floats = icmp ule i64 %number, 2
  br i1 %holds_floats, label %mix, label %other_array
unpacked:
  %stored = call ptr @field(ptr %object, i64 $TENSOR_ARRAY)
  %is_array = call i1 @is_array(ptr %stored)
  br i1 %is_array, label %measure, label %plainly
measure:
  %array = phi ptr [%object, %argument], [%stored, %unpacked]
  %array_form = call i64 @array_form(ptr %array)
  %is_small = icmp ne i64 %array_form, 0
  br i1 %is_small, label %mix, label %other_array
other_array:
  %takes_it_at = getelementptr %Table, ptr %table, i64 0, i32 4
  %takes_it = load i8, ptr %takes_it_at
  %goes_on = icmp ne i8 %takes_it, 0
  br i1 %goes_on, label %next_argument, label %plainly
mix:
  %form = phi i64 [%packed_form, %bytes], [%array_form, %measure]
  %sum = add i64 %hash, %form
  %mixed = mul i64 %sum, $HASH_FACTOR
  br label %next_argument
look_up:
  %bucket = lshr i64 %hash, $HASH_SHIFT
  %bucket_at = getelementptr %Table, ptr %table, i64 0, i32 3, i64 %bucket
  br label %next_link
next_link:
  %link_at = phi ptr [%bucket_at, %look_up], [%link, %try] ; a link begins with the address of the next
  %link = load ptr, ptr %link_at
  %is_end = icmp eq ptr %link, null
  br i1 %is_end, label %in_python, label %try
try:
  %found = call ptr @run(ptr %link, ptr %args, i64 %count, ptr %keywords)
  %is_miss = icmp eq ptr %found, $MISS
  br i1 %is_miss, label %next_link, label %taken
taken:
  ; A kernel that never computes anything may have fewer guards than the others, and must stay behind them.
  %has_declined = icmp eq ptr %found, $PLAIN
  %preferred = select i1 %has_declined, ptr %latest, ptr %link
  store ptr %preferred, ptr %latest_at
  br label %answered
answered:
  %result = phi ptr [%quick, %start], [%found, %taken]
  %is_left = icmp eq ptr %result, $PLAIN
  br i1 %is_left, label %plainly, label %done
done:
  ret ptr %result
plainly:
  %definition = load ptr, ptr %table
  br label %in_python
in_python:
  %callable = phi ptr [%on_miss, %next_link], [%definition, %plainly]
  %answer = tail call ptr @PyObject_Vectorcall(ptr %callable, ptr %args, i64 %flagged_count, ptr %keywords)
  ret ptr %answer
}

; The latest kernel of a table that has none.
define ptr @no_kernel(ptr %args, i64 %count, ptr %keywords, ptr %constants) nounwind {
  ret ptr $MISS
}

; The vectorcall function of an `Entry`.
define ptr @enter(ptr %entry, ptr %args, i64 %flagged_count, ptr %keywords) nounwind {
  %table = call ptr @field(ptr %entry, i64 $ENTRY_TABLE)
  %on_miss_at = getelementptr %Table, ptr %table, i64 0, i32 1
  %on_miss = load ptr, ptr %on_miss_at
  %result = tail call ptr @dispatch(ptr %table, ptr %args, i64 %flagged_count, ptr %keywords, ptr %on_miss)
  ret ptr %result
}
