"""The Array API functions that are methods of `Tensor` too: `tt.sum(t)` is `t.sum()`."""

from typedtensor.runtime.tensors.tensor import Tensor

all = Tensor.all
any = Tensor.any
argmax = Tensor.argmax
argmin = Tensor.argmin
astype = Tensor.astype
max = Tensor.max
mean = Tensor.mean
min = Tensor.min
prod = Tensor.prod
repeat = Tensor.repeat
reshape = Tensor.reshape
round = Tensor.round
squeeze = Tensor.squeeze
std = Tensor.std
sum = Tensor.sum
take = Tensor.take
var = Tensor.var
