; Call `compute` for each of at least one row, advancing its `count` pointers by their strides, and record whether its results stand.
; This touches no Python object, so it runs without the GIL.
define void @each_row(ptr %compute, ptr %pointers, ptr %strides, i64 %count, ptr %stands, i64 %rows) nounwind {
start:
  br label %row
row:
  %index = phi i64 [0, %start], [%next_index, %advanced]
  %is_good = call i1 %compute(ptr %pointers)
  %flag = zext i1 %is_good to i8
  %flag_at = getelementptr i8, ptr %stands, i64 %index
  store i8 %flag, ptr %flag_at
  br label %advance
advance:
  %position = phi i64 [0, %row], [%next_position, %advance]
  %pointer_at = getelementptr ptr, ptr %pointers, i64 %position
  %stride_at = getelementptr i64, ptr %strides, i64 %position
  %pointer = load ptr, ptr %pointer_at
  %stride = load i64, ptr %stride_at
  %moved = getelementptr i8, ptr %pointer, i64 %stride
  store ptr %moved, ptr %pointer_at
  %next_position = add i64 %position, 1
  %has_more_pointers = icmp ult i64 %next_position, %count
  br i1 %has_more_pointers, label %advance, label %advanced
advanced:
  %next_index = add i64 %index, 1
  %has_more_rows = icmp ult i64 %next_index, %rows
  br i1 %has_more_rows, label %row, label %done
done:
  ret void
}
