; Playing a tape, as tape.py writes them. A tape is a sequence of commands, and a command is a few 64-bit words: the
; address of its handler, and then its arguments. A "place" is an offset in the work memory.
;
; A handler returns the address of the next command, or null if the outputs do not stand.

declare ptr @c.calloc(i64, i64)
declare void @c.free(ptr)
declare ptr @c.memcpy(ptr, ptr, i64)

; Whether the outputs stand. `pointers` holds the addresses of the inputs, and then of the outputs.
define zeroext i1 @play(ptr %first, ptr %end, i64 %work_bytes, ptr %pointers) nounwind {
start:
  %work = call ptr @c.calloc(i64 %work_bytes, i64 1)
  %is_short = icmp eq ptr %work, null
  %opening = select i1 %is_short, ptr null, ptr %first
  br label %loop
loop:
  %at = phi ptr [%opening, %start], [%next, %command]
  %has_failed = icmp eq ptr %at, null
  %is_done = icmp eq ptr %at, %end
  %stops = or i1 %has_failed, %is_done
  br i1 %stops, label %done, label %command
command:
  %handler = load ptr, ptr %at
  %next = call ptr %handler(ptr %at, ptr %work, ptr %pointers)
  br label %loop
done:
  call void @c.free(ptr %work)
  ret i1 %is_done
}

; Copy bytes. Arguments: the target and the source, each as an array and an offset in it, and the number of bytes.
define ptr @copy(ptr %at, ptr %work, ptr %pointers) nounwind {
  %target = call ptr @address(ptr %at, i64 1, ptr %work, ptr %pointers)
  %source = call ptr @address(ptr %at, i64 3, ptr %work, ptr %pointers)
  %count_at = getelementptr i64, ptr %at, i64 5
  %count = load i64, ptr %count_at
  call ptr @c.memcpy(ptr %target, ptr %source, i64 %count)
  %next = getelementptr i64, ptr %at, i64 6
  ret ptr %next
}

; An array is an index of `pointers`, or -1 for the work memory.
define private ptr @address(ptr %at, i64 %word, ptr %work, ptr %pointers) nounwind {
start:
  %array_at = getelementptr i64, ptr %at, i64 %word
  %offset_at = getelementptr i64, ptr %array_at, i64 1
  %array = load i64, ptr %array_at
  %offset = load i64, ptr %offset_at
  %is_work = icmp slt i64 %array, 0
  br i1 %is_work, label %found, label %given
given:
  %pointer_at = getelementptr ptr, ptr %pointers, i64 %array
  %pointer = load ptr, ptr %pointer_at
  br label %found
found:
  %base = phi ptr [%work, %start], [%pointer, %given]
  %address = getelementptr i8, ptr %base, i64 %offset
  ret ptr %address
}

; Store a word. Arguments: the place, and the word.
define ptr @set(ptr %at, ptr %work, ptr %pointers) nounwind {
  %place_at = getelementptr i64, ptr %at, i64 1
  %word_at = getelementptr i64, ptr %at, i64 2
  %place = load i64, ptr %place_at
  %word = load i64, ptr %word_at
  %target = getelementptr i8, ptr %work, i64 %place
  store i64 %word, ptr %target
  %next = getelementptr i64, ptr %at, i64 3
  ret ptr %next
}

; Fail unless a bool is true. Argument: its place.
define ptr @require(ptr %at, ptr %work, ptr %pointers) nounwind {
  %place_at = getelementptr i64, ptr %at, i64 1
  %place = load i64, ptr %place_at
  %source = getelementptr i8, ptr %work, i64 %place
  %byte = load i8, ptr %source
  %holds = icmp ne i8 %byte, 0
  %following = getelementptr i64, ptr %at, i64 2
  %next = select i1 %holds, ptr %following, ptr null
  ret ptr %next
}
