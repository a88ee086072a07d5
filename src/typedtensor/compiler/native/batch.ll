; Loops over the rows of a batch and the steps of a scan. They touch no Python object, so they run without the GIL.

; Move each of at least one pointer on by its stride.
define private void @advance(ptr %pointers, ptr %strides, i64 %count) alwaysinline {
start:
  br label %next
next:
  %position = phi i64 [0, %start], [%next_position, %next]
  %pointer_at = getelementptr ptr, ptr %pointers, i64 %position
  %stride_at = getelementptr i64, ptr %strides, i64 %position
  %pointer = load ptr, ptr %pointer_at
  %stride = load i64, ptr %stride_at
  %moved = getelementptr i8, ptr %pointer, i64 %stride
  store ptr %moved, ptr %pointer_at
  %next_position = add i64 %position, 1
  %has_more = icmp ult i64 %next_position, %count
  br i1 %has_more, label %next, label %done
done:
  ret void
}

; Call `compute` for each of at least one row whose results do not stand yet, and record whether they now do.
; Returns how many still do not.
define i64 @each_row(ptr %compute, ptr %pointers, ptr %strides, i64 %count, i64 %rows, ptr %stands) nounwind {
start:
  br label %row
row:
  %index = phi i64 [0, %start], [%next_index, %computed]
  %failures = phi i64 [0, %start], [%more_failures, %computed]
  %flag_at = getelementptr i8, ptr %stands, i64 %index
  %flag = load i8, ptr %flag_at
  %is_done = icmp ne i8 %flag, 0
  br i1 %is_done, label %computed, label %compute_row
compute_row:
  %is_good = call i1 %compute(ptr %pointers)
  %new_flag = zext i1 %is_good to i8
  store i8 %new_flag, ptr %flag_at
  br label %computed
computed:
  %does_stand = phi i1 [true, %row], [%is_good, %compute_row]
  %failure = select i1 %does_stand, i64 0, i64 1
  %more_failures = add i64 %failures, %failure
  call void @advance(ptr %pointers, ptr %strides, i64 %count)
  %next_index = add i64 %index, 1
  %has_more = icmp ult i64 %next_index, %rows
  br i1 %has_more, label %row, label %done
done:
  ret i64 %more_failures
}

; Take up to `steps` steps, and at least one. The pointers move by `strides` and by `other_strides` in turn.
; Returns how many were taken before one stood neither with `compute` nor with `thorough`, which may be null.
define i64 @each_step(ptr %compute, ptr %pointers, ptr %strides, i64 %count, i64 %steps, ptr %thorough, ptr %other_strides) nounwind {
start:
  br label %step
step:
  %index = phi i64 [0, %start], [%next_index, %taken]
  %now = phi ptr [%strides, %start], [%then, %taken]
  %then = phi ptr [%other_strides, %start], [%now, %taken]
  %is_good = call i1 %compute(ptr %pointers)
  br i1 %is_good, label %taken, label %doubtful
doubtful:
  %can_retry = icmp ne ptr %thorough, null
  br i1 %can_retry, label %retry, label %stopped
retry:
  %is_good_after_all = call i1 %thorough(ptr %pointers)
  br i1 %is_good_after_all, label %taken, label %stopped
taken:
  call void @advance(ptr %pointers, ptr %now, i64 %count)
  %next_index = add i64 %index, 1
  %has_more = icmp ult i64 %next_index, %steps
  br i1 %has_more, label %step, label %done
done:
  ret i64 %steps
stopped:
  ret i64 %index
}
