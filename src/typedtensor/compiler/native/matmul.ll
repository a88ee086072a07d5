; The subroutine `matmul` of subroutines/systems.py. Each pass keeps 4 rows by 8 columns of sums in registers.
; Past the last row it repeats that row, and past the last column the lanes are masked.

define private <8 x double> @add_product(<8 x double> %sum, ptr %row, i64 %k, <8 x double> %right) alwaysinline {
  %left_at = getelementptr double, ptr %row, i64 %k
  %left = load double, ptr %left_at, align 1
  %single = insertelement <8 x double> poison, double %left, i32 0
  %lefts = shufflevector <8 x double> %single, <8 x double> poison, <8 x i32> zeroinitializer
  %product = fmul <8 x double> %lefts, %right
  %total = fadd <8 x double> %sum, %product
  ret <8 x double> %total
}

; The start of row `first + offset` of a matrix, or of its last row.
define private ptr @row_of(ptr %matrix, i64 %first, i64 %offset, i64 %rows, i64 %length) alwaysinline {
  %wanted = add i64 %first, %offset
  %last = sub i64 %rows, 1
  %row = call i64 @llvm.smin.i64(i64 %wanted, i64 %last)
  %start = mul i64 %row, %length
  %address = getelementptr double, ptr %matrix, i64 %start
  ret ptr %address
}

; Store sums, and add to `flaws` zero for each that is finite and NaN for any other.
define private <8 x double> @store(<8 x double> %sums, ptr %row, <8 x i1> %mask, <8 x double> %flaws) alwaysinline {
  call void @llvm.masked.store.v8f64.p0(<8 x double> %sums, ptr %row, i32 1, <8 x i1> %mask)
  %kept = select <8 x i1> %mask, <8 x double> %sums, <8 x double> zeroinitializer
  %zeros = fsub <8 x double> %kept, %kept
  %more = fadd <8 x double> %flaws, %zeros
  ret <8 x double> %more
}

declare <8 x double> @llvm.masked.load.v8f64.p0(ptr, i32, <8 x i1>, <8 x double>)
declare void @llvm.masked.store.v8f64.p0(<8 x double>, ptr, i32, <8 x i1>)

define i1 @matmul(ptr %a, ptr %b, ptr %product, i64 %rows, i64 %inner, i64 %columns) nounwind "min-legal-vector-width"="512" {
start:
  br label %band
band:
  %column = phi i64 [0, %start], [%next_column, %band_done]
  %band_flaws = phi <8 x double> [zeroinitializer, %start], [%flaws4, %band_done]
  %left = sub i64 %columns, %column
  %single = insertelement <8 x i64> poison, i64 %left, i32 0
  %lefts = shufflevector <8 x i64> %single, <8 x i64> poison, <8 x i32> zeroinitializer
  %mask = icmp sgt <8 x i64> %lefts, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %b_band = getelementptr double, ptr %b, i64 %column
  %product_band = getelementptr double, ptr %product, i64 %column
  br label %tile
tile:
  %row = phi i64 [0, %band], [%next_row, %tile_done]
  %flaws = phi <8 x double> [%band_flaws, %band], [%flaws4, %tile_done]
  %a0 = call ptr @row_of(ptr %a, i64 %row, i64 0, i64 %rows, i64 %inner)
  %a1 = call ptr @row_of(ptr %a, i64 %row, i64 1, i64 %rows, i64 %inner)
  %a2 = call ptr @row_of(ptr %a, i64 %row, i64 2, i64 %rows, i64 %inner)
  %a3 = call ptr @row_of(ptr %a, i64 %row, i64 3, i64 %rows, i64 %inner)
  br label %term
term:
  %k = phi i64 [0, %tile], [%next_k, %term]
  %b_at = phi ptr [%b_band, %tile], [%next_b_at, %term]
  %sum0 = phi <8 x double> [zeroinitializer, %tile], [%total0, %term]
  %sum1 = phi <8 x double> [zeroinitializer, %tile], [%total1, %term]
  %sum2 = phi <8 x double> [zeroinitializer, %tile], [%total2, %term]
  %sum3 = phi <8 x double> [zeroinitializer, %tile], [%total3, %term]
  %right = call <8 x double> @llvm.masked.load.v8f64.p0(ptr %b_at, i32 1, <8 x i1> %mask, <8 x double> zeroinitializer)
  %total0 = call <8 x double> @add_product(<8 x double> %sum0, ptr %a0, i64 %k, <8 x double> %right)
  %total1 = call <8 x double> @add_product(<8 x double> %sum1, ptr %a1, i64 %k, <8 x double> %right)
  %total2 = call <8 x double> @add_product(<8 x double> %sum2, ptr %a2, i64 %k, <8 x double> %right)
  %total3 = call <8 x double> @add_product(<8 x double> %sum3, ptr %a3, i64 %k, <8 x double> %right)
  %next_b_at = getelementptr double, ptr %b_at, i64 %columns
  %next_k = add i64 %k, 1
  %has_terms = icmp slt i64 %next_k, %inner
  br i1 %has_terms, label %term, label %tile_done
tile_done:
  %product0 = call ptr @row_of(ptr %product_band, i64 %row, i64 0, i64 %rows, i64 %columns)
  %product1 = call ptr @row_of(ptr %product_band, i64 %row, i64 1, i64 %rows, i64 %columns)
  %product2 = call ptr @row_of(ptr %product_band, i64 %row, i64 2, i64 %rows, i64 %columns)
  %product3 = call ptr @row_of(ptr %product_band, i64 %row, i64 3, i64 %rows, i64 %columns)
  %flaws1 = call <8 x double> @store(<8 x double> %total0, ptr %product0, <8 x i1> %mask, <8 x double> %flaws)
  %flaws2 = call <8 x double> @store(<8 x double> %total1, ptr %product1, <8 x i1> %mask, <8 x double> %flaws1)
  %flaws3 = call <8 x double> @store(<8 x double> %total2, ptr %product2, <8 x i1> %mask, <8 x double> %flaws2)
  %flaws4 = call <8 x double> @store(<8 x double> %total3, ptr %product3, <8 x i1> %mask, <8 x double> %flaws3)
  %next_row = add i64 %row, 4
  %has_rows = icmp slt i64 %next_row, %rows
  br i1 %has_rows, label %tile, label %band_done
band_done:
  %next_column = add i64 %column, 8
  %has_columns = icmp slt i64 %next_column, %columns
  br i1 %has_columns, label %band, label %done
done:
  %are_finite = fcmp ord <8 x double> %flaws4, %flaws4
  %bits = bitcast <8 x i1> %are_finite to i8
  %stands = icmp eq i8 %bits, -1
  ret i1 %stands
}
