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

; Copy an input. Arguments: its new place, its index in `pointers`, and its length in bytes.
define ptr @read(ptr %at, ptr %work, ptr %pointers) nounwind {
  %target = call ptr @place(ptr %at, i64 1, ptr %work)
  %source = call ptr @array(ptr %at, i64 2, ptr %pointers)
  %bytes = call i64 @word(ptr %at, i64 3)
  call ptr @c.memcpy(ptr %target, ptr %source, i64 %bytes)
  %next = getelementptr i64, ptr %at, i64 4
  ret ptr %next
}

; Fill an output. The arguments are those of `read`.
define ptr @write(ptr %at, ptr %work, ptr %pointers) nounwind {
  %source = call ptr @place(ptr %at, i64 1, ptr %work)
  %target = call ptr @array(ptr %at, i64 2, ptr %pointers)
  %bytes = call i64 @word(ptr %at, i64 3)
  call ptr @c.memcpy(ptr %target, ptr %source, i64 %bytes)
  %next = getelementptr i64, ptr %at, i64 4
  ret ptr %next
}

; Put elements in a row. Arguments: the row's place, the size of an element, their number, and the place of each.
; It copies a whole word for each, which the next one overwrites in part if elements are smaller.
define ptr @gather(ptr %at, ptr %work, ptr %pointers) nounwind {
start:
  %row = call ptr @place(ptr %at, i64 1, ptr %work)
  %size = call i64 @word(ptr %at, i64 2)
  %count = call i64 @word(ptr %at, i64 3)
  %first = getelementptr i64, ptr %at, i64 4
  %next = getelementptr i64, ptr %first, i64 %count
  br label %loop
loop:
  %argument = phi ptr [%first, %start], [%later_argument, %loop]
  %target = phi ptr [%row, %start], [%later_target, %loop]
  %source = call ptr @place(ptr %argument, i64 0, ptr %work)
  %element = load i64, ptr %source, align 1
  store i64 %element, ptr %target, align 1
  %later_argument = getelementptr i64, ptr %argument, i64 1
  %later_target = getelementptr i8, ptr %target, i64 %size
  %is_done = icmp eq ptr %later_argument, %next
  br i1 %is_done, label %done, label %loop
done:
  ret ptr %next
}

; Store a word. Arguments: the place, and the word.
define ptr @set(ptr %at, ptr %work, ptr %pointers) nounwind {
  %target = call ptr @place(ptr %at, i64 1, ptr %work)
  %word = call i64 @word(ptr %at, i64 2)
  store i64 %word, ptr %target
  %next = getelementptr i64, ptr %at, i64 3
  ret ptr %next
}

; Fail unless a bool is true. Argument: its place.
define ptr @require(ptr %at, ptr %work, ptr %pointers) nounwind {
  %source = call ptr @place(ptr %at, i64 1, ptr %work)
  %byte = load i8, ptr %source
  %holds = icmp ne i8 %byte, 0
  %following = getelementptr i64, ptr %at, i64 2
  %next = select i1 %holds, ptr %following, ptr null
  ret ptr %next
}

; ---- Reading a command's arguments

define private i64 @word(ptr %at, i64 %index) alwaysinline {
  %word_at = getelementptr i64, ptr %at, i64 %index
  %word = load i64, ptr %word_at
  ret i64 %word
}

define private ptr @place(ptr %at, i64 %index, ptr %work) alwaysinline {
  %offset = call i64 @word(ptr %at, i64 %index)
  %address = getelementptr i8, ptr %work, i64 %offset
  ret ptr %address
}

define private ptr @array(ptr %at, i64 %index, ptr %pointers) alwaysinline {
  %number = call i64 @word(ptr %at, i64 %index)
  %address_at = getelementptr ptr, ptr %pointers, i64 %number
  %address = load ptr, ptr %address_at
  ret ptr %address
}
