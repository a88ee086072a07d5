; The subroutines `add`, `sub`, `mul` and `div` of subroutines/arrays.py, on 8 elements at a time.
; There are at least 8, and the last round may overlap the one before. subroutines.py fills in the name and instruction.

define i1 @$NAME(ptr %a, ptr %b, ptr %result, i64 %size) nounwind "min-legal-vector-width"="512" {
start:
  %last = sub i64 %size, 8
  br label %loop
loop:
  %computed = phi i64 [0, %start], [%next, %checked]
  %index = call i64 @llvm.smin.i64(i64 %computed, i64 %last)
  %a_at = getelementptr double, ptr %a, i64 %index
  %b_at = getelementptr double, ptr %b, i64 %index
  %result_at = getelementptr double, ptr %result, i64 %index
  %x = load <8 x double>, ptr %a_at, align 1
  %y = load <8 x double>, ptr %b_at, align 1
  %z = $INSTRUCTION <8 x double> %x, %y
  store <8 x double> %z, ptr %result_at, align 1
  ; The difference of a number from itself is NaN unless it is finite.
  %z_zero = fsub <8 x double> %z, %z
  %is_suspect = fcmp uno <8 x double> %z_zero, %z_zero
  %suspects = bitcast <8 x i1> %is_suspect to i8
  %has_suspects = icmp ne i8 %suspects, 0
  br i1 %has_suspects, label %examine, label %checked
examine:
  %x_zero = fsub <8 x double> %x, %x
  %y_zero = fsub <8 x double> %y, %y
  %were_finite = fcmp ord <8 x double> %x_zero, %y_zero
  %is_new = and <8 x i1> %is_suspect, %were_finite
  %is_nan = fcmp uno <8 x double> %z, %z
  %is_flawed = or <8 x i1> %is_new, %is_nan
  %flaws = bitcast <8 x i1> %is_flawed to i8
  %has_flaws = icmp ne i8 %flaws, 0
  br i1 %has_flaws, label %failed, label %checked
checked:
  %next = add i64 %computed, 8
  %has_more = icmp slt i64 %next, %size
  br i1 %has_more, label %loop, label %done
done:
  ret i1 true
failed:
  ret i1 false
}
